"""`lochan run`: order, failures, flags, following, rivals and crashes."""

import json
import os
import random
import signal
import socket
import subprocess
import time

import pytest

from conftest import TIMEOUT_S

CHAIN = """
CREATE OR REFRESH MATERIALIZED VIEW gold.total {using} AS SELECT count(*) AS n, sum(id) AS ids FROM silver.kept;
CREATE OR REFRESH STREAMING TABLE silver.kept (
    CONSTRAINT positive EXPECT (id > 0) ON VIOLATION DROP ROW,
    CONSTRAINT sane EXPECT (id < 1000000) ON VIOLATION FAIL UPDATE) {using}
  TBLPROPERTIES ('upkeep.compact.min-files' = '5')
  AS FROM STREAM raw;
CREATE OR REFRESH MATERIALIZED VIEW gold.all {using} AS SELECT count(*) AS n FROM raw;
"""
TALLY = """SELECT n, ids, (SELECT count(*) FROM silver.kept_quarantine),
                  (SELECT sum(failed_rows) FROM system.expectations WHERE name = 'positive') FROM gold.total"""


def write(lake, text):
    (lake.folder / "p.sql").write_text(text)


def make_chain(lake, using=""):
    lake.sql(f"CREATE TABLE raw (id BIGINT) {using}; INSERT INTO raw VALUES (1), (2), (-1)")
    write(lake, CHAIN.format(using=using))


def statuses(report):
    return {step["table"]: step["status"] for step in report["steps"]}


def files_of(lake):
    return {
        file: file.read_bytes() for file in lake.path.rglob("*") if file.is_file() and "catalog.db-" not in file.name
    }


def read_until(process, words):
    assert any(words in line for line in process.stdout)


