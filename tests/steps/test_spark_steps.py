"""Steps that are marked for Spark, with a spark-submit that is ours. tests/interop/java has the real one."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from catalogs.test_stored_views import store_as
from conftest import TIMEOUT_S

MARK = "TBLPROPERTIES ('pipelines.engine' = 'spark')"
VIEW = f"CREATE OR REFRESH MATERIALIZED VIEW v {MARK} AS "
# Its result is the first staged input, or else the ids 1 to 3. The master says how it is to go wrong.
FAKE = """
import json, os, sqlite3, sys, time
from pathlib import Path
import pyarrow, pyarrow.parquet
folder, master = Path(sys.argv[-1]), sys.argv[2]
job = json.loads((folder / "job.json").read_text())
staged = [source for source in job["inputs"] if source.get("format") == "parquet"]
rows = pyarrow.parquet.read_table(staged[0]["path"]) if staged else pyarrow.table({"id": [1, 2, 3]})
rows = rows[:0] if staged and staged[0]["is_empty"] else rows
Path(job["output"]).mkdir()
pyarrow.parquet.write_table(rows, job["output"] + "/part-0.parquet")
with open("jobs", "a") as jobs:
    print(json.dumps(job | {"arguments": sys.argv[1:-2], "pid": os.getpid()}), file=jobs)
if master == "crashes":
    sys.exit("26/01/01 INFO starting\\nException in thread main: no such class\\n\\tat Main")
while master == "hangs" or (master == "waits" and not Path("go").exists()):
    time.sleep(0.02)
