"""STREAM read_files."""

import gzip
import io
import os
import signal
import subprocess
import time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from loading import CLEAN, CLEAN_ROWS, CLEAN_TYPES, assert_mentions, names, put, rows, types


def land(lake, name, content):
    """Puts a file in the folder, old enough to be taken at once."""
    path = put(lake, f"in/{name}", content)
    os.utime(path, (1_700_000_000, 1_700_000_000))
    return path


def define(lake, options="", select="*", source="in/"):
    arguments = ", ".join(filter(None, [f"'{source}'", options]))
    put(lake, "p.sql", f"CREATE OR REFRESH STREAMING TABLE t AS SELECT {select} FROM STREAM read_files({arguments});")


def run(lake, *flags, status=0):
    done = lake.run("run", "p.sql", *flags, status=status)
    return done.stdout + done.stderr


def commits(lake):
    return lake.value("SELECT count(*) FROM default.t.snapshots")


def test_takes_each_file_once_however_it_was_saved(lake):
    define(lake, "format => 'csv'")
    land(lake, "1.csv", CLEAN)
    run(lake)
    run(lake)
    assert (rows(lake), types(lake), commits(lake)) == (CLEAN_ROWS, CLEAN_TYPES, 1)
    land(lake, "b/2.csv", "Sales\n\nnote;ID;zip;sold_on;amount\né;3;17002;13/02/2026;1.234,5\n".encode("utf-16"))
    land(lake, "3.csv.gz", gzip.compress(b"id,amount\n4,7\n"))
    run(lake)
    assert rows(lake)[2:] == [[3, "17002", "2026-02-13", Decimal("1234.50"), "é"], [4, None, None, 7, None]]
    assert types(lake) == CLEAN_TYPES


def test_waits_until_there_are_rows_to_take_types_from(lake):
    define(lake, "maxFilesPerTrigger => 1")
    assert "warning" not in run(lake)
    land(lake, "1.csv", "id\n")
    land(lake, "2.csv", "")
    run(lake)
    assert "does not exist" in lake.fails("FROM t")
    land(lake, "3.csv", "id\n5\n")
    run(lake)
    assert rows(lake) == [[5]]


def test_a_full_refresh_of_an_emptied_folder_says_that_it_keeps_the_rows(lake):
    define(lake)
    file = land(lake, "1.csv", "id\n5\n")
    run(lake)
    file.unlink()
    assert "default.t keeps its rows" in run(lake, "--full-refresh")
    assert rows(lake) == [[5]]
    define(lake, "schema => 'id BIGINT'")
    assert "warning" not in run(lake, "--full-refresh")
    assert rows(lake) == []


def test_a_schema_gives_the_types_even_before_any_file(lake):
    define(lake, "schema => 'id INT, `a b` DECIMAL(5,1), seen TIMESTAMP', header => false, sep => '|'", "*, _metadata")
    run(lake)
    assert rows(lake) == []
    land(lake, "1.csv", "007|2|2026-01-02T03:04:05+01:00\n")
    run(lake)
    assert rows(lake)[0][:2] == [7, 2]
    assert types(lake)[:3] == ["INTEGER", "DECIMAL(5,1)", "TIMESTAMP WITH TIME ZONE"]


def test_new_columns_widen_only_when_asked(lake):
    define(lake)
    land(lake, "1.json", '{"id": 1, "a `\\"b": {"x y": [1]}}\n')
    run(lake)
    land(lake, "2.json", '{"id": 2, "a `\\"b": {"z": true}, "more": "m"}\n')
    assert_mentions(run(lake, status=1), "is new to this stream", "2.json, line 1", "mergeSchema => true")
    define(lake, "schemaEvolutionMode => 'addNewColumns'")
    run(lake)
    assert rows(lake) == [[1, {"x y": [1], "z": None}, None], [2, {"x y": None, "z": True}, "m"]]


def test_a_nul_in_a_key_does_not_stop_a_stream_that_widens(lake):
    define(lake, "mergeSchema => true")
    for i in (1, 2):
        land(lake, f"{i}.json", '{"a\\u0000b": {"c\\u0000": 1}}')
        run(lake)
    assert lake.records("FROM t") == [{"a_b": {"c_": 1}}] * 2


