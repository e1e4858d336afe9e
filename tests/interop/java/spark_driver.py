"""The driver of spark_cluster.py: `python spark_driver.py SOCKET SETTINGS`. It builds on ../spark/server.py."""

import json
import sys

from server import main, names_and_rows


class SessionView:
    """Spark with the settings of one test."""

    def __init__(self, spark, settings):
        self.spark = spark.newSession()
        spark._jvm.org.apache.spark.sql.classic.SparkSession.setActiveSession(self.spark._jsparkSession)
        for name, value in settings.items():
            # Spark refuses to change a static setting, so those must be the driver's own.
            if self.spark.conf.get(name, None) != value:
                self.spark.conf.set(name, value)

    def close(self):
        pass

    def sql(self, text):
        return names_and_rows(self.spark.sql(text))

    def tasks(self, _):
        context = self.spark.sparkContext._jsc.sc()
        context.listenerBus().waitUntilEmpty()
        found = context.statusStore().executorList(True)
        executors = [found.apply(at) for at in range(found.size())]
        return {executor.id(): executor.completedTasks() for executor in executors if executor.id() != "driver"}


if __name__ == "__main__":
    main(SessionView, json.loads(sys.argv[2]))
