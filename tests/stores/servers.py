"""Starts the servers. Each is a context manager that gives what a client needs to reach it."""

import base64
import contextlib
import hashlib
import hmac
import os
import socket
import subprocess
import time
import uuid
from dataclasses import dataclass
from email.utils import formatdate
from pathlib import Path

import requests
from pyarrow import fs
from pyiceberg.catalog.sql import SqlCatalog

START_TIMEOUT_S = 60
KEY_ID, SECRET = "lochan-test", "not-a-real-secret"
# No client may look for a cloud's metadata address, or go through a proxy.
OFFLINE = {"AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "127.0.0.1,localhost", "NO_PROXY": "127.0.0.1,localhost"}


@dataclass
class Store:
    root: str
    endpoint: str
    env: dict


def program(name):
    assert "SERVER_ENV" in os.environ, "these tests need servers: run make stores"
    return Path(os.environ["SERVER_ENV"], "bin", name)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def running(command, folder, is_ready, **env):
    env = os.environ | OFFLINE | {"PATH": f"{program('')}:{os.environ['PATH']}", "HOME": str(folder)} | env
    log = folder / f"{time.time_ns()}.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + START_TIMEOUT_S
            while True:
                assert server.poll() is None, log.read_text()[-3000:]
                with contextlib.suppress(OSError):
                    if is_ready():
                        break
                assert time.monotonic() < deadline, log.read_text()[-3000:]
                time.sleep(0.1)
            yield server
        finally:
            server.kill()


def s3_files(endpoint):
    return fs.S3FileSystem(
        access_key=KEY_ID, secret_key=SECRET, region="us-east-1", endpoint_override=endpoint, allow_bucket_creation=True
    )


def iceberg_catalog(uri, endpoint):
    options = {"endpoint": endpoint, "access-key-id": KEY_ID, "secret-access-key": SECRET, "region": "us-east-1"}
    return SqlCatalog("lochan", uri=uri, **{f"s3.{name}": value for name, value in options.items()})


@contextlib.contextmanager
def s3(folder):
    address = f"127.0.0.1:{free_port()}"
    endpoint = f"http://{address}"
    quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off", "MINIO_CI_CD": "on"}
    with running(
        [program("minio"), "server", "--address", address, folder / "data"],
        folder,
        lambda: requests.get(f"{endpoint}/minio/health/cluster").ok,
        MINIO_ROOT_USER=KEY_ID,
        MINIO_ROOT_PASSWORD=SECRET,
        MINIO_DOMAIN="localhost",
        **quiet,
    ):
        s3_files(endpoint).create_dir("lake")
        keys = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_REGION": "us-east-1"}
        yield Store("s3://lake", endpoint, keys | {"AWS_ENDPOINT_URL": endpoint})


@contextlib.contextmanager
def azure(folder):
    port, key = free_port(), base64.b64encode(SECRET.encode()).decode()
    endpoint = f"http://127.0.0.1:{port}/account"

    def make_container():
        headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2021-08-06"}
        signed = "PUT" + "\n" * 12 + "".join(f"{name}:{value}\n" for name, value in headers.items())
        signature = hmac.digest(
            SECRET.encode(), f"{signed}/account/account/lake\nrestype:container".encode(), hashlib.sha256
        )
        headers["Authorization"] = f"SharedKey account:{base64.b64encode(signature).decode()}"
        return requests.put(f"{endpoint}/lake?restype=container", headers=headers).ok

    options = ["--blobHost", "127.0.0.1", "--blobPort", str(port), "--inMemoryPersistence", "--silent"]
    command = [program("azurite-blob"), *options, "--skipApiVersionCheck", "--disableTelemetry"]
    with running(command, folder, make_container, AZURITE_ACCOUNTS=f"account:{key}"):
        connection = f"AccountName=account;AccountKey={key};BlobEndpoint={endpoint}"
        yield Store(
            "abfss://lake@account.dfs.core.windows.net", endpoint, {"AZURE_STORAGE_CONNECTION_STRING": connection}
        )


@contextlib.contextmanager
def gcs(folder):
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    options = ["-scheme=http", "-host=127.0.0.1", f"-port={port}", "-backend=memory", f"-external-url={endpoint}"]
    with running(
        [program("fake-gcs-server"), *options, "-log-level=error"],
        folder,
        lambda: requests.post(f"{endpoint}/storage/v1/b", json={"name": "lake"}).ok,
    ):
        yield Store("gs://lake", endpoint, {"STORAGE_EMULATOR_HOST": endpoint})


@contextlib.contextmanager
def hdfs(folder):
    address = f"127.0.0.1:{free_port()}"
    settings = {
        "fs.defaultFS": f"hdfs://127.0.0.1:{free_port()}",
        "hadoop.tmp.dir": folder,
        "dfs.replication": 3,  # The default, which one data node cannot meet.
        # Or closing a file waits 400 ms for the report of its block.
        "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 5,
        "dfs.client.block.write.locateFollowingBlock.retries": 12,
        "dfs.permissions.enabled": "false",
        "dfs.namenode.http-address": address,
        "dfs.datanode.hostname": "127.0.0.1",
        "dfs.datanode.address": "127.0.0.1:0",
        "dfs.datanode.ipc.address": "127.0.0.1:0",
        "dfs.datanode.http.address": "127.0.0.1:0",
    }

    def node(name, *arguments):
        java = [program("java"), "-XX:TieredStopAtLevel=1", "-Xmx512m", "-cp", f"{program('').parent}/jars/*"]
        options = [f"-D{key}={value}" for key, value in settings.items()]
        return [*java, f"org.apache.hadoop.hdfs.server.{name.lower()}.{name}", *options, *arguments]

    subprocess.run(node("NameNode", "-format"), cwd=folder, check=True, capture_output=True)
    api = f"http://{address}/webhdfs/v1"
    with (
        running(node("NameNode"), folder, lambda: requests.get(f"{api}/?op=GETFILESTATUS").ok),
        running(
            node("DataNode"),
            folder,
            lambda: requests.put(f"{api}/ready?op=CREATE&overwrite=true&user.name=tester", b"x").ok,
        ),
    ):
        yield Store(f"webhdfs://{address}/lake", f"http://{address}", {"HADOOP_USER_NAME": "tester"})


@contextlib.contextmanager
def postgres(folder, *options):
    """Gives the URI of a database."""
    port = free_port()
    # PostgreSQL does not run as root. In a user namespace of its own it has another id, and the same files.
    as_user = ["unshare", "--user", "--map-user=1000"] if os.geteuid() == 0 else []
    (folder / "password").write_text(SECRET)
    setup = ["--username=tester", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8"]
    subprocess.run(
        [*as_user, program("initdb"), "--no-sync", *setup, "data"], cwd=folder, check=True, capture_output=True
    )
    with running(
        [*as_user, program("postgres"), "-D", "data", "-F", "-k", "", "-h", "127.0.0.1", "-p", str(port), *options],
        folder,
        lambda: (
            subprocess.run([program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)], check=False).returncode
            == 0
        ),
    ) as server:
        try:
            yield f"postgresql://tester:{SECRET}@127.0.0.1:{port}/postgres"
        finally:
            server.send_signal(3)  # SIGQUIT, which its children get too.
            server.wait()


def new_database(uri):
    """The URI of an empty database on the same server."""
    name = f"d{uuid.uuid4().hex}"
    subprocess.run([program("psql"), uri, "-qc", f"CREATE DATABASE {name}"], check=True)
    return uri.removesuffix("postgres") + name