def follow(lake, *flags):
    process = lake.start("run", "p.sql", "--follow", *flags, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    read_until(process, "following")
    return process


def test_steps_run_after_their_inputs_and_tell_what_they_did(lake):
    make_chain(lake)
    lines = lake.run("run", "p.sql", "--report", "report.json").stdout.splitlines()
    assert lines[0].startswith(
        "[1/3] silver.kept: refreshed in full (the table is new): 2 rows, 1 quarantined, 1 broke"
    )
    assert lines[1].startswith("[2/3] gold.total")
    assert lines[3].startswith("3 steps in ")
    report = json.loads((lake.folder / "report.json").read_text())
    assert (report["status"], report["pipeline"], report["error"]) == ("succeeded", "p.sql", None)
    assert report["steps"][0]["expectations"][0] == {
        "name": "positive",
        "action": "drop",
        "passed_rows": 2,
        "failed_rows": 1,
    }
    assert lake.sql("SELECT DISTINCT run_id, pipeline, status FROM system.runs") == [
        [report["run_id"], "p.sql", "refreshed"]
    ]
    assert set(statuses(lake.pipeline("p.sql")).values()) == {"unchanged"}
    assert lake.sql("SELECT failed_rows FROM system.expectations WHERE name = 'positive' ORDER BY started_at") == [
        [1],
        [0],
    ]


def test_failed_step_keeps_its_table_and_those_downstream(lake, using):
    make_chain(lake, using)
    lake.pipeline("p.sql")
    versions = [lake.version("silver.kept"), lake.version("gold.total")]
    lake.sql("INSERT INTO raw VALUES (3), (-2), (1000000)")
    report = lake.pipeline("p.sql", status=1)
    assert statuses(report) == {"silver.kept": "failed", "gold.total": "skipped", "gold.all": "refreshed"}
    assert report["status"] == "failed"
    assert "line 5" in report["steps"][0]["error"]
    assert [lake.version("silver.kept"), lake.version("gold.total")] == versions
    write(lake, CHAIN.format(using=using).replace("FAIL UPDATE", "DROP ROW"))
    lake.pipeline("p.sql")
    assert lake.sql(TALLY)[0][:3] == [3, 6, 3]


def test_order_is_found_through_views_and_with_clauses(lake):
    lake.sql("CREATE TABLE b (n INT); CREATE VIEW stored AS FROM b; CREATE TABLE raw AS SELECT 1 AS n")
    write(
        lake,
        """
        SET TIME ZONE 'Asia/Tokyo';
        CREATE MATERIALIZED VIEW a AS WITH a AS (FROM passing), d AS (FROM a) FROM d;
        CREATE TEMPORARY VIEW passing AS FROM stored;
        CREATE MATERIALIZED VIEW b AS WITH c AS (FROM lochan.other.c) FROM c;
        USE other;
        CREATE VIEW shown AS SELECT n + :step AS n FROM default.raw;
        CREATE MATERIALIZED VIEW c AS WITH shown AS (FROM shown) FROM shown;
        CREATE MATERIALIZED VIEW default.d AS SELECT count(*) AS n FROM default.a.snapshots;""",
    )
    assert list(statuses(lake.pipeline("p.sql", "--param", "step=1"))) == [
        "other.c",
        "default.b",
        "default.a",
        "default.d",
    ]
    assert lake.value("FROM a") == 2
    assert statuses(lake.pipeline("p.sql", "--param", "step=1"))["default.a"] == "unchanged"
    lake.pipeline("p.sql", "--param", "step=2")
    assert lake.value("FROM a") == 3


def test_stored_views_follow_the_file_and_the_columns_of_their_tables(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS a, 2 AS b")
    for columns, names, comment, row in [
        ("a, b", "x, y", "one", {"a": 1, "b": 2, "x": 1}),
        ("a, b, 3 AS c", "y, x", "one", {"a": 1, "b": 2, "c": 3, "x": 2}),
        ("a", "y, x", "two", {"a": 1, "x": 2}),
    ]:
        write(
            lake,
            f"""CREATE MATERIALIZED VIEW m AS SELECT {columns} FROM t;
                CREATE VIEW whole AS FROM m;
                CREATE VIEW named ({names}) COMMENT '{comment}' AS FROM t;
                CREATE MATERIALIZED VIEW last AS SELECT whole.*, x FROM whole, named""",
        )
        assert "created view" in lake.run("run", "p.sql").stdout
        assert lake.records("FROM last") == [row]
        assert comment in lake.value("SHOW CREATE VIEW named")
    assert "created view" not in lake.run("run", "p.sql").stdout


def test_view_that_cannot_be_made_fails_only_the_steps_that_read_it(lake):
    text = "CREATE VIEW a AS FROM nope; CREATE VIEW b AS FROM a; CREATE MATERIALIZED VIEW other AS SELECT 1 AS n;"
    write(lake, text + "CREATE MATERIALIZED VIEW c AS FROM b; CREATE MATERIALIZED VIEW d AS FROM c")
    report = lake.pipeline("p.sql", status=1)
    assert statuses(report) == {"default.other": "refreshed", "default.c": "failed", "default.d": "skipped"}
    assert "nope" in lake.value("SELECT detail FROM system.runs WHERE status = 'failed'")
    write(lake, text)
    assert "nope" in lake.pipeline("p.sql", status=1)["error"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "CREATE MATERIALIZED VIEW a AS FROM b; CREATE VIEW b AS FROM c; CREATE STREAMING TABLE c AS FROM STREAM a",
            "cycle: default.a reads default.b reads default.c reads default.a",
        ),
        ("CREATE MATERIALIZED VIEW a AS FROM A", "default.a reads default.a"),
        ("CREATE MATERIALIZED VIEW a AS SELECT 1; CREATE MATERIALIZED VIEW A AS SELECT 2", "defined twice"),
        ("CREATE MATERIALIZED VIEW a AS SELECT 1 AS n;\nINSERT INTO a VALUES (1)", "line 2, column 1"),
        ("CREATE MATERIALIZED VIEW a AS SELECT 1 AS n;\nCREATE OR REFRESH TABLE b", "line 2, column 19"),
        ("CREATE STREAMING TABLE a", "nothing fills default.a"),
        ("CREATE MATERIALIZED VIEW a AS SELECT :day", "day"),
        ("CREATE MATERIALIZED VIEW a AS FROM STREAM b", "no STREAM"),
        ("-- nothing", "has no steps"),
    ],
)
def test_bad_pipeline_runs_nothing(lake, text, message):
    write(lake, text)
    report = lake.pipeline("p.sql", status=1)
    assert message in report["error"]
    assert not lake.path.exists()


def test_a_quarantine_is_read_after_its_table_and_a_namesake_is_left_alone(lake):
    lake.sql("CREATE TABLE raw AS SELECT 1 AS id; CREATE TABLE bad_quarantine AS SELECT 7 AS own")
    write(
        lake,
        """CREATE LIVE TABLE bad AS SELECT count(*) AS n FROM LIVE.good_quarantine;
           CREATE STREAMING LIVE TABLE good (CONSTRAINT c EXPECT (id > 0) ON VIOLATION DROP ROW)
             AS FROM STREAM(LIVE.raw)""",
    )
    for count in range(2):
        assert lake.run("run", "p.sql").stderr == ""
        assert lake.sql("FROM bad; FROM bad_quarantine; INSERT INTO raw VALUES (0)") == [[count], [7]]