def test_bad_rows_fail_the_step_or_go_to_the_quarantine(lake):
    define(lake)
    land(lake, "1.csv", "id,n\n1,1\n")
    run(lake)
    land(lake, "2.csv", "id,n\n2,1.5\n3,3\n")
    assert_mentions(run(lake, status=1), "2.csv, line 2", "'1.5'", "quarantine => true")
    define(lake, "quarantine => true")
    run(lake)
    run(lake)
    assert rows(lake) == [[1, 1], [3, 3]]
    assert lake.sql("SELECT source, record FROM t_quarantine") == [["in/2.csv, line 2", "2,1.5"]]


def test_a_changed_file_is_an_error_but_a_touched_one_is_not(lake):
    define(lake)
    land(lake, "1.csv", "id\n1\n")
    run(lake)
    land(lake, "1.csv", "id\n1\n")
    run(lake)
    land(lake, "1.csv", "id\n2\n")
    assert_mentions(run(lake, status=1), "in/1.csv has changed", "allowOverwrites", "--full-refresh")
    define(lake, "allowOverwrites => true")
    run(lake)
    assert rows(lake) == [[1], [2]]
    run(lake, "--full-refresh")
    assert rows(lake) == [[2]]
    define(lake, source="other")
    assert "has been reading" in run(lake, status=1)


def test_batches_are_bounded_and_patterns_choose(lake):
    define(lake, "maxFilesPerTrigger => 2, pathGlobFilter => 'a*.csv'")
    for i in range(5):
        land(lake, f"{i % 2}/a{i}.csv", f"id\n{i}\n")
    land(lake, "b.csv", "id\n9\n")
    run(lake)
    assert (rows(lake), commits(lake)) == ([[i] for i in range(5)], 3)


def test_two_streams_of_one_folder_each_take_every_file(lake):
    one = "FROM STREAM read_files('in', maxFilesPerTrigger => {})"
    put(
        lake,
        "p.sql",
        f"CREATE OR REFRESH STREAMING TABLE t AS SELECT * {one.format(1)} UNION ALL SELECT * {one.format(2)}",
    )
    land(lake, "1.csv", "id\n1\n")
    land(lake, "2.csv", "id\n2\n")
    run(lake)
    assert rows(lake) == [[1], [1], [2], [2]]


def test_metadata_tells_each_rows_file(lake):
    define(
        lake,
        select="*, _metadata.file_name, _metadata.file_path, _metadata.file_size, "
        "year(_metadata.file_modification_time) y",
    )
    table = io.BytesIO()
    pq.write_table(pa.table({"id": [5], "n": [1]}), table)
    contents = {
        "it's [1].csv": "id,n\n1,1\n",
        "2.csv": "id , n\n2 , 1\n",
        "3.json": '{"id": 3, "n": 1}',
        "4.json": '{"id": 4, "N": 1}',
        "5.parquet": table.getvalue(),
        "6.csv": "id,n\n6,1\n",
    }
    paths = [land(lake, name, content) for name, content in contents.items()]
    run(lake)
    assert rows(lake) == [[i + 1, 1, p.name, str(p.resolve()), p.stat().st_size, 2023] for i, p in enumerate(paths)]


@pytest.mark.parametrize(("name", "shown"), [("caf\udce9", "caf%E9"), ("a\\b[1]", "a\\b[1]")])
def test_names_from_a_windows_archive(lake, name, shown):
    define(lake, select="id, _metadata.file_name")
    table = io.BytesIO()
    pq.write_table(pa.table({"id": [3]}), table)
    contents = {"csv": "id,n\n1,1\n", "json": '{"id": 2}', "parquet": table.getvalue()}
    for extension, content in contents.items():
        land(lake, f"{name}.{extension}", content)
    run(lake)
    assert rows(lake) == [[i + 1, f"{shown}.{extension}"] for i, extension in enumerate(contents)]


