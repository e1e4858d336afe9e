"""--keep-raw and system.raw_files."""

import gzip
import hashlib
import shutil
import subprocess
import time
from pathlib import Path

from loading import CLEAN, assert_mentions, ingest, load, put, rows


def listed(lake, *flags):
    return lake.records("FROM system.raw_files ORDER BY loaded_at, original_path", *flags)


def copies(lake):
    return [path for path in (lake.path / "_raw").rglob("*") if path.is_file() and "_loads" not in path.parts]


def test_keeps_exact_copies_that_rebuild_the_table(lake):
    assert listed(lake) == []
    contents = [CLEAN.encode("utf-16"), gzip.compress(b"id\n3\n"), b"id\n4\n", b"id\n4\n", gzip.compress(b'{"id": 5}')]
    paths = [
        put(lake, *pair)
        for pair in zip(["in/a.csv", "in/b [1].csv.gz", "in/x/c.csv", "in/y/c.csv"], contents, strict=False)
    ]
    for _ in range(2):
        ingest(lake, "in", "--keep-raw", "--source", "shop")
    ingest(lake, "-", "--keep-raw", stdin=contents[-1])
    files = listed(lake)
    assert [file["original_path"] for file in files] == [*(str(path.resolve()) for path in paths), "standard input"]
    assert [file["source"] for file in files] == ["shop"] * 4 + ["default.t"]
    for file, content in zip(files, contents, strict=True):
        kept = Path(file["kept_path"])
        assert kept.read_bytes() == content
        assert (file["size_bytes"], file["sha256"]) == (len(content), hashlib.sha256(content).hexdigest())
        assert kept.parent.parent == lake.path.resolve() / "_raw" / file["source"] / file["loaded_at"][:10]

    before = rows(lake)
    shutil.rmtree(lake.folder / "in")
    lake.sql("VACUUM t RETAIN 0 HOURS FORCE")
    lake.run("doctor", "--fix", status=None)
    lake.sql("DROP TABLE t PURGE")
    ingest(lake, *(file["kept_path"] for file in listed(lake)))
    assert rows(lake) == before


def test_a_name_that_comes_again_overwrites_nothing(lake):
    for content in ("id\n1\n", "id\n2\n", "id\n2\n"):
        load(lake, content, "--keep-raw", "--force")
    assert [Path(file["kept_path"]).read_text() for file in listed(lake)] == ["id\n1\n", "id\n2\n", "id\n2\n"]
    assert len(copies(lake)) == 3


def test_a_load_is_listed_exactly_if_it_landed(lake, using):
    lake.sql(f"CREATE TABLE t (id INT) {using}")
    load(lake, "id\nx\n", "--keep-raw", status=1)
    assert listed(lake) == []
    load(lake, "id\n1\n", "--keep-raw")
    # As a crash leaves them: after the commit, and before it.
    [record] = (lake.path / "_raw/_loads").glob("*/*.json")
    shutil.copy(record, record.with_name("1-lost.pending"))
    record.rename(record.with_suffix(".pending"))
    assert len(listed(lake)) == 1
    load(lake, "id\n2\n", "--keep-raw", name="g.csv")
    assert [Path(file["kept_path"]).name for file in listed(lake)] == ["f.csv", "g.csv"]
    record.write_text("{")
    assert_mentions(lake.fails("FROM system.raw_files"), "damaged", record.name)


def test_no_rows_land_without_their_copy(lake):
    lake.sql("CREATE TABLE t (id INT)")
    blocker = put(lake, "lake/_raw/default.t", "a file where a folder must go")
    load(lake, "id\n1\n", "--keep-raw", status=1)
    assert rows(lake) == []
    blocker.unlink()
    ingest(lake, "f.csv", "--keep-raw")
    assert (rows(lake), len(listed(lake))) == ([[1]], 1)


