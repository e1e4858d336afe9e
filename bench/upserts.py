"""Upserts 1% of the rows of TPC-H's lineitem, beside Spark with Hudi on a copy of the same Hudi table.

Each round changes other keys, which are spread over every file. Spark first warms up on a smaller table, and neither
time has the start of the process. Only Lochan syncs its files to the disk. Both tables must end with the right rows.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from engines import Engine, lochan, quote, spark
from tpch import generate

UPSERTS = "SET hoodie.spark.sql.insert.into.operation = upsert"
ROUND = "hash(l_orderkey, l_linenumber) % 100 + 1"  # The round that changes a row.
WARM_UPS = 3


def changed(source: str, version: str) -> str:
    """The rows of `source`, each as the round `version` leaves it."""
    return f"""SELECT * REPLACE ((l_quantity + {version})::DECIMAL(15,2) AS l_quantity), ({version})::BIGINT AS version
               FROM {source}"""


def measure(source: str, table_type: str, codec: str, rounds: int, peer: Engine) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        lake, copy = Path(scratch, "lake"), Path(scratch, "copy")
        ours = lochan(lake)
        using = f"""USING HUDI TBLPROPERTIES (type = '{table_type}', primaryKey = 'l_orderkey,l_linenumber',
                    preCombineField = 'version', 'hoodie.parquet.compression.codec' = '{codec}')"""
        batches = [Path(scratch, f"{number}.parquet") for number in range(1, rounds + 1)]
        ours.run(
            [
                f"CREATE TABLE t {using} AS {changed(source, '0')}",
                f"CREATE TABLE small {using} AS {changed(source, '0')} WHERE l_orderkey % 20 = 0",
                *(
                    f"COPY ({changed(source, batch.stem)} WHERE {ROUND} = {batch.stem}) TO {quote(batch)}"
                    for batch in batches
                ),
            ]
        )
        shutil.copytree(lake / "default/t", copy)
        [[[rows]], [[files]]] = ours.run(["SELECT count(*) FROM t", "SELECT count(*) FROM t.files"]).answers
        print(f"{table_type}: {rows} rows in {files} files, {codec}", flush=True)

        upserts = [f"INSERT INTO t SELECT * FROM parquet.`{batch}`" for batch in batches]
        spark_setup = [
            UPSERTS,
            f"SET hoodie.parquet.compression.codec = {codec}",
            f"CREATE TABLE t USING hudi LOCATION {quote(copy)}",
            f"CREATE TABLE small USING hudi LOCATION {quote(lake / 'default/small')}",
            *[f"INSERT INTO small SELECT * FROM parquet.`{batches[0]}` WHERE l_orderkey % 20 = 0"] * WARM_UPS,
        ]
        best = []
        for name, engine, setup in [("Lochan", ours, [UPSERTS]), ("Spark", peer, spark_setup)]:
            os.sync()
            seconds = engine.run(upserts, setup).seconds
            best.append(min(seconds))
            print(f"  {name:<7}" + "".join(f"{one:>8.2f} s" for one in seconds), flush=True)

        expected = changed(source, f"if({ROUND} <= {rounds}, {ROUND}, 0)::INT")
        tables = [f"({expected})", "t", f"hudi.`{copy}`"]
        right, *found = ours.run([f"SELECT count(*), sum(hash(x)) FROM {table} AS x" for table in tables]).answers
        for name, answer in zip(["Lochan", "Spark"], found, strict=True):
            if answer != right:
                sys.exit(f"{name}'s table has the wrong rows")
        print(f"  By the best round of each, Lochan is {best[1] / best[0]:.1f} times as fast", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cache", type=Path, required=True, help="keeps the generated files, and hosts the lakes")
    parser.add_argument("--spark-python", type=Path, required=True, help="of the environment with Spark and Hudi")
    parser.add_argument("--scale", type=float, default=1, help="of TPC-H (default: 1, which is 6 million rows)")
    parser.add_argument("--types", nargs="+", default=["cow", "mor"], choices=["cow", "mor"])
    parser.add_argument("--codec", default="snappy", help="of both engines' Parquet files (default: snappy)")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    cache = arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = os.environ["TMPDIR"] = str(cache)  # Both sides write and spill to the same disk.
    os.environ["SPARK_LOCAL_DIRS"] = str(cache)
    source = f"read_parquet({quote(generate(arguments.scale, cache) / 'lineitem.parquet')})"
    peer = spark(arguments.spark_python.absolute(), "hudi", cache)
    for table_type in arguments.types:
        measure(source, table_type, arguments.codec, arguments.rounds, peer)


if __name__ == "__main__":
    main()
