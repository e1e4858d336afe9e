"""Runs in Spark with Hudi what engines.py asks on standard input, on all cores and with its full compilers."""

import json
import os
import sys
import time

import pyspark
from pyspark.sql import SparkSession

CORES = len(os.sched_getaffinity(0))
SETTINGS = {
    "spark.master": f"local[{CORES}]",
    "spark.driver.memory": "10g",
    "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.shuffle.partitions": str(2 * CORES),
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.kryo.registrator": "org.apache.spark.HoodieSparkKryoRegistrar",
    "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
    "hoodie.embed.timeline.server": "false",
    "hoodie.write.markers.type": "DIRECT",
    # Spark is spared the work that Lochan does not do in a write.
    "hoodie.metadata.enable": "false",
    "hoodie.clean.automatic": "false",
    "hoodie.compact.inline": "false",
}

os.environ.update(JAVA_HOME=f"{sys.prefix}/lib/jvm", PYSPARK_PYTHON=sys.executable, TZ="UTC")
os.environ.update(SPARK_HOME=pyspark.__path__[0], SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost")
requests = sys.stdin.read().split(";\n")
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # Java prints warnings on standard output.
with answers, SparkSession.builder.config(map=SETTINGS).getOrCreate() as spark:
    for request in requests:
        if "clock_us" in request:
            print(json.dumps({"clock_us": time.time_ns() // 1000}), file=answers)
        else:
            spark.sql(request)