def test_stored_definitions_keep_the_types_of_parameters(lake):
    lake.sql("CREATE TABLE raw AS SELECT 2 AS n")
    write(lake, "CREATE MATERIALIZED VIEW v AS SELECT n * :rate AS n, :day + n AS day, :note AS note FROM raw")
    lake.pipeline("p.sql", "--param", "rate=1.5", "--param", "day=2026-01-01", "--param", "note=it's; 1")
    assert "incrementally" in lake.run("sql", "-c", "INSERT INTO raw VALUES (4); REFRESH MATERIALIZED VIEW v").stdout
    assert lake.sql("FROM v ORDER BY n") == [[3, "2026-01-03", "it's; 1"], [6, "2026-01-05", "it's; 1"]]


def test_missing_files_are_named(lake):
    assert "nope.sql" in lake.run("run", "nope.sql", status=1).stderr
    make_chain(lake)
    assert "no/report" in lake.run("run", "p.sql", "--report", "no/report", status=1).stderr
    assert "over the pipeline" in lake.run("run", "p.sql", "--report", "./p.sql", status=1).stderr
    assert lake.sql("SHOW SCHEMAS") == [["default"]]


def test_names_that_are_not_utf8_leave_the_run_log_readable(lake):
    name = os.fsdecode(b"caf\xe9")
    (lake.folder / name).write_text("CREATE MATERIALIZED VIEW v AS SELECT 1 AS n")
    assert "not UTF-8" in lake.pipeline(name, "--run-id", name, status=1)["error"]
    lake.pipeline(name)
    assert lake.sql("SELECT pipeline FROM system.runs") == [["caf%E9"]]


def test_dry_run_tells_and_writes_nothing(lake):
    make_chain(lake)
    before = files_of(lake)
    assert set(statuses(lake.pipeline("p.sql", "--dry-run")).values()) == {"planned"}
    assert files_of(lake) == before
    lake.pipeline("p.sql")
    assert set(statuses(lake.pipeline("p.sql", "--dry-run", "--read-only")).values()) == {"unchanged"}
    lake.sql("INSERT INTO raw VALUES (5)")
    before = files_of(lake)
    assert {step["method"] for step in lake.pipeline("p.sql", "--dry-run")["steps"]} == {"incremental"}
    assert {step["method"] for step in lake.pipeline("p.sql", "--dry-run", "--full-refresh")["steps"]} == {"full"}
    write(lake, CHAIN.format(using="").replace("(id > 0)", "(idd > 0)"))
    assert "idd" in lake.pipeline("p.sql", "--dry-run", status=1)["error"]
    assert "read-only" in lake.pipeline("p.sql", "--read-only", status=1)["error"]
    assert files_of(lake) == before


def test_full_refresh_starts_over_unless_the_table_forbids_it(lake, using):
    make_chain(lake, using)
    lake.pipeline("p.sql")
    lake.sql("DELETE FROM raw WHERE id IN (1, -1); INSERT INTO raw VALUES (-7), (-8)")
    assert "--full-refresh" in lake.pipeline("p.sql", status=1)["error"]
    lake.pipeline("p.sql", "--full-refresh")
    assert lake.sql(TALLY)[0][:3] == [1, 2, 2]
    lake.sql("ALTER TABLE silver.kept SET TBLPROPERTIES ('pipelines.reset.allowed' = 'false'); TRUNCATE silver.kept")
    assert "keeps its rows" in lake.run("run", "p.sql", "--full-refresh").stderr
    assert lake.value("SELECT n FROM gold.total") == 0


def test_retry_under_one_run_id_repeats_nothing(lake):
    lake.sql("CREATE TABLE raw AS SELECT 1 AS id")
    write(lake, "CREATE MATERIALIZED VIEW a AS SELECT random() AS r FROM raw; CREATE MATERIALIZED VIEW b AS FROM later")
    retry = ["p.sql", "--run-id", "monday", "--full-refresh"]
    lake.pipeline(*retry, status=1)
    drawn = lake.sql("FROM a")
    lake.sql("CREATE TABLE later AS SELECT 1 AS n; INSERT INTO raw VALUES (2)")
    assert statuses(lake.pipeline(*retry)) == {"default.a": "done before", "default.b": "refreshed"}
    assert set(statuses(lake.pipeline(*retry)).values()) == {"done before"}
    assert lake.sql("FROM a") == drawn
    assert lake.sql("SELECT run_id, status FROM system.runs") == [["monday", "refreshed"]] * 2
    lake.pipeline("p.sql", "--run-id", "tuesday")
    assert lake.value("SELECT count(*) FROM a") == 2


