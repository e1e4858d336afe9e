"""As server.py, for Spark with Hudi."""

import itertools

from server import main, names_and_rows

SETTINGS = {
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.kryo.registrator": "org.apache.spark.HoodieSparkKryoRegistrar",
    "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
}
# The timeline server would listen on every address. A metadata table triples the time of a write, so a test that
# wants one says so.
WRITE_OPTIONS = {"embed.timeline.server": "false", "write.markers.type": "DIRECT", "metadata.enable": "false"}
NUMBERS = itertools.count()


def prefixed(options):
    return {name if name == "as.of.instant" else f"hoodie.{name}": value for name, value in options.items()}


class HudiView:
    """Spark with the settings and the database of one test."""

    def __init__(self, spark, _lake):
        self.spark, self.database = spark.newSession(), f"test_{next(NUMBERS)}"
        spark._jvm.SparkSession.setActiveSession(self.spark._jsparkSession)
        for name, value in prefixed(WRITE_OPTIONS).items():
            self.spark.conf.set(name, value)
        self.spark.sql(f"CREATE DATABASE {self.database}")
        self.spark.sql(f"USE {self.database}")

    def close(self):
        self.spark.sql(f"DROP DATABASE {self.database} CASCADE")

    def sql(self, text):
        return names_and_rows(self.spark.sql(text))

    def read(self, request):
        folder, options, where = request
        frame = self.spark.read.format("hudi").options(**prefixed(options)).load(folder).where(where)
        return names_and_rows(frame.drop(*(name for name in frame.columns if name.startswith("_hoodie_"))))

    def lock_text(self, valid_until_ms):
        """A lock that is held, as Hudi writes it."""
        models = self.spark._jvm.org.apache.hudi.client.transaction.lock.models
        return models.StorageLockFile.toByteArray(models.StorageLockData(False, valid_until_ms, "spark")).decode()

    def lock_is_released(self, text):
        jvm = self.spark._jvm
        stream = jvm.java.io.ByteArrayInputStream(text.encode())
        return jvm.org.apache.hudi.client.transaction.lock.models.StorageLockFile.createFromStream(
            stream, "1"
        ).isExpired()

    def write(self, request):
        folder, query, options = request
        writer = self.spark.sql(query).write.format("hudi").options(**prefixed(WRITE_OPTIONS | options))
        writer.mode("append").save(folder)


if __name__ == "__main__":
    main(HudiView, SETTINGS)
