"""How long SEARCH takes in a lake of many tables, as a whole process.

A third of the tables are in each format, a hundred to a schema. Each has a comment and twenty columns, of which five
have comments. Lochan makes 150 of them. The others are copies of those, each with a name, a UUID and a folder of its
own, since that is quicker. Every tenth gets tags. The lake is kept for the next run.
"""

import argparse
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
import uuid
from pathlib import Path

from engines import LOCHAN

FORMATS = ["iceberg", "delta", "hudi"]
MODELS = 150
THINGS = """account address batch booking campaign carrier claim contract country coupon customer delivery device
employee event invoice ledger order partner payment product refund region sale sensor session shipment stock supplier
ticket""".split()  # noqa: SIM905
TRAITS = ["amount", "code", "count", "date", "key", "kind", "name", "rank", "state", "total"]
SEARCHES = {
    "nothing to do": "SELECT 1",
    "one table": "SEARCH 'needle'",
    "two words": "SEARCH 'refund pais' LIMIT 20",
    "a word that is in every table": "SEARCH 'id' LIMIT 20",
    "the same, with all rows": "SEARCH 'id'",
}


def sql(lake: Path, script: str) -> str:
    command = [str(LOCHAN), "--lake", str(lake), "sql", "--format", "jsonl"]
    return subprocess.run(command, input=script, capture_output=True, text=True, check=True).stdout


def create(number: int) -> str:
    choice = random.Random(number)
    names = choice.sample([f"{thing}_{trait}" for thing in THINGS for trait in TRAITS], 19)
    columns = [f"{name} STRING COMMENT 'The {name.replace('_', ' ')}, as it was reported'" for name in names[:5]]
    columns += [f"{name} DECIMAL(10,2)" for name in names[5:]]
    comment = f"One row for each {choice.choice(THINGS)}, by {choice.choice(['day', 'hour', 'país', 'región'])}"
    using = FORMATS[number % len(FORMATS)]
    return f"CREATE TABLE model_{number} (id BIGINT, {', '.join(columns)}) USING {using} COMMENT '{comment}';"


def copy_table(source: Path, target: Path, old_id: str, new_id: str) -> None:
    for file in source.rglob("*"):
        if file.is_file() and file.suffix != ".crc":
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            text = file.read_bytes().replace(old_id.encode(), new_id.encode())
            copy.write_bytes(text.replace(bytes(source), bytes(target)) if file.suffix == ".json" else text)


def make_lake(lake: Path, count: int) -> None:
    shutil.rmtree(lake, ignore_errors=True)
    models = min(MODELS, count)
    script = "".join(f"{create(n)} SELECT id FROM (DESCRIBE DETAIL model_{n});" for n in range(models))
    ids = [line.split('"')[3] for line in sql(lake, script).splitlines()]
    names = [(f"team_{n // 100}", f"{THINGS[n % len(THINGS)]}_{TRAITS[n % 7]}_{n}") for n in range(models, count)]
    with sqlite3.connect(lake / "catalog.db") as catalog:
        for number, (space, name) in enumerate(names):
            model, folder, new_id = number % models, lake / space / name, str(uuid.uuid4())
            copy_table(lake / f"default/model_{model}", folder, ids[model], new_id)
            table_format = FORMATS[model % len(FORMATS)]
            if table_format == "iceberg":
                [file] = folder.glob("metadata/*.json")
                insert = "INSERT INTO iceberg_tables VALUES ('lochan', ?, ?, ?, NULL, 'TABLE')"
                catalog.execute(insert, (space, name, str(file)))
            else:
                insert = "INSERT INTO lochan_entries VALUES (?, ?, ?, ?, ?, '', '', '', '')"
                catalog.execute(insert, (space, name, table_format, str(folder), new_id))
            insert = "INSERT OR IGNORE INTO iceberg_namespace_properties VALUES ('lochan', ?, 'exists', 'true')"
            catalog.execute(insert, (space,))
    tags = "".join(f"ALTER TABLE {space}.{name} SET TAGS (tier = gold, certified);" for space, name in names[::10])
    sql(lake, tags + "COMMENT ON TABLE model_1 IS 'The needle'")
    time.sleep(2)  # The index takes no table that has only just changed.
    (lake / ".ready").touch()


def timed(lake: Path, statement: str) -> tuple[float, float, int]:
    """Milliseconds by the clock and of the processor, and the number of rows."""
    began = time.perf_counter()
    command = [str(LOCHAN), "--lake", str(lake), "sql", "--format", "jsonl", "-c", statement]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        rows = process.stdout.read().count(b"\n") if process.stdout else 0
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or rows == 0:
        sys.exit(f"{statement} failed, or found nothing")
    return (time.perf_counter() - began) * 1e3, (usage.ru_utime + usage.ru_stime) * 1e3, rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where the lake is kept")
    parser.add_argument("--tables", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    lake = options.cache.resolve() / f"bench-search-{options.tables}"
    if not (lake / ".ready").exists():
        make_lake(lake, options.tables)
    with sqlite3.connect(lake / "catalog.db") as catalog:
        catalog.execute("DELETE FROM lochan_cards WHERE drawer LIKE 'local/%'")
    wall_ms, cpu_ms, rows = timed(lake, "SEARCH 'id'")
    if rows != options.tables:
        sys.exit(f"only {rows} tables were found")
    print(f"the first search, with no index: {wall_ms:.0f} ms, {cpu_ms:.0f} ms of CPU")
    rounds = [[timed(lake, statement) for statement in SEARCHES.values()] for _ in range(options.rounds)]
    for label, runs in zip(SEARCHES, zip(*rounds, strict=True), strict=True):
        walls, cpus, counts = zip(*runs, strict=True)
        spread = f"{statistics.median(walls):.0f} ms ({min(walls):.0f} to {max(walls):.0f})"
        print(f"{label}: {spread}, {statistics.median(cpus):.0f} ms of CPU, {counts[0]} found")


if __name__ == "__main__":
    main()