def test_retry_under_one_run_id_counts_each_row_once(lake):
    make_chain(lake)
    lake.sql("INSERT INTO raw VALUES (1000000)")
    counts = "SELECT name, action, passed_rows, failed_rows FROM system.expectations ORDER BY name"
    for _ in range(2):
        lake.pipeline("p.sql", "--run-id", "monday", status=1)
        assert lake.sql(counts) == [["positive", "drop", 0, 0], ["sane", "fail", 0, 1]]
    write(lake, CHAIN.format(using="").replace("FAIL UPDATE", "DROP ROW"))
    lake.pipeline("p.sql", "--run-id", "monday")
    assert lake.sql(counts) == [["positive", "drop", 3, 1], ["sane", "drop", 3, 1]]


def test_following_takes_each_commit_and_keeps_files_few(lake, using):
    make_chain(lake, using)
    process = follow(lake, "--report", "r.json")
    for number in range(10, 22):
        lake.sql(f"INSERT INTO raw VALUES ({number})")
        read_until(process, "gold.total")
    process.send_signal(signal.SIGTERM)
    assert process.wait(TIMEOUT_S) == 0
    assert lake.sql(TALLY) == [[14, 3 + sum(range(10, 22)), 1, 1]]
    assert lake.value("SELECT count(*) FROM silver.kept.files") < 6
    assert json.loads((lake.folder / "r.json").read_text())["steps"][0]["inserted_rows"] == 14
    assert lake.value("SELECT changed_rows FROM system.runs WHERE table_name = 'silver.kept'") == 14


def test_following_ends_when_a_step_fails(lake):
    make_chain(lake)
    process = follow(lake)
    lake.sql("INSERT INTO raw VALUES (1000000)")
    assert "sane" in process.communicate(timeout=TIMEOUT_S)[1]
    assert process.returncode == 1


def test_following_does_not_undo_a_newer_definition(lake):
    write(lake, "CREATE MATERIALIZED VIEW v AS SELECT :n AS n")
    old = follow(lake, "--param", "n=1")
    lake.pipeline("p.sql", "--param", "n=2")
    assert "another run has given default.v a new definition" in old.communicate(timeout=TIMEOUT_S)[1]
    assert lake.value("FROM v") == "2"


