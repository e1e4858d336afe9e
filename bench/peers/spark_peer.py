"""Runs in Spark what engines.py asks on standard input, on all cores and with its full compilers.

The argument names the table format, which is then that of the default catalog. A request is SQL, or a call of `stream`.
"""

import json
import os
import sys
import time

import pyspark
from pyspark.sql import SparkSession
from pyspark.sql.functions import from_json

CORES = len(os.sched_getaffinity(0))
SETTINGS = {
    "spark.master": f"local[{CORES}]",
    "spark.driver.memory": "10g",
    "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
    "spark.driver.extraClassPath": os.environ.get("MORE_JARS", ""),
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.shuffle.partitions": str(2 * CORES),
}
ICEBERG = {
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
    "spark.sql.catalog.lake.type": "hadoop",
    "spark.sql.catalog.lake.warehouse": os.environ.get("WAREHOUSE", ""),
    "spark.sql.catalog.lake.default-namespace": "default",
    "spark.sql.defaultCatalog": "lake",
}
DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.warehouse.dir": os.environ.get("WAREHOUSE", "") + "/default",
    "spark.databricks.delta.snapshotPartitions": str(CORES),
}
HUDI = {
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


def stream(spark: SparkSession, servers: str, topic: str, schema: str, table: str) -> None:
    """Appends all the JSON messages that a Kafka topic has to a new table."""
    options = {"kafka.bootstrap.servers": servers, "subscribe": topic, "startingOffsets": "earliest"}
    messages = spark.readStream.format("kafka").options(**options).load()
    rows = messages.select(from_json(messages.value.cast("string"), schema).alias("row")).select("row.*")
    writer = rows.writeStream.format(sys.argv[1]).trigger(availableNow=True)
    writer.toTable(table, checkpointLocation=f"{os.environ['WAREHOUSE']}/checkpoints/{table}").awaitTermination()


os.environ.update(JAVA_HOME=f"{sys.prefix}/lib/jvm", PYSPARK_PYTHON=sys.executable, TZ="UTC")
os.environ.update(SPARK_HOME=pyspark.__path__[0], SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost")
SETTINGS |= {"iceberg": ICEBERG, "delta": DELTA, "hudi": HUDI}[sys.argv[1]]
requests = sys.stdin.read().split(";\n")
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # Java prints warnings on standard output.
with answers, SparkSession.builder.config(map=SETTINGS).getOrCreate() as spark:
    for request in requests:
        if "clock_us" in request:
            print(json.dumps({"clock_us": time.time_ns() // 1000}), file=answers)
        elif request.startswith('["stream"'):
            stream(spark, *json.loads(request)[1:])
        else:
            spark.sql(request)
