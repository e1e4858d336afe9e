"""A Spark cluster as a client of the server, on MinIO. It signs in as ana, who is no admin."""

from urllib.parse import urlsplit

import pytest

from serving import Server, token_of

from .spark_cluster import WORKERS


@pytest.fixture
def served(lake, on_s3):
    lake.sql("CREATE USER ana; CREATE SCHEMA shop; GRANT CREATE ON SCHEMA shop TO USER ana")
    return Server(lake)


@pytest.fixture
def settings(lake, served):
    printed = lake.run("serve", "--listen", urlsplit(served.url).netloc, "--print-config", "spark").stdout
    lines = printed.replace("YOUR_TOKEN", token_of(lake, "ana")).splitlines()
    return dict(line.split("=", 1) for line in lines if not line.startswith("#"))


@pytest.fixture
def spark(spark_cluster, lake, settings):
    with spark_cluster.session(lake, settings) as spark:
        spark.sql("USE lochan")
        yield spark


def test_both_workers_write_a_new_table_and_read_it(lake, spark, on_s3):
    before = spark.tasks()
    spark.sql("CREATE TABLE shop.t AS SELECT id, id % 3 AS kind FROM range(0, 1000, 1, 4)")
    written = spark.tasks()
    assert (len(written - before), (written - before).total()) == (WORKERS, 4)
    files = lake.sql("SELECT file_path FROM shop.t.files")
    assert [path.startswith(on_s3) for [path] in files] == [True] * 4
    assert lake.sql("FROM shop.t ORDER BY id") == [[n, n % 3] for n in range(1000)]

    spark.sql("ALTER TABLE shop.t SET TBLPROPERTIES ('read.split.open-file-cost' = '1000000000')")  # A task a file.
    assert len(spark.sql("SELECT * FROM shop.t")) == 1000
    assert len(spark.tasks() - written) == WORKERS


@pytest.mark.parametrize(("version", "mode"), [(2, "copy-on-write"), (3, "merge-on-read")])
def test_each_merges_into_what_the_other_wrote(lake, spark, version, mode):
    def merge(first, word):
        return f"""MERGE INTO shop.t t
                   USING (SELECT id, id % 2 AS kind, '{word}' AS word FROM range({first}, {first + 4}) r(id)) s
                   ON t.id = s.id WHEN MATCHED AND s.id = {first} THEN DELETE
                   WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""

    lake.sql(f"""CREATE TABLE shop.t PARTITIONED BY (kind)
                 TBLPROPERTIES ('format-version' = '{version}', 'write.merge.mode' = '{mode}')
                 AS SELECT id, id % 2 AS kind, 'first' AS word FROM range(4) r(id);
                 GRANT SELECT ON TABLE shop.t TO USER ana; GRANT MODIFY ON TABLE shop.t TO USER ana""")
    spark.sql(merge(2, "spark"))
    lake.sql(merge(4, "lochan"))
    spark.sql("REFRESH TABLE shop.t")
    words = {0: "first", 1: "first", 3: "spark", 5: "lochan", 6: "lochan", 7: "lochan"}
    assert dict(spark.agrees("SELECT id, word FROM shop.t ORDER BY id")) == words


def test_a_table_is_altered_replaced_renamed_and_purged(lake, spark):
    spark.sql(
        "CREATE TABLE shop.t (id BIGINT) PARTITIONED BY (bucket(2, id))",
        "ALTER TABLE shop.t ADD COLUMN word STRING",
        "INSERT INTO shop.t VALUES (1, 'a'), (2, 'b')",
    )
    assert spark.agrees("SELECT * FROM shop.t ORDER BY id") == [[1, "a"], [2, "b"]]
    spark.sql("REPLACE TABLE shop.t AS SELECT 'new' AS word", "ALTER TABLE shop.t RENAME TO shop.u")
    assert spark.agrees("SELECT * FROM shop.u") == [["new"]]
    spark.sql("DROP TABLE shop.u PURGE")
    assert lake.sql("SHOW TABLES IN shop") == []


def test_each_reads_the_others_view(lake, spark):
    lake.sql("""CREATE TABLE shop.t AS FROM range(5) r(id); CREATE VIEW shop.ours AS SELECT id FROM shop.t WHERE id < 2;
                GRANT SELECT ON SCHEMA shop TO USER ana""")
    spark.sql("CREATE VIEW shop.theirs AS SELECT id FROM shop.t WHERE id > 2")
    assert spark.agrees("SELECT * FROM shop.ours ORDER BY id") == [[0], [1]]
    assert spark.agrees("SELECT * FROM shop.theirs ORDER BY id") == [[3], [4]]


def test_a_masked_table_is_refused_and_one_with_no_grant_is_absent(lake, spark):
    lake.sql("""CREATE TABLE shop.staff AS SELECT '111' AS tax_id; CREATE TABLE shop.hidden (id INT);
                CREATE FUNCTION hide(v STRING) RETURN '***'; ALTER TABLE shop.staff ALTER COLUMN tax_id SET MASK hide;
                GRANT SELECT ON TABLE shop.staff TO USER ana""")
    assert "has a mask or a row filter" in spark.fails("SELECT * FROM shop.staff")
    assert "TABLE_OR_VIEW_NOT_FOUND" in spark.fails("SELECT * FROM shop.hidden")


def test_the_store_refuses_the_files_of_one_who_may_only_read(lake, spark):
    lake.sql("CREATE TABLE shop.t AS SELECT 1 AS id; GRANT SELECT ON TABLE shop.t TO USER ana")
    assert "Access Denied" in spark.fails("INSERT INTO shop.t VALUES (2)")
    assert spark.agrees("SELECT * FROM shop.t") == [[1]]


def test_nothing_is_read_without_vended_credentials(spark_cluster, lake, settings):
    lake.sql("CREATE TABLE shop.t AS SELECT 1 AS id; GRANT SELECT ON TABLE shop.t TO USER ana")
    del settings["spark.sql.catalog.lochan.header.X-Iceberg-Access-Delegation"]
    with spark_cluster.session(lake, settings) as spark:
        assert "Unable to load credentials" in spark.fails("SELECT * FROM lochan.shop.t")
