"""The command line: arguments, output formats, streams, signals and exit statuses."""

import contextlib
import os
import re
import signal
import sqlite3
import subprocess
import time
from pathlib import Path
from subprocess import PIPE

import pytest

from conftest import ENDLESS_QUERY, PROGRAM, TIMEOUT_S


def output(lake, sql, *flags):
    return lake.run("sql", "-c", sql, *flags).stdout


def wait_until_blocked(process):
    """Waits until the program has begun to catch Ctrl-C and is asleep, as it is in a read or a write."""
    deadline = time.monotonic() + TIMEOUT_S
    while time.monotonic() < deadline:
        time.sleep(0.3)
        status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
        if int(status["SigCgt"], 16) >> (signal.SIGINT - 1) & 1 and "sleeping" in status["State"]:
            return
    raise TimeoutError


def test_version_and_help(lake):
    assert re.fullmatch(r"lochan \d+\.\d+\.\d+\n", lake.run("--version").stdout)
    assert "--read-only" in lake.run("--help").stdout
    assert "--param" in lake.run("sql", "--help").stdout
    assert "--date-format" in lake.run("ingest", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ([], "command"),
        (["frobnicate"], "frobnicate"),
        (["sql", "--colour"], "--colour"),
        (["sql", "SELECT 1"], "SELECT 1"),
        (["sql", "-c", "SELECT 1", "-f", "a.sql"], "-f"),
        (["sql", "-c", "SELECT 1", "-c", "SELECT 2"], "-c"),
        (["sql", "--format", "xml"], "xml"),
        (["sql", "--param", "day"], "NAME=VALUE"),
        (["sql", "--param", "a=1", "--param", "a=2"], "twice"),
        (["--lake", "", "sql"], "empty"),
        (["ingest", "a.csv"], "--into"),
        (["ingest", "--into", "t"], "SOURCE"),
        (["demo", "--read-only"], "--read-only"),
    ],
)
def test_bad_usage(lake, arguments, word):
    done = lake.run(*arguments, status=2)
    assert word in done.stderr
    assert "--help" in done.stderr
    assert done.stdout == ""


def test_lake_flag_goes_on_either_side_and_beats_the_variable(lake):
    lake.env["LOCHAN_LAKE"] = "from_variable"
    lake.sql("CREATE TABLE t AS SELECT 'variable' AS origin")
    lake.run("--lake", "from_flag", "sql", "-c", "CREATE TABLE t AS SELECT 'flag' AS origin")
    assert lake.value("FROM t", "--lake", "from_flag") == "flag"
    assert lake.value("FROM t", "--lake", "from_variable") == "variable"
    assert not lake.path.exists()


def test_catalog_and_warehouse_go_elsewhere(lake):
    lake.env["LOCHAN_CATALOG"] = "names.db"
    lake.sql("CREATE TABLE t AS SELECT 1 AS id", "--warehouse", "store")
    del lake.env["LOCHAN_CATALOG"]
    assert lake.value("FROM t", "--catalog", "names.db") == 1
    assert list((lake.folder / "store/default/t").rglob("*.parquet"))
    assert lake.sql("SHOW TABLES") == []


def test_reading_makes_no_lake(lake):
    lake.sql("SELECT 1; SHOW SCHEMAS; SHOW TABLES")
    assert not lake.path.exists()


