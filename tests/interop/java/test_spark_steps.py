"""`lochan run --spark` with the real spark-submit, on the cluster of two workers."""

import json
from collections import Counter
from subprocess import PIPE, STDOUT

import pytest
from pyarrow.fs import FileSelector

from stores.servers import KEY_ID, SECRET, free_port, s3_files

from .jvm import QUICK_START, TIMEOUT_S, setting
from .spark_cluster import WORKERS, driver_settings

MARK = "TBLPROPERTIES ('pipelines.engine' = 'spark')"


class Pipeline:
    def __init__(self, lake, master):
        self.lake, self.master, self.events = lake, master, lake.folder / "events"

    def run(self, script, *flags, status=0):
        (self.lake.folder / "p.sql").write_text(script)
        process = self.lake.start("run", "p.sql", "--spark", self.master, *flags, stdout=PIPE, stderr=STDOUT, text=True)
        output, _ = process.communicate(timeout=TIMEOUT_S)
        assert process.returncode == status, output
        return output

    def jobs(self):
        """For each so far, how many tasks each executor has run."""
        logs = [map(json.loads, log.read_text().splitlines()) for log in sorted(self.events.glob("[a-z]*"))]
        ends = [[event for event in log if event["Event"] == "SparkListenerTaskEnd"] for log in logs]
        return [Counter(event["Task Info"]["Executor ID"] for event in events) for events in ends]


@pytest.fixture
def pipeline(lake, spark_master, server):
    master, env = spark_master
    pipeline = Pipeline(lake, master)
    pipeline.events.mkdir()
    settings = driver_settings("s3a") | {
        "spark.ui.enabled": "false",
        "spark.driver.extraJavaOptions": " ".join(QUICK_START),
        "spark.databricks.delta.snapshotPartitions": WORKERS,
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": pipeline.events,
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
        "spark.hadoop.fs.s3a.endpoint": server("s3").endpoint,
        "spark.hadoop.fs.s3a.path.style.access": "true",
        "spark.hadoop.fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "spark.hadoop.fs.s3a.access.key": KEY_ID,
        "spark.hadoop.fs.s3a.secret.key": SECRET,
    }
    (lake.folder / "spark-defaults.conf").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    own = {"SPARK_CONF_DIR": lake.folder, "TMPDIR": lake.folder, "PYSPARK_PYTHON": setting("SPARK_PYTHON")}
    lake.env |= env | {name: str(value) for name, value in own.items()}
    return pipeline


SHOP = rf"""
CREATE OR REFRESH STREAMING TABLE silver.sales AS SELECT * FROM STREAM sales WHERE amount > 0;
CREATE VIEW silver.shops AS SELECT "id", name FROM default.shops;
CREATE OR REFRESH MATERIALIZED VIEW gold.by_shop (CONSTRAINT large EXPECT (total > 100) ON VIOLATION DROP ROW)
  USING DELTA {MARK} AS
  SELECT soundex(name) AS sound, sum(amount) AS total, :note AS note, '\d' AS typed
  FROM silver.sales JOIN silver.shops ON shop = shops.id GROUP BY 1;
CREATE OR REFRESH MATERIALIZED VIEW gold.total AS SELECT sum(total) AS total FROM gold.by_shop;
"""


def test_a_marked_step_between_local_ones_runs_on_the_workers(lake, on_s3, pipeline, server):
    lake.sql("""CREATE TABLE sales AS SELECT i % 3 AS shop, i - 10 AS amount FROM range(40) r(i);
                CREATE TABLE shops USING DELTA AS FROM (VALUES (0, 'Robert'), (1, 'Rupert'), (2, 'Ann')) v(id, name);
                INSERT INTO sales VALUES (9, 7); INSERT INTO shops VALUES (9, 'Tymczak')""")
    note = "it's \\' ${java.home}\n\\"
    rows = [["A500", 145, note, "\\d"], ["R163", 290, note, "\\d"]]

    assert "gold.by_shop: refreshed in full" in pipeline.run(SHOP, "--param", f"note={note}")
    assert lake.sql("FROM gold.by_shop ORDER BY sound") == rows
    assert lake.value("FROM gold.total") == 435
    [tasks] = pipeline.jobs()
    assert len(tasks) == WORKERS
    assert "driver" not in tasks

    assert "3 unchanged" in pipeline.run(SHOP, "--param", f"note={note}")
    assert len(pipeline.jobs()) == 1

    pipeline.master = "local[1]"  # Spark refuses it before any worker is needed.
    failure = pipeline.run(SHOP.replace("soundex", "sound_of"), "--param", "note=", status=1)
    assert "UNRESOLVED_ROUTINE" in failure
    assert "gold.total: skipped" in failure
    assert lake.sql("FROM gold.by_shop ORDER BY sound") == rows

    files = s3_files(server("s3").endpoint).get_file_info(FileSelector(on_s3.removeprefix("s3://"), recursive=True))
    assert [file.path for file in files if file.is_file and "/_lochan/spark/" in file.path] == []


