"""`lochan doctor`: each finding appears, and the statement that it gives makes it go."""

import re
import shutil

import pytest

from table_folders import KINDS, NO_RETENTION, data_files, plant

NO_MERGING = "'commit.manifest-merge.enabled' = false, delta.checkpointInterval = 1000"
# The last part of CREATE TABLE, and what follows it.
AILMENTS = {
    "small files": ("", "INSERT INTO t VALUES (1, NULL);" * 6),
    "over-fine partitions": (
        "PARTITIONED BY (day) TBLPROPERTIES (team = 'a')",
        "INSERT INTO t SELECT i, DATE '2026-01-01' + i::INT FROM range(40) r(i)",
    ),
    "delete debt": (
        "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', delta.enableDeletionVectors = true, type = 'mor')",
        "INSERT INTO t VALUES (1, NULL), (2, NULL); DELETE FROM t WHERE id = 1",
    ),
    "reclaimable bytes": (f"TBLPROPERTIES ({NO_RETENTION})", "INSERT OVERWRITE t VALUES (1, NULL);" * 2),
    "poor clustering": ("CLUSTER BY (id)", "INSERT INTO t VALUES (1, NULL);" * 2),
    "poor clustering:": ("", "INSERT INTO t VALUES (1, NULL); OPTIMIZE t ZORDER BY (id); INSERT INTO t FROM t"),
    "long log": (f"TBLPROPERTIES ({NO_MERGING})", "INSERT INTO t VALUES (1, NULL);" * 101),
}


def cure(report, finding):
    return re.search(rf"^  {finding}.*?\n    (.*?);( +--[^\n]*)?$", report, re.MULTILINE | re.DOTALL)[1]


@pytest.mark.parametrize("finding", AILMENTS)
def test_a_finding_goes_with_its_statement(lake, using, finding):
    clauses, script = AILMENTS[finding]
    lake.sql(f"CREATE TABLE t (id INT NOT NULL, day DATE) {using} {clauses}")
    assert lake.run("doctor").stdout.startswith("default.t: healthy,")
    if finding == "long log" and "HUDI" in using:
        [commit] = lake.path.rglob("*_*.commit")
        for instant in range(20200101000000000, 20200101000001000):
            shutil.copy(commit, commit.with_name(f"{instant}_{instant}.commit"))
        script = "INSERT INTO t VALUES (1, NULL)"
    rows = lake.sql(f"{script}; FROM t ORDER BY id")
    lake.sql(cure(lake.run("--read-only", "doctor", "t").stdout, finding))
    assert finding not in lake.run("doctor").stdout
    assert lake.sql("FROM t ORDER BY id") == rows


@pytest.mark.parametrize(
    "script",
    [
        "PARTITIONED BY (days(day)); ALTER TABLE t ADD PARTITION FIELD months(day)",
        "USING DELTA PARTITIONED BY (day)",
    ],
)
def test_coarser_partitions_for_awkward_tables(lake, script):
    identity = "GENERATED ALWAYS AS IDENTITY" if "DELTA" in script else ""
    insert = "INSERT INTO t (day) SELECT DATE '2026-01-01' + i::INT FROM range(40) r(i)"
    rows = lake.sql(f"CREATE TABLE t (id BIGINT {identity}, day DATE) {script}; {insert}; FROM t ORDER BY day")
    assert lake.sql(f"{cure(lake.run('doctor').stdout, 'over-fine')}; FROM t ORDER BY day") == rows
    assert lake.value(f"{insert}; SELECT count(id) - count(DISTINCT id) FROM t") == 0


def test_a_zorder_by_what_is_now_a_partition_is_not_prescribed(lake):
    lake.sql("""CREATE TABLE t AS SELECT 1 AS id; OPTIMIZE t ZORDER BY (id); ALTER TABLE t ADD PARTITION FIELD id;
                INSERT INTO t FROM t""")
    assert "ZORDER" not in lake.run("doctor", "--fix").stdout


def test_generations_of_clustered_files_that_overlap(lake, using):
    batch = "INSERT INTO t SELECT hash(i) % 9999, hash(-i) % 9999 FROM range(2000) r(i); OPTIMIZE t;"
    lake.sql(f"""CREATE TABLE t (a INT, b INT) {using} CLUSTER BY (a, b) TBLPROPERTIES (delta.targetFileSize = 16000);
                 {batch * 16}""")
    assert cure(lake.run("doctor").stdout, "poor clustering") == "OPTIMIZE default.t FULL"
    lake.run("doctor", "--fix")
    assert "poor clustering" not in lake.run("doctor").stdout