def test_read_only(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert "read-only" in lake.fails("DELETE FROM t", "--read-only")
    assert "read-only" in lake.fails("COPY t TO 'out.csv'", "--read-only")
    assert lake.value("FROM t", "--read-only") == 1


def test_a_parameter_in_arithmetic_is_the_number_or_date_that_it_spells(lake):
    flags = ["--param", "rate=1.21", "--param", "day=2026-03-01", "--param", "code=08500"]
    assert lake.sql("SELECT 100 * :rate, :day - 1, :code, :rate", *flags) == [[121, "2026-02-28", "08500", "1.21"]]
    assert "round" in lake.fails("SELECT * FROM range(3) r(id) WHERE id > :rate", *flags)


def test_script_from_argument_file_or_standard_input(lake):
    script = "\ufeff-- As Notepad saves it.\r\nSELECT 1 AS a;\r\nSELECT 'é'\r\n  AS b;\r\n"
    (lake.folder / "script.sql").write_bytes(script.encode())
    for source in (["-c", script], ["-c", script[1:]], ["-f", "script.sql"], ["-f", "-"], []):
        assert lake.run("sql", "--format", "csv", *source, stdin=script).stdout == "a\n1\nb\né\n"


def test_empty_argument_is_an_empty_script(lake):
    assert lake.run("sql", "-c", "", stdin="SELECT 1").stdout == ""


@pytest.mark.parametrize("path", ["missing.sql", ".."])
def test_unreadable_script(lake, path):
    assert f"cannot read {path}" in lake.run("sql", "-f", path, status=1).stderr


def test_script_stops_at_its_first_failure(lake):
    message = lake.fails("CREATE SCHEMA first;\nSELECT * FROM absent;\nCREATE SCHEMA never;")
    assert "line 2" in message
    assert {schema["name"] for schema in lake.records("SHOW SCHEMAS")} == {"default", "first"}


def test_parameters_are_values(lake):
    text = "a=b'); DROP TABLE t; --"
    flags = ["--param", f"text={text}", "--param", "empty=", "--param", "day=2026-02-01"]
    assert lake.sql("SELECT :text, :empty, DATE '2026-02-02' > :day", *flags) == [[text, "", True]]


def test_csv(lake):
    sql = """SELECT NULL AS "a,b", '' AS empty, 'say "hi"' AS quoted, 'x' || chr(10) || 'y' AS lines, 1.50 AS n"""
    assert output(lake, sql, "--format", "csv") == '"a,b",empty,quoted,lines,n\n,"","say ""hi""","x\ny",1.50\n'
    assert output(lake, "SELECT 1 AS a WHERE false", "--format", "csv") == "a\n"


def test_jsonl_keeps_repeated_names_apart(lake):
    assert lake.records("SELECT 1 AS a, 2 AS a, 3 AS a_1, 4 AS a") == [{"a": 1, "a_2": 2, "a_1": 3, "a_3": 4}]


@pytest.mark.parametrize(("output_format", "rows"), [("csv", "id\n1\n"), ("jsonl", '{"id":1}\n')])
def test_programs_get_only_rows_on_standard_output(lake, output_format, rows):
    done = lake.run("sql", "--format", output_format, "-c", "CREATE TABLE t (id INT); INSERT INTO t VALUES (1); FROM t")
    assert done.stdout == rows
    assert "1 row" in done.stderr


@pytest.mark.parametrize("output_format", ["table", "csv", "jsonl"])
def test_queries_leave_standard_error_empty(lake, output_format):
    assert lake.run("sql", "--format", output_format, "-c", "SELECT 1; SELECT 1 LIMIT 0; SHOW TABLES").stderr == ""


def test_plan_is_rows_to_programs(lake):
    lines = [record["plan"] for record in lake.records("EXPLAIN SELECT 1")]
    assert len(lines) > 1
    assert output(lake, "EXPLAIN SELECT 1").splitlines() == lines


def test_table_aligns_wide_text_and_numbers(lake):
    sql = "FROM (VALUES ('日本語', 5, 'a'), ('e\u0301😀', -1234, NULL), ('one' || chr(10) || 'two', 0, '')) v(s, n, t)"
    assert output(lake, sql).splitlines() == [
        " s      |     n | t",
        "--------+-------+------",
        " 日本語 |     5 | a",
        " e\u0301😀    | -1234 | NULL",
        " one   +|     0 |",
        " two    |       |",
        "(3 rows)",
    ]


def test_control_characters_are_spelled_out(lake):
    value = "chr(27) || '[2J' || chr(9) || chr(13) || chr(0) || chr(155) || chr(8238)"
    assert r"\x1b[2J\t\r\x00\x9b\u202e" in output(lake, f"SELECT {value} AS s")
    assert "\x1b" not in lake.fails("SELECT CAST(chr(27) || '[2J' AS INT)")


def test_long_table_repeats_its_header_only_to_widen(lake):
    lines = output(lake, "SELECT if(i = 25000, 'wider', 'x') AS s FROM range(40000) r(i)").splitlines()
    assert [line for line in lines if line.startswith("-")] == ["---", "-------"]
    assert lines.count(" x") == 39999
    assert lines[-1] == "(40000 rows)"


@pytest.mark.parametrize("output_format", ["table", "csv", "jsonl"])
def test_endless_result_streams_and_stops_quietly_with_its_reader(lake, output_format):
    sql = "FROM range(1000000000000); CREATE SCHEMA never"
    process = lake.start("sql", "--format", output_format, "-c", sql, stdout=PIPE, stderr=PIPE)
    assert process.stdout.readline()
    process.stdout.close()
    assert process.wait(TIMEOUT_S) == -signal.SIGPIPE
    assert process.stderr.read() == b""
    assert not lake.path.exists()


@pytest.mark.parametrize(("redirection", "reason"), [("> /dev/full", "No space left"), (">&-", "Bad file")])
def test_output_that_cannot_be_written_is_a_failure(lake, redirection, reason):
    command = ["sh", "-c", f'"$0" sql -c "CREATE TABLE t AS SELECT 1 AS id" {redirection}', PROGRAM]
    done = subprocess.run(command, cwd=lake.folder, env=lake.env, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert reason in done.stderr
    assert lake.value("FROM t") == 1


def test_non_blocking_output_is_awaited(lake):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    process = lake.start("sql", "--format", "csv", "-c", "FROM range(100000)", stdout=writer)
    os.close(writer)
    wait_until_blocked(process)
    with os.fdopen(reader) as rows:
        assert len(rows.readlines()) == 100001
    assert process.wait(TIMEOUT_S) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_cancels_the_script_and_commits_nothing(lake, using, number):
    sql = f"CREATE TABLE t (n BIGINT) {using}; INSERT INTO t {ENDLESS_QUERY}; INSERT INTO t VALUES (1)"
    process = lake.start("sql", "-c", sql, stdout=PIPE, stderr=PIPE)
    assert process.stdout.readline()
    time.sleep(0.3)
    process.send_signal(number)
    assert process.wait(TIMEOUT_S) == -number
    assert b"cancelled" in process.stderr.read()
    assert lake.sql("FROM t") == []


@pytest.mark.parametrize(
    "arguments",
    [["sql"], ["ingest", "-", "--into", "t"], ["sql", "-c", "FROM range(1000000000000)"]],
    ids=["reading a script", "reading a file", "writing rows"],
)
def test_ctrl_c_while_blocked(lake, arguments):
    process = lake.start(*arguments, stdin=PIPE, stdout=PIPE)
    wait_until_blocked(process)
    process.send_signal(signal.SIGINT)
    assert process.wait(TIMEOUT_S) == -signal.SIGINT
    assert lake.sql("SHOW TABLES") == []


@pytest.fixture
def locked_catalog(lake):
    lake.sql("CREATE SCHEMA first")
    with contextlib.closing(sqlite3.connect(lake.path / "catalog.db")) as rival:
        rival.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.usefixtures("locked_catalog")
def test_locked_catalog_is_worth_retrying(lake):
    lake.run("sql", "-c", "CREATE SCHEMA second", status=75)


@pytest.mark.usefixtures("locked_catalog")
def test_third_ctrl_c_ends_any_wait(lake):
    process = lake.start("sql", "-c", "CREATE SCHEMA second")
    wait_until_blocked(process)
    for _ in range(3):
        process.send_signal(signal.SIGINT)
        time.sleep(0.3)
    assert process.wait(5) in (-signal.SIGINT, 128 + signal.SIGINT)


def test_ingest_takes_its_flags(lake):
    (lake.folder / "sales.txt").write_bytes("town|net|day\nMataró|1.234,50|03/02/2026\n".encode("cp1252"))
    flags = ["--delimiter", "|", "--encoding", "cp1252", "--decimal", ",", "--thousands", "."]
    for again in ([], [], ["--force"]):
        lake.run("ingest", "sales.txt", "--into", "t", "--using", "delta", "--date-format", "%d/%m/%Y", *flags, *again)
    assert lake.sql("FROM t") == [["Mataró", 1234.5, "2026-02-03"]] * 2
    assert (lake.path / "default/t/_delta_log").is_dir()


def test_first_guesses_are_put_right(lake):
    assert "ingest" in lake.run("help").stdout
    for words, advice in (
        (["injest", "a.csv"], "injest is not a command: name sql, ingest"),
        (["sql", "SELECT 1"], "give statements with -c"),
        (["doctor", "--fixx"], "no flag --fixx"),
    ):
        assert advice in lake.run(*words, status=2).stderr
    assert f"no lake at {lake.path}" in lake.fails("FROM t")
    lake.sql("CREATE SCHEMA s")
    assert "no lake" not in lake.fails("FROM t")


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("FROM read_xlsx('a.xlsx')", "COPY INTO"),
        ("FROM 'a.xlsx'", "COPY INTO"),
        ("FROM 'a.dat'", "csv.`path`"),
        ("FROM iceberg_scan('a')", "loads no DuckDB extensions"),
        ("SELECT stem('a', 'porter')", "loads no DuckDB extensions"),
    ],
)
def test_no_hint_says_to_install_an_extension(lake, query, hint):
    for name in ("a.xlsx", "a.dat"):
        (lake.folder / name).touch()
    message = lake.fails(query)
    assert hint in message
    assert "INSTALL" not in message