@pytest.mark.full
def test_a_stream_gives_spark_only_its_new_rows(lake, pipeline):
    lake.sql("""CREATE TABLE events AS SELECT 1 AS id, '{"a": 1}' AS body;
                CREATE TABLE kinds USING HUDI AS SELECT 1 AS id, 'one' AS kind""")
    script = f"""CREATE OR REFRESH STREAMING TABLE parsed USING HUDI {MARK} AS
                 WITH e AS (SELECT * FROM STREAM events WHERE id > 0)
                 SELECT id, a, kind FROM e LEFT JOIN kinds USING (id)
                 LATERAL VIEW json_tuple(body, 'a', 'b') j AS a, b"""
    pipeline.run(script)
    lake.sql("""INSERT INTO events VALUES (2, '{"a": 2}')""")
    assert "1 row inserted" in pipeline.run(script)
    lake.sql("INSERT INTO events VALUES (0, NULL)")
    assert "0 rows inserted" in pipeline.run(script)
    assert lake.sql("FROM parsed ORDER BY id") == [[1, "1", "one"], [2, "2", None]]


@pytest.mark.full
@pytest.mark.parametrize(
    ("query", "refusal"),
    [
        ("SELECT max(id) AS id FROM STREAM t", "cannot take a stream through Spark's Aggregate"),
        ("SELECT u.id FROM t u LEFT JOIN STREAM t USING (id)", "that side of this join"),
        ("SELECT array(INTERVAL 1 DAY) AS spans FROM STREAM t", "INTERVAL DAY in the column spans"),
    ],
)
def test_what_would_come_out_wrong_is_refused(lake, pipeline, query, refusal):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    pipeline.master = "local[1]"
    assert refusal in pipeline.run(f"CREATE OR REFRESH STREAMING TABLE s {MARK} AS {query}", status=1)


@pytest.mark.full
def test_values_come_back_as_they_went_and_the_clock_counts_as_an_input(lake, pipeline):
    lake.sql("""CREATE TABLE t AS SELECT DATE '1200-01-02' AS day, TIMESTAMP '2026-01-02 03:04:05.678901' AS old,
                  TIMESTAMPTZ '2026-01-01 23:00:00Z' AS instant, 1.25::DECIMAL(30, 4) AS exact, X'00ff' AS bytes,
                  [{'a': 1}] AS list, MAP {'k': 0.5::DOUBLE} AS pairs;
                ALTER TABLE t RENAME COLUMN old TO wall""")
    script = f"""SET TIME ZONE 'Asia/Tokyo'; CREATE OR REFRESH MATERIALIZED VIEW v {MARK} AS
                 SELECT *, hour(instant) AS hour FROM t WHERE day < current_date()"""
    pipeline.master = "local[1]"
    pipeline.run(script)
    assert lake.records("FROM v") == lake.records("SELECT *, 8 AS hour FROM t")
    assert "would be refreshed" in pipeline.run(script, "--dry-run")


@pytest.mark.full
def test_a_master_that_does_not_answer_fails_in_time(lake, pipeline):
    pipeline.master = f"spark://127.0.0.1:{free_port()}"
    lake.env["LOCHAN_SPARK_START_SECONDS"] = "15"
    failure = pipeline.run(f"CREATE OR REFRESH MATERIALIZED VIEW v {MARK} AS SELECT 1 AS n", status=1)
    assert f"no worker of {pipeline.master} took a task within 15 s" in failure
