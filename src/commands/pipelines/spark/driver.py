"""What spark-submit runs for a step: `driver.py FOLDER`. It is built into the program.

It reads FOLDER/job.json, makes FOLDER/started once a worker has run a task, and ends with FOLDER/outcome.json.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.sql import DataFrame, Observation, SparkSession, functions

# What the query's text and the files mean depends on these, so they override spark-defaults.conf.
FIXED = {
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.variable.substitute": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.writeLegacyFormat": "false",
}
DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
ROW_BY_ROW = {"Project", "Filter", "Generate", "SubqueryAlias", "View", "ResolvedHint", "Repartition"}
ROW_BY_ROW |= {"RepartitionByExpression", "RebalancePartitions", "WithCTE", "CTERelationDef"}
# For each join, the sides whose rows it takes one by one.
STREAM_SIDES = {"Inner": (0, 1), "Cross": (0, 1), "LeftOuter": (0,), "LeftSemi": (0,), "LeftAnti": (0,)}
STREAM_SIDES |= {"RightOuter": (1,)}


class RefusedError(Exception):
    pass


def open_session(job: dict[str, Any]) -> SparkSession:
    SparkContext._ensure_initialized()  # Until then SparkConf lacks what spark-submit was told.
    conf = SparkConf().setAll([*FIXED.items(), ("spark.sql.session.timeZone", job["time_zone"])])
    conf.setIfMissing("spark.hadoop.fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem")
    formats = {source.get("format") for source in job["inputs"]}
    if "delta" in formats:
        extensions = [name.strip() for name in conf.get("spark.sql.extensions", "").split(",") if name]
        conf.set("spark.sql.extensions", ",".join(dict.fromkeys([*extensions, DELTA_EXTENSION])))
        conf.setIfMissing("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
    if "iceberg" in formats and not conf.contains("spark.sql.catalog.default_iceberg"):
        # Iceberg opens a metadata file through this catalog, and would otherwise make one for Hive.
        conf.set("spark.sql.catalog.default_iceberg", "org.apache.iceberg.spark.SparkCatalog")
        conf.set("spark.sql.catalog.default_iceberg.type", "hadoop")
        conf.set("spark.sql.catalog.default_iceberg.warehouse", job["output"])
    return SparkSession.builder.config(conf=conf).getOrCreate()


def plan_query(spark: SparkSession, job: dict[str, Any], *, as_stream: bool) -> DataFrame:
    for source in job["inputs"]:
        try:
            if "query" in source:
                rows = spark.sql(source["query"])
                rows = rows.toDF(*source["columns"], *rows.columns[len(source["columns"]) :])
            else:
                rows = spark.read.load(source["path"], source["format"], **source.get("options", {}))
                if as_stream and source.get("is_stream"):
                    rows = spark.readStream.schema(rows.schema).parquet(source["path"])
            (rows.where("false") if source.get("is_empty") else rows).createOrReplaceTempView(source["name"])
        except Exception as error:
            raise RefusedError(f"cannot read {source['label']}: {describe(error)}") from error
    return spark.sql(job["query"])


def items(sequence: Any) -> list[Any]:
    return [sequence.apply(at) for at in range(sequence.size())]


def find_obstacle(plan: Any) -> str | None:
    """What makes rows of the result depend on more than one row of a stream."""
    children, kind = items(plan.children()), str(plan.nodeName())
    streams = [at for at, child in enumerate(children) if child.isStreaming()]
    if any(query.isStreaming() for query in items(plan.subqueriesAll())):
        return "a subquery"
    if streams and kind == "Join":
        if len(streams) > 1 or streams[0] not in STREAM_SIDES.get(plan.joinType().toString(), ()):
            return "a join with a stream" if len(streams) > 1 else "that side of this join"
    elif streams and kind == "Union":
        if len(streams) < len(children):
            return "a UNION with a whole table"
    elif streams and kind not in ROW_BY_ROW:
        return f"Spark's {kind}"
    return next(filter(None, map(find_obstacle, children)), None)


def check_type(column: str, kind: Any) -> None:
    """Parquet would hold these as plain numbers or bytes."""
    if isinstance(kind, dict):
        parts = [field["type"] for field in kind.get("fields", [])]
        for part in parts + [kind[key] for key in ("elementType", "keyType", "valueType") if key in kind]:
            check_type(column, part)
    elif kind.startswith(("interval", "variant", "geo")):
        raise RefusedError(f"cannot hand over the {kind.upper()} in the column {column}; CAST it to another type")


def run(folder: Path) -> dict[str, Any]:
    job = json.loads((folder / "job.json").read_text(encoding="utf-8"))
    spark = open_session(job)
    if any(source.get("is_stream") for source in job["inputs"]):
        obstacle = find_obstacle(plan_query(spark, job, as_stream=True)._jdf.queryExecution().analyzed())
        if obstacle:
            raise RefusedError(f"cannot take a stream through {obstacle}, which would see only one batch at a time")
    rows = plan_query(spark, job, as_stream=False)
    for field in rows.schema:
        check_type(field.name, field.dataType.jsonValue())
    spark.range(1, numPartitions=1).collect()
    (folder / "started").touch()

    written = Observation()
    rows.observe(written, functions.count(functions.lit(1)).alias("rows")).write.parquet(job["output"])
    plan = rows._jdf.queryExecution().analyzed()
    reads_clock = plan.containsPattern(spark._jvm.org.apache.spark.sql.catalyst.trees.TreePattern.CURRENT_LIKE())
    return {"rows": written.get["rows"], "varies": reads_clock or not plan.deterministic()}


def describe(error: Exception) -> str:
    """Its message, without stack and plan. For one of Java's, that of its first cause."""
    text, cause = str(error), getattr(error, "java_exception", None)
    while cause is not None:
        text, cause = cause.toString(), cause.getCause()
    for end in ("\n\tat ", "\n\nJVM stacktrace", ";\n"):
        text = text.partition(end)[0]
    return text.strip()


def main(folder: Path) -> None:
    try:
        outcome = run(folder)
    except Exception as error:
        (folder / "outcome.json").write_text(json.dumps({"error": describe(error)}))
        raise
    (folder / "outcome.json").write_text(json.dumps(outcome))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
