"""Spark reads and changes Hudi tables of many shapes that Lochan made."""

import pytest

from hudi_tables import CREATE, completed, instant_of

from .hudi_histories import DELETE, INSERT, UPDATE, UPSERTS

KEYED = "USING HUDI TBLPROPERTIES (type = '{kind}', primaryKey = 'id')"
TWO_ROWS = (
    f"CREATE TABLE t (id INT, n INT) {KEYED}; INSERT INTO t VALUES (1, 1), (2, 2); UPDATE t SET n = 3 WHERE id = 2"
)
# Each leaves a table with a column n, and a row with the id 1. No list has a NULL, which Spark with Hudi
# reads but cannot write.
SHAPES = {
    "no_key": """CREATE TABLE t USING HUDI TBLPROPERTIES (type = '{kind}')
                 AS SELECT i::INT AS id, 0 AS n FROM range(4) r(i); DELETE FROM t WHERE id = 2""",
    "partition_first": f"""CREATE TABLE t (p STRING, id INT, n INT) {KEYED} PARTITIONED BY (p);
                           INSERT INTO t VALUES ('a/b: é%=', 1, 0), (NULL, 2, 0), ('x', 3, 0)""",
    "stored_types": f"""CREATE TABLE t {KEYED} AS SELECT 1 AS id, 0 AS n, 1::TINYINT AS tiny, 2::UBIGINT AS huge,
                        uuid() AS u, TIME '01:02:03' AS at, [1.5] AS list, MAP {{{{'k': [1]}}}} AS pairs,
                        [{{{{'a': 1}}}}, {{{{'a': NULL}}}}] AS ones, 'é' AS prénom""",
    "required": f"""CREATE TABLE t (id INT NOT NULL, n INT COMMENT 'count', net DECIMAL(4,1) NOT NULL) {KEYED};
                    INSERT INTO t VALUES (1, 0, -1.5), (2, 0, 2.5)""",
    "widened": f"{TWO_ROWS}; ALTER TABLE t ALTER COLUMN n TYPE BIGINT; INSERT INTO t VALUES (3, 5000000000)",
    "nested_field_added": f"""CREATE TABLE t {KEYED} AS SELECT 1 AS id, 0 AS n, {{{{'a': 1}}}} AS s;
                              ALTER TABLE t ADD COLUMN s.b INT; INSERT INTO t VALUES (2, 0, {{{{'a': 2, 'b': 3}}}})""",
    "replaced": f"{TWO_ROWS}; CREATE OR REPLACE TABLE t {KEYED} AS SELECT 1 AS id, 'v' AS v, 0 AS n",
    "truncated": f"{TWO_ROWS}; TRUNCATE TABLE t; INSERT INTO t VALUES (1, 0)",
    "old_dates": f"""CREATE TABLE t {KEYED}
                     AS SELECT 1 AS id, 0 AS n, DATE '1500-01-01' AS d, TIMESTAMPTZ '1800-01-01' AS at""",
}


@pytest.mark.parametrize("kind", ["cow", pytest.param("mor", marks=pytest.mark.full)])
@pytest.mark.parametrize("shape", SHAPES)
def test_spark_updates_a_row(lake, hudi_spark, shape, kind):
    folder = lake.path / "default/t"
    before = lake.records(f"{SHAPES[shape].format(kind=kind)}; SELECT * FROM t ORDER BY id")
    # As it comes, Spark 3.5 refuses old dates in files that it did not write.
    hudi_spark.sql("SET spark.sql.parquet.datetimeRebaseModeInRead = CORRECTED")
    hudi_spark.agrees_on(folder)
    hudi_spark.attach(folder)
    hudi_spark.sql("UPDATE t SET n = 7 WHERE id = 1")
    hudi_spark.agrees_on(folder)
    assert lake.records("SELECT * FROM t ORDER BY id") == [row | {"n": 7} if row["id"] == 1 else row for row in before]


def test_spark_upserts_into_the_folders_that_lochan_named(lake, hudi_spark):
    folder = lake.path / "default/t"
    upsert = "INSERT INTO t VALUES (1, 'a', {0}, 'a/b: é%='), (2, 'b', {0}, NULL), (3, 'c', {0}, 'x#?*''[y]{{^')"
    lake.sql(CREATE.format(kind="cow"))
    assert hudi_spark.agrees_on(folder) == []
    lake.sql(upsert.format(1))
    hudi_spark.attach(folder)
    hudi_spark.sql(UPSERTS, upsert.format(2).replace("''", "\\'"))
    assert [row[2] for row in hudi_spark.agrees_on(folder)] == [2, 2, 2]


@pytest.mark.full
def test_spark_skips_files_by_the_bounds_that_lochan_wrote(lake, hudi_spark):
    folder, on = lake.path / "default/t", {"metadata.enable": "true"}
    lake.sql(f"CREATE TABLE t (id INT, net DECIMAL(5,2), huge DECIMAL(20,2)) {KEYED.format(kind='cow')}")
    lake.sql("INSERT INTO t VALUES (1, -1.5, -1.5), (2, 700, 700); INSERT INTO t VALUES (3, 2, 2)")
    hudi_spark.attach(folder)
    hudi_spark.sql("SET hoodie.metadata.enable = true", "UPDATE t SET net = 3 WHERE id = 3")
    assert list(folder.glob(".hoodie/metadata/column_stats/*"))
    for where, key in [("net < 0", 1), ("net = 700", 2), ("huge < 0", 1), ("huge > 600", 2)]:
        assert [row["id"] for row in hudi_spark.read(folder, on, where)] == [key], where


@pytest.mark.full
@pytest.mark.parametrize("kind", ["cow", "mor"])
def test_the_procedures_of_hudi_know_the_commits_of_lochan(lake, hudi_spark, kind):
    folder = lake.path / "default/t"
    rows = lake.sql(f"{CREATE.format(kind=kind)}; {INSERT}; SELECT * FROM t ORDER BY id; {UPDATE}; {DELETE}")
    hudi_spark.attach(folder)
    instants = [instant_of(file) for file in completed(folder)]
    assert [row[0] for row in hudi_spark.sql("CALL show_commits(table => 't')")] == instants[::-1]
    for instant in instants[:1:-1]:
        hudi_spark.sql(f"CALL rollback_to_instant(table => 't', instant_time => '{instant}')")
    assert hudi_spark.agrees_on(folder) == rows