@pytest.mark.parametrize("step", [0, 1])
def test_sorted_files_that_overlap(lake, step):
    inserts = "".join(f"INSERT INTO t VALUES ({i * step}), ({100 + i});" for i in range(9))
    lake.sql(f"CREATE TABLE t (id INT); ALTER TABLE t WRITE ORDERED BY id; {inserts}")
    assert lake.sql(f"{cure(lake.run('doctor').stdout, 'poor clustering')}; SELECT count(*) FROM t.files") == [[1]]


def test_fix_loses_no_history_and_goes_on_past_a_broken_table(lake):
    for name, kind in (("a", "delta"), ("`b c`", "iceberg-positions"), ("d", "delta-vectors")):
        inserts = f"INSERT INTO {name} VALUES (1), (2);" * 6
        lake.sql(f"CREATE TABLE {name} (id INT) {KINDS[kind].format('')}; {inserts} DELETE FROM {name} WHERE id = 1")
    lake.sql("CREATE VIEW v AS FROM d")
    stray = plant(lake.path / "default/d/stray.parquet", 30)
    for commit in (lake.path / "default/a/_delta_log").glob("*.json"):
        commit.write_text("{")
    before = data_files(lake.path)
    assert "read-only" in lake.run("--read-only", "doctor", "--fix", status=1).stderr
    assert "default.a" in lake.run("doctor", "--fix", status=1).stderr
    assert before | {stray} < data_files(lake.path)

    report = lake.run("doctor", status=1).stdout
    assert "`b c`: healthy" in report
    assert set(re.findall(r"^  (\w+)", report, re.MULTILINE)) == {"reclaimable", "no"}
    assert "does not exist" in lake.run("doctor", "nowhere", status=1).stderr


def signs(report):
    return re.findall(r"^  (\w[^:]*):", report, re.MULTILINE)


def test_the_signs_of_a_swamp_go_with_their_statements(lake, using):
    lake.sql(f"""CREATE USER somebody; CREATE USER ana; GRANT SELECT ON SCHEMA default TO ana;
                 CREATE TABLE t {using} AS SELECT 'a@example.com' AS mail, 1980 AS born, 'b@example.com' AS support;
                 ALTER TABLE t ALTER born SET TAGS (PII); ALTER TABLE t ALTER support SET TAGS (pii = none)""")
    hasty = ("doctor", "--stale-after", "1 millisecond")
    report = lake.run(*hasty, "--fix").stdout
    assert signs(report) == ["no owner", "no description", "no retention", "stale", *["unmasked personal data"] * 2]
    assert report.startswith("default.t: healthy, with 6 signs of a swamp")
    assert "running" not in report
    assert "stale" not in signs(lake.run("doctor").stdout)
    lake.sql("\n".join(line for line in report.splitlines() if line.startswith("    ")))
    assert lake.run(*hasty).stdout == "default.t: healthy\n"
    assert lake.sql("FROM t", "--as", "ana") == [[None, None, "b@example.com"]]


def test_gold_that_reads_bronze_directly(lake):
    lake.sql("""CREATE SCHEMA bronze; CREATE SCHEMA marts; ALTER SCHEMA marts SET TAGS (layer = 'Gold');
                CREATE TABLE bronze.t AS SELECT 1 AS id; CREATE TABLE silver_t AS FROM bronze.t;
                CREATE VIEW plain AS FROM bronze.t; CREATE VIEW marts.v AS FROM bronze.t;
                CREATE TABLE marts.hasty AS FROM plain; CREATE TABLE golden AS FROM plain;
                CREATE TABLE gold_kpi AS FROM bronze.t; INSERT OVERWRITE gold_kpi FROM silver_t""")
    reports = re.split(r"\n(?=\S)", lake.run("doctor").stdout)
    assert [report.split(":")[0] for report in reports if "reads bronze directly" in report] == [
        "marts.hasty",
        "marts.v",
    ]


def test_files_outside_any_table_and_the_cost_of_all(lake):
    lake.sql("""CREATE SCHEMA s; CREATE TABLE s.kept AS SELECT 1 AS id; CREATE VIEW s.v AS FROM s.kept;
                CREATE TABLE s.gone AS FROM s.kept; DROP TABLE s.gone;
                CREATE TABLE s.lender USING DELTA AS FROM s.kept; CREATE TABLE twin SHALLOW CLONE s.lender;
                DROP TABLE s.lender""")
    with plant(lake.path / "s/loose.bin", 0).open("r+b") as sparse:
        sparse.truncate(10 << 30)
    report = lake.run("doctor", "--price", "0.023").stdout
    assert re.findall(r"^  (/.*?):", report, re.MULTILINE) == [f"{lake.path}/s", f"{lake.path}/s/gone"]
    assert "storage in all: 10.0 GB, about 0.23 a month" in report
    assert signs(report).count("storage") == 2
    assert "storage" not in lake.run("doctor").stdout
    for price in ("$1", "-1", "nan", "1,5"):
        assert "--price" in lake.run("doctor", f"--price={price}", status=2).stderr