def test_a_time_with_no_zone_is_in_the_sessions_in_every_format(lake):
    schema = "seen TIMESTAMP_LTZ, more ARRAY<TIMESTAMP_LTZ>"
    step = f"SELECT * FROM STREAM read_files('in', schema => '{schema}', quarantine => true)"
    local = "2026-01-01 10:00:00"
    land(lake, "1.csv", f"seen;more\n{local};[{local}]\n")
    land(lake, "2.json", f'{{"seen": "{local}", "more": ["2026-01-01T01:00:00Z"]}}')
    land(lake, "3.json", f'{{"SEEN": "{local}", "more": ["{local}"]}}')
    land(lake, "4.json", '{"seen": "2026-02-30 10:00:00"}')
    lake.sql(f"SET TIME ZONE 'Asia/Tokyo'; CREATE OR REFRESH STREAMING TABLE t AS {step}")
    assert rows(lake) == [["2026-01-01T01:00:00Z", ["2026-01-01T01:00:00Z"]]] * 3


def test_hints_name_the_options_of_a_stream(lake):
    define(lake)
    for content, option in [(b"a\ncaf\xe9\n", "encoding => "), (b"a\n03/02/2026\n", "dateFormat => ")]:
        land(lake, "1.csv", content)
        assert option in run(lake, status=1)


def test_a_wait_for_good_rows_tells_of_the_bad(lake):
    define(lake, "quarantine => true")
    land(lake, "1.json", "<xml/>\n")
    assert_mentions(run(lake), "waiting", "1.json, line 1", "bad JSON")


def test_text_gives_lines(lake):
    define(lake, "format => 'text'")
    land(lake, "a.log.gz", gzip.compress(b'one, "two"\r\n\nlast'))
    run(lake)
    assert (names(lake), rows(lake)) == (["value"], [[""], ["last"], ['one, "two"']])


def test_binary_files_come_as_they_are(lake):
    define(lake, "format => 'binaryFile'", "path, length, hex(content) AS h, _metadata.file_name")
    paths = [land(lake, "a.png", b"\x89PNG\0"), land(lake, "b.gz", b"\x1f\x8bcut")]
    run(lake)
    assert rows(lake) == [[str(p.resolve()), 5, p.read_bytes().hex().upper(), p.name] for p in paths]


def test_a_file_is_not_taken_while_it_is_written(lake):
    define(lake, "minFileAgeMs => 0")
    land(lake, "1.csv", "id\n1\n")
    land(lake, "3.csv.part", "id\n3\n")
    with (lake.folder / "in/2.csv").open("w") as file:
        print("id\n2", end="", file=file, flush=True)
        assert "still open for writing" in run(lake)
        print("2", file=file)
    run(lake)
    assert rows(lake) == [[1], [22]]


def test_following_takes_what_arrives_and_warns_once(lake):
    define(lake, "schema => 'id INT'")
    land(lake, "notes.pdf", "x")
    process = lake.start("run", "p.sql", "--follow", stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)
    for i in range(2):
        put(lake, f"in/deep/{i}.csv", f"id\n{i}\n")
        deadline = time.monotonic() + 60
        while lake.run("sql", "-c", "SELECT count(*) FROM t", "--format", "csv", status=None).stdout.split()[1:] != [
            str(i + 1)
        ]:
            assert time.monotonic() < deadline
            time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].count("notes.pdf") == 1


def test_a_user_needs_a_grant_on_the_folder(lake):
    define(lake, "quarantine => true")
    land(lake, "1.csv", "id;n\n1;1,5\n2\n3;2\n")
    lake.sql("CREATE USER una; GRANT ALL PRIVILEGES ON SCHEMA default TO una")
    assert "READ FILES" in run(lake, "--as", "una", status=1)
    lake.sql("GRANT READ FILES ON LOCATION 'in' TO una")
    run(lake, "--as", "una")
    assert lake.sql("SELECT (SELECT count(*) FROM t), count(*) FROM t_quarantine") == [[2, 1]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("colour => 'red'", "read_files has no option 'colour'"),
        ("format => 'xml'", "the formats are"),
        ("maxFilesPerTrigger => 0", "above 0"),
        ("schemaEvolutionMode => 'rescue'", "addNewColumns or failOnNewColumns"),
        ("schema => 'id'", "no list of columns"),
        ("schema => 'id INT); DROP TABLE x; --'", "no list of columns"),
        ("schema => 'id INT NOT NULL'", "the table's own list"),
        ("schema => 'id INT DEFAULT 5'", "the table's own list"),
        ("'more'", "one folder"),
    ],
)
def test_bad_options(lake, options, words):
    define(lake, options)
    assert words in run(lake, status=1)
