"""Spark with a Hive Metastore for its catalog: `python spark_server.py SOCKET URI`, otherwise as spark/server.py."""

import sys

from server import main, names_and_rows


class View:
    def __init__(self, spark, _lake):
        self.spark = spark

    def close(self):
        pass

    def sql(self, text):
        return names_and_rows(self.spark.sql(text))


if __name__ == "__main__":
    settings = {
        "spark.driver.memory": "1g",
        "spark.sql.catalogImplementation": "hive",
        "spark.hadoop.hive.metastore.uris": sys.argv[2],
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.prod": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.prod.type": "hive",
        "spark.sql.catalog.prod.cache-enabled": "false",
        # Or it would not see Lochan's files.
        "spark.sql.filesourceTableRelationCacheSize": "0",
        "spark.sql.hive.filesourcePartitionFileCacheSize": "0",
        # Hive's own code then reads and writes a Hive table's Parquet.
        "spark.sql.hive.convertMetastoreParquet": "false",
    }
    main(View, settings)