def test_followers_that_see_other_views_do_not_take_turns(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    write(
        lake,
        """CREATE TEMPORARY VIEW w AS SELECT :n AS n; CREATE MATERIALIZED VIEW v AS FROM w;
           CREATE MATERIALIZED VIEW last AS FROM t""",
    )
    first = follow(lake, "--param", "n=1")
    lake.pipeline("p.sql", "--param", "n=2")
    for _ in range(2):  # So that a whole round has passed.
        lake.sql("INSERT INTO t VALUES (1)")
        read_until(first, "default.last")
    assert lake.value("SELECT count(*) FROM v.snapshots") == 2


def test_rivals_of_a_user_make_their_views_and_tables_once(lake):
    lake.sql("CREATE USER ana; CREATE SCHEMA own; GRANT ALL ON SCHEMA own TO USER ana")
    views = "".join(f"CREATE VIEW own.w{i} AS SELECT 1 AS n;" for i in range(10))
    write(lake, views + "CREATE MATERIALIZED VIEW own.v AS FROM own.w0")
    rivals = [lake.start("run", "p.sql", "--as", "ana", stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [rival.wait(TIMEOUT_S) for rival in rivals] == [0, 0, 0]
    assert lake.sql("FROM own.v") == [[1]]


def test_rival_runs_that_are_killed_lose_and_repeat_nothing(lake, using):
    rng = random.Random(using)
    make_chain(lake, using)
    for number in range(10, 22):
        rivals = [lake.start("run", "p.sql", "--follow", stdout=subprocess.DEVNULL) for _ in range(2)]
        lake.sql(f"INSERT INTO raw VALUES ({number}), (-{number})")
        for rival in rivals:
            time.sleep(rng.random() * 0.15)
            assert rival.poll() is None
            rival.kill()
            rival.wait()
    rivals = [lake.start("run", "p.sql", stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [rival.wait(TIMEOUT_S) for rival in rivals] == [0, 0, 0]
    assert lake.sql(TALLY) == [[14, 3 + sum(range(10, 22)), 13, 13]]


def test_rejects_that_could_not_be_delivered_come_with_the_next_run(lake):
    make_chain(lake)
    lake.sql("""
        CREATE SCHEMA silver;
        CREATE TABLE silver.kept_quarantine (quarantined_at TIMESTAMPTZ, reason STRING, source STRING, record STRING,
                                             CONSTRAINT shut CHECK (reason IS NULL)) USING DELTA""")
    assert "its quarantine must wait" in lake.run("run", "p.sql").stderr
    lake.sql("ALTER TABLE silver.kept_quarantine DROP CONSTRAINT shut")
    for _ in range(2):
        lake.pipeline("p.sql")
        assert lake.sql(TALLY) == [[2, 3, 1, 1]]


def test_records_and_state_that_are_long_out_of_use_are_deleted(lake):
    lake.sql("""
        CREATE TABLE raw AS SELECT range AS id, 0 AS seq FROM range(100);
        APPLY CHANGES INTO last FROM STREAM raw KEYS (id) SEQUENCE BY seq""")
    own = lake.path / "default/last/_lochan"
    for seq in range(1, 13):
        for record in own.glob("*.json"):
            record.write_text(json.dumps(json.loads(record.read_text()) | {"swept-ms": 0}))
        lake.sql(f"INSERT INTO raw VALUES (1, {seq}); REFRESH STREAMING TABLE last")
    assert len(list(own.iterdir())) <= 7
    lake.sql("INSERT INTO raw VALUES (1, 5), (2, -1); REFRESH STREAMING TABLE last")
    assert lake.sql("SELECT count(*), sum(seq) FROM last") == [[100, 12]]


def test_backup_carries_positions_and_state(lake, using):
    make_chain(lake, using)
    lake.pipeline("p.sql")
    lake.run("backup", "copy")
    lake.run("--lake", "other", "restore", "copy")
    lake.sql("INSERT INTO raw VALUES (4)", "--lake", "other")
    assert {step["method"] for step in lake.pipeline("p.sql", "--lake", "other")["steps"]} == {"incremental"}
    assert lake.sql("FROM gold.total", "--lake", "other") == [[3, 7]]


def test_users_stream_only_what_they_see_and_lend_no_rights(lake):
    lake.sql("""
        CREATE TABLE staff AS SELECT 1 AS id, 'secret' AS pay; CREATE USER ana; CREATE SCHEMA own;
        GRANT ALL ON SCHEMA own TO USER ana; GRANT SELECT ON TABLE staff TO USER ana;
        CREATE FUNCTION hide(v STRING) RETURN if(current_user() = 'ana', '***', v);
        ALTER TABLE staff ALTER COLUMN pay SET MASK hide""")
    write(
        lake,
        """CREATE STREAMING TABLE own.s (CONSTRAINT c EXPECT (id < 2) ON VIOLATION DROP ROW) AS FROM STREAM staff;
           CREATE MATERIALIZED VIEW own.v AS SELECT pay, count(*) AS n FROM staff GROUP BY pay;
           APPLY CHANGES INTO own.c FROM STREAM table_changes('staff') KEYS (id);""",
    )
    for _ in range(2):
        lake.pipeline("p.sql", "--as", "ana")
        lake.sql("INSERT INTO staff VALUES (2, 'secret')")
    shown = lake.sql(
        "SELECT pay FROM own.s; SELECT pay FROM own.v; SELECT pay FROM own.c; SELECT record FROM own.s_quarantine"
    )
    assert shown == [["***"]] * 4 + [['{"id":2,"pay":"***"}']]
    assert "would run with your rights" in lake.fails("REFRESH MATERIALIZED VIEW own.v")
    lake.sql("CREATE MATERIALIZED VIEW mine AS SELECT 1 AS n")
    lake.sql("GRANT ALL ON TABLE mine TO USER ana")
    assert "denied" in lake.fails("REFRESH MATERIALIZED VIEW mine", "--as", "ana")
    assert lake.sql("SELECT DISTINCT user_name FROM system.runs", "--as", "ana") == [["ana"]]


@pytest.mark.parametrize(
    ("failures", "status"), [(["away"], 75), (["wrong", "away"], 1), (["away", "wrong"], 1)], ids=str
)
def test_a_run_is_worth_retrying_only_if_each_failure_is(lake, failures, status):
    lake.sql("CREATE TABLE raw AS SELECT 'x' AS id")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        broker = f"amqp://127.0.0.1:{deaf.getsockname()[1]}"
        queries = {
            "away": f"FROM STREAM read_amqp(url => '{broker}', queue => 'q')",
            "wrong": "SELECT id::INT AS id FROM STREAM raw",
        }
        steps = [f"CREATE OR REFRESH STREAMING TABLE t{i} AS {queries[kind]};" for i, kind in enumerate(failures)]
        (lake.folder / "p.sql").write_text("".join(steps))
        assert [step["status"] for step in lake.pipeline("p.sql", status=status)["steps"]] == ["failed"] * len(steps)
