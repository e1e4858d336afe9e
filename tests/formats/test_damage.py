"""A damaged or missing file gives an error that names it: never a crash or a hang.

A changed byte can go unnoticed only where no checksum covers it. DAMAGE_TRIALS sets the length of the sweep.
"""

import os
import random
from datetime import date

import pytest

from data_files import WRITERS, add_files, write

TRIALS = int(os.environ.get("DAMAGE_TRIALS", "12"))
QUERY = "FROM t WHERE id <> 3 ORDER BY id"
ROWS = {
    "id": list(range(40)),
    "word": [["Vic", None, "Đà Nẵng"][i % 3] for i in range(40)],
    "day": [date(2026, 2, 1 + i % 9) for i in range(40)],
    "stops": [[{"x": i / 2}] * (i % 3) for i in range(40)],
}
CREATE = """CREATE TABLE t (id BIGINT, word STRING, day DATE, stops ARRAY<STRUCT<x: DOUBLE>>)
            TBLPROPERTIES (write.delete.mode = 'merge-on-read');"""


def sweep(lake, path, *, has_checksum=False, query=QUERY):
    expected = lake.run("sql", "-c", query).stdout
    sound = path.read_bytes()
    chance = random.Random(path.suffix)

    path.unlink()
    assert path.name in lake.fails(query)
    for size in [0, len(sound) - 2, *chance.sample(range(len(sound) - 2), TRIALS // 4)]:
        path.write_bytes(sound[:size])
        assert str(path) in lake.fails(query), f"cut to {size}"

    for place in chance.sample(range(len(sound)), min(TRIALS, len(sound))):
        mask = chance.choice([1, 2, 8, 64, 128, 255])
        path.write_bytes(sound[:place] + bytes([sound[place] ^ mask]) + sound[place + 1 :])
        done = lake.run("sql", "-c", query, status=None)
        trial = f"byte {place} ^ {mask}: {done.stderr}"
        assert done.returncode in (0, 1), trial
        if done.returncode == 0:
            assert done.stdout == expected or not has_checksum, trial
        elif path.suffix != ".json":  # A changed name or path there leads to an error about something else.
            assert str(path) in done.stderr, trial


@pytest.mark.parametrize("kind", WRITERS)
def test_data_files(lake, kind):
    path = write(lake.folder / f"in/f.{kind}", ROWS)
    lake.sql(CREATE + add_files(kind))
    sweep(lake, path)


@pytest.mark.parametrize("column", ["manifest_list FROM default.t.snapshots", "path FROM default.t.manifests"])
def test_manifests_and_their_lists(lake, column):
    write(lake.folder / "in/f.parquet", ROWS)
    lake.sql(CREATE + add_files("parquet"))
    sweep(lake, lake.folder / lake.value(f"SELECT {column}"), has_checksum=True)


def test_metadata_files(lake):
    write(lake.folder / "in/f.parquet", ROWS)
    lake.sql(CREATE + add_files("parquet"))
    sweep(lake, max(lake.path.glob("default/t/metadata/*.metadata.json")))


def test_delete_files(lake):
    write(lake.folder / "in/f.orc", ROWS)
    lake.sql(CREATE + add_files("orc") + "DELETE FROM t WHERE id % 4 = 0")
    sweep(lake, lake.folder / lake.value("SELECT file_path FROM default.t.delete_files"))


@pytest.mark.parametrize("kind", WRITERS)
def test_another_file_of_the_same_size(lake, kind):
    path = write(lake.folder / f"in/f.{kind}", {"id": [1, 1, 1]})
    size = path.stat().st_size
    lake.sql(f"CREATE TABLE t (id BIGINT); {add_files(kind)}")
    write(path, {"id": [1, 10_000] if kind == "avro" else [1, 1, 1, 1]})
    assert path.stat().st_size == size
    assert "were recorded" in lake.fails("FROM t")


def test_an_error_in_a_filter_is_not_blamed_on_the_file(lake):
    error = lake.fails("CREATE TABLE t AS FROM (VALUES ('x'), ('1')) v(s); FROM t WHERE CAST(s AS INT) = 1")
    assert "'x'" in error
    assert "damaged" not in error