def test_loads_that_race_keep_and_list_a_file_once(lake):
    put(lake, "f.csv", "id\n1\n")
    racers = [lake.start("ingest", "f.csv", "--into", "t", "--keep-raw", stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [racer.wait() for racer in racers] == [0] * 4
    assert (rows(lake), len(listed(lake)), len(copies(lake))) == ([[1]], 1, 1)


def test_killed_loads_lose_and_repeat_nothing(lake):
    arguments = ("ingest", "in", "--into", "t", "--keep-raw", "--quarantine")
    for i in range(10):
        put(lake, f"in/{i}.csv", f"id,n\n{i},1\nbad\n")
        process = lake.start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        time.sleep(0.05 + 0.02 * i)
        process.kill()
        process.wait()
    lake.run(*arguments)
    assert (len(rows(lake)), len(listed(lake)), lake.value("SELECT count(*) FROM t_quarantine")) == (10, 10, 10)


def test_a_copy_of_the_raw_folder_completes_a_restore(lake):
    load(lake, CLEAN, "--keep-raw")
    lake.run("backup", "safe")
    lake.run("--lake", "second", "restore", "safe")
    shutil.copytree(lake.path / "_raw", lake.folder / "second/_raw")
    kept = Path(listed(lake, "--lake", "second")[0]["kept_path"])
    assert (kept.is_relative_to(lake.folder.resolve() / "second"), kept.read_text()) == (True, CLEAN)


def test_any_file_lands_once_and_reads_as_bytes_or_lines(lake):
    put(lake, "in/cat.png", b"\x89PNG\0")
    put(lake, "in/empty.bin", b"")
    put(lake, "in/app.log.gz", gzip.compress(b'a,"b\n\nc\r\n'))
    for _ in range(2):
        lake.sql("COPY INTO t FROM 'in' FILEFORMAT = FILES COPY_OPTIONS ('keepRaw' = 'true', 'source' = 'any')")
    assert (
        lake.value("SELECT count(*) FROM t JOIN system.raw_files ON path = original_path AND length = size_bytes") == 3
    )
    assert lake.value("SELECT hex(content) FROM read_blob('lake/_raw/any/**/*.png')") == "89504E4700"
    assert lake.sql("SELECT line FROM read_lines('lake/_raw/any/**/*.log.gz')") == [['a,"b'], [""], ["c"]]
    lake.run("ingest", "in/app.log.gz", "--into", "lines", "--format", "text", "--source-columns")
    assert lake.sql("SELECT value FROM lines WHERE _source_file LIKE '%.gz' ORDER BY 1") == [[""], ['a,"b'], ["c"]]
    lake.run("ingest", "-", "--into", "blobs", "--format", "binaryFile", stdin=b"\x1f\x8b")
    assert lake.sql("SELECT path, length, hex(content) FROM blobs") == [["standard input", 2, "1F8B"]]


def test_grants(lake):
    una = ("--as", "una")
    load(lake, CLEAN, "--keep-raw")
    lake.sql("CREATE USER una; CREATE SCHEMA own; GRANT ALL PRIVILEGES ON SCHEMA own TO una")
    assert listed(lake, *una) == []
    lake.run(*una, "ingest", "-", "--into", "own.u", "--keep-raw", stdin=CLEAN)
    squat = lake.run(*una, "ingest", "-", "--into", "own.u", "--keep-raw", "--source", "default.t", status=1)
    assert "WRITE FILES" in squat.stderr
    assert [file["table_name"] for file in listed(lake, *una)] == ["own.u"]
    lake.sql("GRANT SELECT ON TABLE t TO una")
    assert len(listed(lake, *una)) == 2
    query = "SELECT count(*) FROM read_lines('lake/_raw/default.t/**')"
    assert "READ FILES" in lake.fails(query, *una)
    lake.sql("GRANT READ FILES ON LOCATION 'lake/_raw/default.t' TO una")
    assert lake.value(query, *una) == 3


def test_refusals(lake):
    assert "--keep-raw" in load(lake, CLEAN, "--source", "shop", status=1)
    assert "must be a name" in ingest(lake, "f.csv", "--keep-raw", "--source", "../x", status=1)
    ingest(lake, "f.csv")
    assert "transaction" in lake.fails("BEGIN; COPY INTO t FROM 'f.csv' COPY_OPTIONS ('keepRaw' = 'true')")
    lake.sql("CREATE SCHEMA _raw; CREATE TABLE _raw.shop (id INT)")
    assert "overlaps" in ingest(lake, "f.csv", "--keep-raw", "--source", "shop", status=1)


def test_a_long_name_keeps_its_extensions(lake):
    load(lake, gzip.compress(b"a\n"), "--keep-raw", "--format", "text", name="売上" * 20 + ".log.gz")
    assert lake.sql("SELECT line FROM read_lines('lake/_raw/**/*.log.gz')") == [["a"]]


def test_no_photo_is_lost_for_its_name(lake):
    photos = ["_DSC0001.JPG", "trip\\a[1].jpg", "caf\udce9.jpg", "plain.jpg"]
    for i, name in enumerate([*photos, "_SUCCESS", "._plain.jpg", "_temporary/a.jpg", "_old.d/a.jpg"]):
        put(lake, f"in/{name}", str(i))
    ingest(lake, "in", "--format", "binaryFile")
    found = lake.sql("SELECT regexp_extract(path, '[^/]*$') FROM t ORDER BY content")
    assert found == [[name.replace("\udce9", "%E9")] for name in photos]


def test_a_copy_is_no_easier_to_read_than_its_source(lake):
    for name, mode in (("private.csv", 0o600), ("shared.csv", 0o640)):
        put(lake, name, "id\n1\n2\n").chmod(mode)
        ingest(lake, name, "--keep-raw")
    assert {path.name: path.stat().st_mode & 0o077 for path in copies(lake)} == {"private.csv": 0, "shared.csv": 0o40}
    lake.sql("ERASE FROM t WHERE id = 1 FORCE CASCADE")
    assert sorted(path.stat().st_mode & 0o077 for path in copies(lake)) == [0, 0o40]
