"""One Spark, served on a Unix socket: `python server.py SOCKET`, in the environment that `make interop` installs.

Each connection is one test. It names a lake, and gets a view of Spark in which that lake is the catalog `lochan`.
The process ends when its standard input does, so it cannot outlive whatever started it.
"""

import json
import math
import os
import struct
import sys
import tempfile
import threading
import time
from decimal import Decimal
from functools import partial
from multiprocessing.connection import Listener
from pathlib import Path

import pyspark
from py4j.protocol import Py4JJavaError
from pyspark.errors.exceptions.captured import CapturedException
from pyspark.sql import SparkSession

# The tables are tiny and each plan runs once, so compiling anything well costs more than it saves.
SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.cache.maxEntries": "2000",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.ui.retainedExecutions": "1",
    "spark.sql.session.timeZone": "UTC",
}
ICEBERG_AND_DELTA = {
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,"
    "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": "1",
}

JAVA_CLASS = """
import java.nio.*; import java.time.*; import java.util.*;
import org.apache.iceberg.*; import org.apache.iceberg.catalog.*; import org.apache.iceberg.data.*;
import org.apache.iceberg.data.Record; import org.apache.iceberg.deletes.*; import org.apache.iceberg.expressions.*;
import org.apache.iceberg.io.*; import org.apache.iceberg.types.*;
public class Snippet {
  public static Object run(Catalog catalog) throws Exception { if (true) { %s } return null; }
}
"""


def shortest_float(value):
    """The fewest digits that name the same 32-bit float."""
    texts = (f"{value:.{digits}g}" for digits in range(1, 10))
    return next(text for text in texts if struct.pack("f", float(text)) == struct.pack("f", value))


def plain(value, kind):
    """A value as it comes from `lake.sql`, which reads the program's JSON output."""
    match kind.typeName():
        case _ if value is None:
            return None
        case "float" | "double" if not math.isfinite(value):
            return json.dumps(value)
        case "float":
            return Decimal(shortest_float(value))
        case "double":
            return Decimal(repr(value))
        case "date" | "timestamp_ntz" | "time":
            return value.isoformat()
        case "timestamp":
            return value.isoformat() + "Z"
        case "binary":
            return value.hex()
        case "variant":
            return json.loads(value.toJson(), parse_float=Decimal)
        case "array":
            return [plain(item, kind.elementType) for item in value]
        case "map":  # Spark keeps no order among a map's entries.
            return [[plain(key, kind.keyType), plain(value[key], kind.valueType)] for key in sorted(value)]
        case "struct":
            return {field.name: plain(item, field.dataType) for field, item in zip(kind, value, strict=True)}
    return value


def names_and_rows(frame):
    rows, fields = frame.collect(), frame.schema.fields
    values = [[plain(item, field.dataType) for field, item in zip(fields, row, strict=True)] for row in rows]
    return [field.name for field in fields], values


class LakeView:
    """Spark with the settings and catalogs of one test."""

    def __init__(self, spark, lake):
        self.spark, self.jvm = spark.newSession(), spark._jvm
        self.jvm.org.apache.spark.sql.classic.SparkSession.setActiveSession(self.spark._jsparkSession)
        for name, value in {
            "": "org.apache.iceberg.spark.SparkCatalog",
            ".type": "jdbc",
            ".uri": f"jdbc:sqlite:{lake}/catalog.db",
            ".warehouse": lake,
            ".jdbc.schema-version": "V1",  # With views.
            ".cache-enabled": "false",  # Or it would not see Lochan's commits.
            ".default-namespace": "default",
        }.items():
            self.spark.conf.set(f"spark.sql.catalog.lochan{name}", value)
        self.spark.conf.set("spark.sql.defaultCatalog", "lochan")
        self.catalog = self.spark._jsparkSession.sessionState().catalogManager().catalog("lochan").icebergCatalog()

    def close(self):
        self.catalog.close()
        self.jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()

    def sql(self, text):
        return names_and_rows(self.spark.sql(text))

    def java(self, body):
        jvm, array = self.jvm, self.spark.sparkContext._gateway.new_array
        jars = Path(pyspark.__path__[0]) / "jars"
        class_path = os.pathsep.join(str(jar) for name in ("iceberg-*", "hadoop-client-*") for jar in jars.glob(name))
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "Snippet.java")
            source.write_text(JAVA_CLASS % body, encoding="utf-8")
            arguments, messages = array(jvm.String, 4), jvm.java.io.StringWriter()
            arguments[0:4] = ["-proc:none", "-cp", class_path, str(source)]
            if jvm.com.sun.tools.javac.Main.compile(arguments, jvm.java.io.PrintWriter(messages)) != 0:
                raise ValueError(messages.toString())
            urls, catalogs = array(jvm.java.net.URL, 1), array(jvm.Object, 1)
            urls[0], catalogs[0] = jvm.java.net.URL(f"file:{folder}/"), self.catalog
            methods = jvm.java.net.URLClassLoader(urls).loadClass("Snippet").getMethods()
            result = next(method for method in methods if method.getName() == "run").invoke(None, catalogs)
        return result if isinstance(result, int | float | str | None) else result.toString()


def describe(error):
    """An error's message, and for one of Java's each cause with the place that threw it."""
    java = error._origin if isinstance(error, CapturedException) else None
    if isinstance(error, Py4JJavaError):
        java = error.java_exception
    lines = []
    while java is not None:
        lines += [java.toString(), *(f"    at {frame.toString()}" for frame in list(java.getStackTrace()[:3]))]
        java = java.getCause()
    return "\n".join(lines) or repr(error)


def serve(open_view, connection):
    """Answers each (method, argument) with (error, result)."""
    view = None
    with connection:
        try:
            while True:
                method, argument = connection.recv()
                try:
                    if method == "open":
                        view, result = open_view(argument), None
                    else:
                        result = getattr(view, method)(argument)
                except Exception as error:
                    connection.send((describe(error), None))
                else:
                    connection.send((None, result))
        except (EOFError, ConnectionError):
            if view:
                view.close()


def accept(open_view, listener):
    while True:
        threading.Thread(target=serve, args=(open_view, listener.accept()), daemon=True).start()


def main(view_class, settings):
    os.environ.update(JAVA_HOME=f"{sys.prefix}/lib/jvm", PYSPARK_PYTHON=sys.executable, TZ="UTC")
    os.environ.update(SPARK_HOME=pyspark.__path__[0], SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost")
    time.tzset()
    os.umask(0o077)  # Whoever can open the socket can run code here.
    with Listener(sys.argv[1], "AF_UNIX", backlog=16) as listener, tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        spark = SparkSession.builder.config(map=SETTINGS | settings).getOrCreate()
        print("ready", flush=True)
        threading.Thread(target=accept, args=(partial(view_class, spark), listener), daemon=True).start()
        sys.stdin.read()
        spark.stop()


if __name__ == "__main__":
    main(LakeView, ICEBERG_AND_DELTA)
