"""The way of docs/recipes.md from a laptop to a Spark cluster, by `spark-sql` itself and over TLS."""

import re
import shlex
from urllib.parse import urlsplit

import pytest

from recipes import blocks, first_day, shell
from serving import Server, make_certificate
from stores.test_recipes import HEADING, move

from .jvm import QUICK_START, TIMEOUT_S, java_home, output_of
from .spark_cluster import driver_settings

pytestmark = pytest.mark.full


def trust_options(folder):
    """Makes the server's certificate, and gives the options with which Java trusts it."""
    certificate, _ = make_certificate(folder)
    store = ["-keystore", folder / "trusted", "-storepass", "changeit"]
    output_of([java_home() / "bin/keytool", "-importcert", "-noprompt", "-file", certificate, *store], folder)
    return [f"-Djavax.net.ssl.trustStore={folder}/trusted", "-Djavax.net.ssl.trustStorePassword=changeit"]


def test_spark_makes_a_table_in_the_lake_that_was_moved(lake, server, spark_master):
    first_day(lake)
    move(lake, server)
    options = " ".join([*QUICK_START, *trust_options(lake.folder)])
    for_amazon = re.search(r"--vend-role \S+", blocks(HEADING)[1])[0]
    _, serve, _ = blocks(HEADING, {"--listen 0.0.0.0:8181": "", for_amazon: ""})
    served = Server(lake, *shlex.split(serve)[2:])

    master, env = spark_master
    settings = driver_settings("aws") | {"spark.ui.enabled": "false"}
    settings |= dict.fromkeys(["spark.driver.host", "spark.driver.bindAddress"], "127.0.0.1")
    settings |= {f"spark.{part}.extraJavaOptions": options for part in ["driver", "executor"]}
    del settings["spark.sql.extensions"]
    # Spark gets none of the lake's variables, so it has no keys but those that are vended.
    alone = ["env", "-i", *(f"{name}={value}" for name, value in env.items()), f"{env['SPARK_HOME']}/bin/spark-sql"]
    places = {
        "lake.example.com:8181": urlsplit(served.url).netloc,
        "spark://spark.example.com:7077": master,
        "spark-sql": shlex.join([*alone, *(f"--conf={name}={value}" for name, value in settings.items())]),
        re.search(r"--packages \S+", blocks(HEADING)[2])[0]: "",
    }
    shell(lake, blocks(HEADING, places)[2], timeout_s=TIMEOUT_S)
    sold = {"heather honey": 3, "oatcakes": 7, "smoked trout": 4, "tea": 3}
    assert dict(lake.sql("FROM gold.sold")) == sold
    assert lake.value("SELECT owner FROM system.tables WHERE name = 'gold.sold'") == "spark"
