"""Streams a Kafka topic of JSON messages into a new table, beside Spark Structured Streaming.

Both are given the columns, read the same topic from its start to its end, and write each format with their own
defaults. Spark's session is warm, and Lochan's time has the start of its process. Only Lochan syncs its files to the
disk. The broker shares the machine with them. Every table must end with the right rows.
"""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from engines import LOCHAN, Engine, Rows, call, lochan, spark
from queues.brokers import Topic, kafka

SCHEMA = "id BIGINT, user_id INT, kind STRING, page STRING, amount DOUBLE, is_new BOOLEAN, seen_at TIMESTAMP"
KINDS = ["view", "click", "cart", "buy"]
PARTITIONS = 4
WARM_UPS = 2
# What `lochan run` prints is no answer.
UNHEARD = ["/bin/sh", "-c", 'exec "$@" >&2', "sh"]
# Spark has the others already.
SPARK_JARS = ["*kafka*.jar", "*commons-pool2*.jar"]


def events(numbers: range) -> Iterator[str]:
    for i in numbers:
        yield (
            f'{{"id":{i},"user_id":{i * 7919 % 100_003},"kind":"{KINDS[i * i % 7 % 4]}",'
            f'"page":"/products/{i * 104_729 % 50_021}","amount":{i * 31 % 99_991 / 100},'
            f'"is_new":{"true" if i % 3 else "false"},'
            f'"seen_at":"2026-03-01T{i // 360_000 % 24:02}:{i // 6000 % 60:02}:{i // 100 % 60:02}.{i % 100:02}0Z"}}'
        )


def digest(engine: Engine, table: str) -> Rows:
    return engine.run([f"SELECT count(*), count(DISTINCT id), sum(hash(x)) FROM {table} AS x"]).answers[0]


def measure(topic: Topic, count: int, table_format: str, rounds: int, spark_python: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        lake, warehouse, pipeline = Path(scratch, "lake"), Path(scratch, "spark"), Path(scratch, "pipeline.sql")
        reader = lochan(lake)
        runs = []
        for number in range(rounds):
            source = topic.source(format="json", schema=SCHEMA)
            pipeline.write_text(f"CREATE OR REFRESH STREAMING TABLE t{number} USING {table_format} AS FROM {source}")
            os.sync()
            runs.append(Engine([*UNHEARD, LOCHAN, "--lake", lake, "run", pipeline]).launch([]))

        jars = [str(jar) for pattern in SPARK_JARS for jar in Path(os.environ["JARS"], "spark-kafka").glob(pattern)]
        peer = spark(spark_python, table_format, warehouse)
        peer = replace(peer, environment={**peer.environment, "MORE_JARS": ":".join(jars)})
        streams = [
            call("stream", topic.broker.address, topic.name, SCHEMA, f"t{number}")
            for number in range(WARM_UPS + rounds)
        ]
        theirs = peer.run(streams[WARM_UPS:], streams[:WARM_UPS]).seconds

        right = digest(reader, f"{table_format}.`{warehouse}/default/t{WARM_UPS}`")
        if right[0][:2] != [count, count] or any(digest(reader, f"t{number}") != right for number in range(rounds)):
            sys.exit("the tables do not have the same rows, or not one for each message")
        ours = [run.process_s for run in runs]
        print(f"{table_format}: {count} messages")
        for name, seconds in [("Lochan", ours), ("Spark", theirs)]:
            rate = count / statistics.median(seconds)
            print(f"  {name:<7}" + "".join(f"{one:>8.2f} s" for one in seconds) + f"{rate:>12,.0f} a second")
        ratio, peak_mb = statistics.median(theirs) / statistics.median(ours), max(run.peak_bytes for run in runs) >> 20
        print(f"  By the medians, Lochan is {ratio:.1f} times as fast. It took at most {peak_mb} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cache", type=Path, required=True, help="hosts the broker's files and the lakes")
    parser.add_argument("--messages", type=int, default=2_000_000)
    parser.add_argument("--formats", nargs="+", default=["delta", "iceberg"], choices=["delta", "iceberg"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    cache = arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["SPARK_LOCAL_DIRS"] = str(cache)
    with tempfile.TemporaryDirectory() as folder, kafka(Path(folder)) as broker:
        topic = Topic(broker, PARTITIONS)
        for partition in range(PARTITIONS):
            topic.send(events(range(partition, arguments.messages, PARTITIONS)), partition=partition)
        for table_format in arguments.formats:
            measure(topic, arguments.messages, table_format, arguments.rounds, Path(os.environ["SPARK_PYTHON"]))


if __name__ == "__main__":
    main()