outcome = {"rows": len(rows) + (master == "loses"), "varies": master == "varies"}
(folder / "outcome.json").write_text(json.dumps({"error": "[BAD] query"} if master == "refuses" else outcome))
"""


@pytest.fixture(autouse=True)
def fake_spark(lake):
    program = lake.folder / "spark/bin/spark-submit"
    program.parent.mkdir(parents=True)
    program.write_text(f"#!{sys.executable}{FAKE}")
    program.chmod(0o700)
    lake.env |= {"SPARK_HOME": str(lake.folder / "spark"), "TMPDIR": str(lake.folder)}
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")


def run(lake, script, *flags, master="works", status=0):
    (lake.folder / "p.sql").write_text(script)
    done = lake.run("run", "p.sql", *(["--spark", master] if master else []), *flags, status=status)
    return done.stdout + done.stderr


def jobs(lake):
    log = lake.folder / "jobs"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def staged(lake):
    return list(lake.path.glob("**/_lochan/spark/*"))


def wait_until(holds):
    deadline = time.monotonic() + TIMEOUT_S
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(lake, master):
    (lake.folder / "p.sql").write_text(VIEW + "SELECT * FROM t")
    process = lake.start("run", "p.sql", "--spark", master, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    wait_until(lambda: jobs(lake))
    return process


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_the_result_is_screened_and_committed_and_only_news_start_a_job(lake, using):
    script = f"""CREATE OR REFRESH MATERIALIZED VIEW gold.v (CONSTRAINT odd EXPECT (id % 2 = 1) ON VIOLATION DROP ROW)
                 {using} {MARK} AS SELECT only_in_spark(id) AS id FROM t"""
    assert "would be refreshed in full" in run(lake, script, "--dry-run", master=None)
    assert "2 rows, 1 quarantined" in run(lake, script)
    assert "unchanged" in run(lake, script, master=None)
    assert len(jobs(lake)) == 1
    assert jobs(lake)[0]["arguments"] == ["--master", "works", "--deploy-mode", "client", "--name", "lochan gold.v"]

    lake.sql("INSERT INTO t VALUES (2)")
    assert "in full (it runs on Spark)" in run(lake, script, "--run-id", "night")
    assert "done before" in run(lake, script, "--run-id", "night", "--full-refresh")
    assert "in full (as asked)" in run(lake, script, "--full-refresh")
    assert len(jobs(lake)) == 3
    assert lake.sql("FROM gold.v ORDER BY id") == [[1], [3]]
    assert staged(lake) + list(lake.folder.glob("lochan-spark-*")) == []


def test_a_table_may_have_a_location_and_name_its_columns(lake, using):
    clauses = f"(n BIGINT) {using} LOCATION '{lake.folder}/far/v' {MARK}"
    run(lake, f"CREATE OR REFRESH MATERIALIZED VIEW v {clauses} AS FROM t")
    assert lake.value("SELECT sum(n) FROM v") == 6


def test_a_query_that_varies_runs_each_time(lake):
    for _ in range(2):
        assert "refreshed" in run(lake, VIEW + "SELECT now()", master="varies")


def test_inputs_are_pinned_and_reached_through_views(lake):
    lake.sql("""CREATE SCHEMA s; CREATE TABLE s.d USING DELTA AS SELECT 1 AS id; INSERT INTO s.d VALUES (2);
                CREATE TABLE h USING HUDI AS SELECT 7 AS id; USE s; CREATE VIEW w (n) AS SELECT "id" FROM d""")
    script = VIEW + "SELECT * FROM t, s.w, h"
    run(lake, script)
    iceberg, delta, view, hudi = jobs(lake)[0]["inputs"]
    assert iceberg["path"] == lake.value("SELECT file FROM t.metadata_log_entries ORDER BY timestamp DESC LIMIT 1")
    assert (delta["path"], delta["options"]) == (str(lake.path / "s/d"), {"versionAsOf": "1"})
    assert (view["columns"], hudi["format"]) == (["n"], "parquet")
    assert f"SELECT `id` FROM {delta['name']} AS `d`" in view["query"]
    assert lake.sql("FROM v") == [[7]]
    for change in ("DELETE FROM s.d WHERE id = 1", "CREATE OR REPLACE VIEW s.w AS SELECT 1 AS n"):
        lake.sql(change)
        assert "refreshed" in run(lake, script)


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        (
            """SELECT /*+ BROADCAST(t) */ "a b", '\\d', :p FROM t""",
            r"SELECT /*+ BROADCAST(t) */ `a b`, '\\d', '\\\'\n' FROM @ AS `t`",
        ),
        (
            "SELECT extract(year FROM d), a IS DISTINCT FROM b FROM t x",
            "SELECT extract(year FROM d), a IS DISTINCT FROM b FROM @ x",
        ),
        ("WITH t AS (TABLE t), u (a) AS (FROM t) FROM t, u", "WITH t AS (TABLE @ ), u (a) AS (FROM t) FROM t, u"),
        ("FROM t LATERAL VIEW stack(1, 2, 3) s AS a, b", "FROM @ AS `t` LATERAL VIEW stack(1, 2, 3) s AS a, b"),
        ("FROM (t a JOIN t b ON f(x, y)), t ORDER BY x, y", "FROM ( @ a JOIN @ b ON f(x, y)), @ AS `t` ORDER BY x, y"),
        ("FROM t TABLESAMPLE (1 ROWS), range(2)", "FROM @ TABLESAMPLE (1 ROWS) AS `t` , range(2)"),
        ("FROM VALUES 1, pi() AS v, t", "FROM VALUES 1, pi() AS v, @ AS `t`"),
        ("SELECT (SELECT 1 FROM default.t) MINUS SELECT a, b", "SELECT (SELECT 1 FROM @ AS `t` ) MINUS SELECT a, b"),
    ],
)
def test_only_tables_and_quotes_are_respelled(lake, typed, sent):
    run(lake, VIEW + typed, "--param", "p=\\'\n")
    [job] = jobs(lake)
    assert job["query"].replace(job["inputs"][0]["name"], "@").strip() == sent


def test_a_view_of_sparks_own_keeps_its_quotes_and_a_temporary_one_is_read(lake):
    lake.sql("CREATE VIEW w AS SELECT 'a' AS word")
    store_as(lake, {"spark": r"""SELECT concat("a\t", 'it\'s') FROM t"""})
    run(lake, "CREATE TEMPORARY VIEW own AS FROM w;" + VIEW + "FROM own")
    _, theirs, own = jobs(lake)[0]["inputs"]
    assert (theirs["columns"], theirs["name"] in own["query"]) == (["word"], True)
    assert theirs["query"].startswith(r"""SELECT concat("a\t", 'it\u0027s') FROM""")
    store_as(lake, {"trino": "SELECT 1"})
    assert "another dialect" in run(lake, VIEW + "FROM w", status=1)


def test_a_tag_and_a_folder_are_copied(lake):
    lake.sql("ALTER TABLE t CREATE TAG old; INSERT INTO t VALUES (2); COPY (FROM t) TO 'plain/a.csv'")
    run(lake, VIEW + "FROM default.t.tag_old")
    assert lake.sql("FROM v") == [[1]]
    for script in (VIEW, VIEW, f"CREATE OR REFRESH STREAMING TABLE s {MARK} AS "):
        source = "csv.`./plain`" if script == VIEW else "STREAM read_files('plain', format => 'csv')"
        assert "2 rows" in run(lake, f"{script} FROM {source}")


def test_following_starts_a_job_for_each_change(lake):
    (lake.folder / "p.sql").write_text(VIEW + "FROM t")
    process = lake.start("run", "p.sql", "--spark", "varies", "--follow", stdout=subprocess.PIPE, text=True)
    assert any("following" in line for line in process.stdout)
    lake.sql("INSERT INTO t VALUES (2)")
    assert any("refreshed" in line for line in process.stdout)
    assert len(jobs(lake)) == 2


def test_a_stream_hands_over_each_row_once(lake, using):
    lake.sql("CREATE TABLE source (id INT)")
    script = f"CREATE OR REFRESH STREAMING TABLE s {using} {MARK} AS SELECT only_in_spark(id) FROM STREAM source"
    run(lake, script)
    for number in (1, 2):
        lake.sql(f"INSERT INTO source VALUES ({number})")
        run(lake, script, master="crashes", status=1)
        assert "1 row inserted" in run(lake, script)
    assert "unchanged" in run(lake, script, master=None)
    assert lake.sql("FROM s ORDER BY id") == [[1], [2]]


@pytest.mark.parametrize(
    ("master", "message"),
    [
        (None, "marked for Spark, and no cluster was named"),
        ("refuses", "Spark: [BAD] query"),
        ("crashes", "Exception in thread main: no such class"),
        ("loses", "Spark wrote 4 rows, but"),
        ("hangs", "no worker of hangs took a task within 1 s"),
    ],
)
def test_a_failure_leaves_the_last_good_version(lake, master, message):
    run(lake, VIEW + "FROM t")
    version = lake.version("default.v")
    lake.env["LOCHAN_SPARK_START_SECONDS"] = "1" if master == "hangs" else ""
    assert message in run(lake, VIEW + "FROM t", "--full-refresh", master=master, status=1)
    assert (lake.version("default.v"), staged(lake)) == (version, [])
    kept = [file.name for file in lake.folder.glob("lochan-spark-*/*")]
    assert kept == ([] if master in (None, "loses") else ["spark.log"])


def test_refresh_has_no_cluster(lake):
    run(lake, VIEW + "FROM t")
    lake.sql("REFRESH MATERIALIZED VIEW v; INSERT INTO t VALUES (2)")
    assert "lochan run --spark MASTER" in lake.fails("REFRESH MATERIALIZED VIEW v")


def test_spark_submit_is_found_by_its_home_or_the_path(lake):
    home = lake.env["SPARK_HOME"]
    lake.env |= {"SPARK_HOME": str(lake.folder), "PATH": f"/absent:{home}/bin"}
    assert f"no spark-submit in {lake.folder}/bin" in run(lake, VIEW + "FROM t", status=1)
    del lake.env["SPARK_HOME"]
    run(lake, VIEW + "FROM t")
    lake.env["PATH"] = "/absent"
    assert "no spark-submit on the PATH" in run(lake, VIEW + "SELECT 1", status=1)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (VIEW.replace("'spark'", "'flink'") + "FROM t", "there is no engine 'flink'"),
        (VIEW + "FROM absent", "default.absent does not exist"),
        (VIEW + "FROM t VERSION AS OF 1", "time travel in a step for Spark"),
        (VIEW + "FROM table_changes('t', 1)", "table_changes in a step for Spark"),
        (VIEW + "FROM t.files", "cannot read a metadata table"),
        (VIEW + "DROP TABLE t", "a query"),
        (VIEW + "FROM t INSERT INTO u SELECT *", "changing a table"),
        (f"APPLY CHANGES INTO c {MARK} FROM STREAM t KEYS (id) SEQUENCE BY id", "APPLY CHANGES cannot run on Spark"),
    ],
)
def test_refusals_start_no_job(lake, script, message):
    assert message in run(lake, script, status=1)
    assert jobs(lake) == []


def test_spark_is_for_admins_and_not_for_tables_under_a_policy(lake):
    lake.sql("CREATE USER ana; GRANT CREATE ON SCHEMA default TO USER ana; GRANT SELECT ON TABLE t TO USER ana")
    assert "a step for Spark needs the role" in run(lake, VIEW + "FROM t", "--as", "ana", status=1)
    lake.sql("""CREATE FUNCTION hide(n INT) RETURN 0; ALTER TABLE t ALTER COLUMN id SET MASK hide;
                CREATE VIEW w AS FROM t""")
    for script in (VIEW + "FROM w", f"CREATE OR REFRESH STREAMING TABLE s {MARK} AS FROM STREAM t"):
        assert "default.t has a mask or a row filter" in run(lake, script, status=1)
    assert jobs(lake) == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_driver_ends_with_the_run_and_its_files_go(lake, how):
    process = start(lake, "hangs")
    process.send_signal(how)
    assert process.wait(TIMEOUT_S) != 0
    wait_until(lambda: has_ended(jobs(lake)[0]["pid"]))
    assert len(staged(lake)) == (how == signal.SIGKILL)
    run(lake, VIEW + "FROM t")
    assert staged(lake) == []


def test_of_two_runs_at_once_one_commits(lake):
    slow = start(lake, "waits")
    run(lake, VIEW + "SELECT * FROM t")
    assert len(staged(lake)) == 1
    (lake.folder / "go").touch()
    assert b"unchanged" in slow.communicate(timeout=TIMEOUT_S)[0]
    assert lake.value("SELECT count(*) FROM v.snapshots") == 1
