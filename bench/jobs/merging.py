"""A MERGE that changes 1% of the rows of lineitem, spread over all its row groups."""

import os
import statistics
from collections.abc import Iterator
from functools import partial

from contest import FORMATS, OURS, Entry, Job, Setting, Target, Trial, inside, whole
from engines import DELTA_RS, call, lochan, quote, spark
from tables import digest, emptied, parquet, resettable, using
from tpch import TABLES

KEY = TABLES["lineitem"]
CONDITION = " AND ".join(f"t.{column} = s.{column}" for column in KEY.split(","))
SPARK_WARM_UPS = 2
# How Spark takes back a merge.
MARK = {"iceberg": ["ALTER TABLE t CREATE TAG start"], "delta": []}
UNDO = {
    "iceberg": "CALL system.set_current_snapshot(table => 'default.t', ref => 'start')",
    "delta": "RESTORE TABLE t TO VERSION AS OF 0",
}


def merge(table: str, source: str) -> str:
    return f"""MERGE INTO {table} AS t USING {source} AS s ON {CONDITION}
               WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""


def entries(setting: Setting, merge_on_read: bool) -> Iterator[Entry]:
    lineitem, changes = setting.tpch / "lineitem.parquet", setting.folder / "changes.parquet"
    changed = f"""SELECT * REPLACE ((l_quantity + 1)::DECIMAL(15,2) AS l_quantity, 'changed' AS l_comment)
                  FROM {parquet(lineitem)} WHERE hash({KEY}) % 100 = 0"""
    lochan(setting.folder / "none").launch([f"COPY ({changed}) TO {quote(changes)}"])
    clauses = {name: using(name, KEY, merge_on_read) for name in FORMATS}
    reset = {
        name: resettable(setting.folder / name, [f"CREATE TABLE t {clauses[name]} AS FROM {parquet(lineitem)}"])
        for name in FORMATS
    }

    def by_lochan(table_format: str) -> Trial:
        lake = reset[table_format]()
        return whole(lochan(lake).launch([merge("t", parquet(changes))]), digest(table_format, lake, is_ours=True))

    def by_delta_rs() -> Trial:
        lake = reset["delta"]()
        return inside(DELTA_RS.run([call("merge", lake / "default/t", changes, CONDITION)]), digest("delta", lake))

    def by_spark(table_format: str) -> Trial:
        """One session, which makes its own table, warms up on a smaller one, and takes back each merge but the last."""
        lake = emptied(setting.folder / "spark")
        setup = [
            f"CREATE TEMPORARY VIEW lineitem USING parquet OPTIONS (path {quote(lineitem)})",
            f"CREATE TEMPORARY VIEW changes USING parquet OPTIONS (path {quote(changes)})",
            f"CREATE TABLE t {clauses[table_format]} AS SELECT * FROM lineitem",
            f"CREATE TABLE small {clauses[table_format]} AS SELECT * FROM t WHERE l_orderkey % 20 = 0",
            *[merge("small", "changes")] * SPARK_WARM_UPS,
            *MARK[table_format],
        ]
        script = [merge("t", "changes"), UNDO[table_format]] * setting.rounds
        run = spark(os.environ["SPARK_PYTHON"], table_format, lake).run(script[:-1], setup)
        return Trial(statistics.median(run.seconds[::2]), None, digest(table_format, lake))

    yield from (Entry(OURS, name, partial(by_lochan, name)) for name in FORMATS)
    if not merge_on_read:
        yield Entry("delta-rs", "delta", by_delta_rs)
    for name in ("iceberg", "delta") if merge_on_read else ("iceberg",):
        yield Entry("Spark", name, partial(by_spark, name), repeats_itself=True)


COPY_ON_WRITE = Job(
    "merge", "`MERGE` 1% into 6M rows, copy-on-write", partial(entries, merge_on_read=False), [Target(1.5, memory=0.5)]
)
MERGE_ON_READ = Job("merge-on-read", "The same, merge-on-read", partial(entries, merge_on_read=True), [Target(6)])
