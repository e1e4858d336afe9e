"""The fixtures `spark_master`, a standalone master with two workers, and `spark_cluster`, a driver on it; on loopback.

None of them has keys for the store, so they reach it only with those that a catalog vends.
"""

import contextlib
import json
import os
import socket
import tempfile
from collections import Counter
from multiprocessing.connection import Client
from pathlib import Path

import pytest
from spark.conftest import Spark

from stores.servers import OFFLINE, free_port, running

from .jvm import QUICK_START, jars, java_home, output_of, piped, setting

WORKERS = 2
HERE = Path(__file__).parent


class ClusterSpark(Spark):
    """A session on the cluster, with `settings` in place of a catalog of its own."""

    def __init__(self, connection, lake, settings):
        self.connection, self.lake = connection, lake
        self._ask("open", settings)

    def tasks(self):
        """How many each worker has finished so far."""
        return Counter(self._ask("tasks", None))


class Cluster:
    def __init__(self, driver_socket):
        self.driver_socket = driver_socket

    @contextlib.contextmanager
    def session(self, lake, settings):
        with Client(self.driver_socket, "AF_UNIX") as connection:
            yield ClusterSpark(connection, lake, settings)


def environment(folder, store):
    find_home = [setting("SPARK_PYTHON"), "-c", "import pyspark; print(pyspark.__path__[0])"]
    return OFFLINE | {
        "PATH": os.defpath,
        "JAVA_HOME": str(java_home()),
        "SPARK_HOME": output_of(find_home, folder).strip(),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_DAEMON_MEMORY": "256m",
        "SPARK_DAEMON_JAVA_OPTS": " ".join([*QUICK_START, "-Dspark.master.rest.enabled=false"]),
        "AWS_REGION": store.env["AWS_REGION"],
        "AWS_ENDPOINT_URL": store.endpoint,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def daemon(name, folder, env, port, *arguments):
    """A Master or a Worker. Their status pages cannot be turned off, and listen at SPARK_LOCAL_IP."""
    alone = ["env", "-i", *(f"{key}={value}" for key, value in env.items())]
    program = [f"{env['SPARK_HOME']}/bin/spark-class", f"org.apache.spark.deploy.{name.lower()}.{name}"]
    address = ["--host", "127.0.0.1", "--port", str(port), "--webui-port", "0"]

    def listens():
        with socket.create_connection(("127.0.0.1", port)):
            return True

    return running([*alone, *program, *address, *arguments], folder, listens)


def driver_settings(peer):
    """For one core of each worker, with a peer's jars."""
    return {
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.shuffle.partitions": str(WORKERS),
        "spark.driver.memory": "1g",
        "spark.driver.extraClassPath": str(jars(peer) / "*"),
        "spark.executor.memory": "640m",
        "spark.executor.extraClassPath": str(jars(peer) / "*"),
        "spark.executor.extraJavaOptions": " ".join(QUICK_START),
        # The driver is ready only once each worker has an executor.
        "spark.cores.max": str(WORKERS),
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
        "spark.task.maxFailures": "1",
    }


@pytest.fixture(scope="package")
def spark_master(tmp_path_factory, server):
    """Its address, and the environment of a driver. The workers have room for two drivers at once."""
    folder, port = tmp_path_factory.mktemp("cluster"), free_port()
    env, master = environment(folder, server("s3")), f"spark://127.0.0.1:{port}"
    with contextlib.ExitStack() as started:
        started.enter_context(daemon("Master", folder, env, port))
        for number in range(WORKERS):
            share = ["--cores", "2", "--memory", "2g", "--work-dir", folder / f"worker-{number}"]
            started.enter_context(daemon("Worker", folder, env, free_port(), *share, master))
        yield master, env


@pytest.fixture(scope="package")
def spark_cluster(tmp_path_factory, spark_master):
    folder, (master, env) = tmp_path_factory.mktemp("driver"), spark_master
    settings = driver_settings("aws") | {"spark.master": master}
    with contextlib.ExitStack() as started:
        # A socket's path must be short, and pytest's are not.
        driver_socket = f"{started.enter_context(tempfile.TemporaryDirectory())}/socket"
        driver = [setting("SPARK_PYTHON"), HERE / "spark_driver.py", driver_socket, json.dumps(settings)]
        _, read_line = started.enter_context(
            piped(driver, folder, env=env | {"PYTHONPATH": str(HERE.parent / "spark")})
        )
        assert read_line() == "ready"
        yield Cluster(driver_socket)
