"""A Hive Metastore 3.1, attached as `prod`, beside Spark and PyIceberg.

In Spark, `prod` is Iceberg's HiveCatalog, and names with no catalog are Hive's own tables.
"""

import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Client
from pathlib import Path

import pyarrow as pa
import pytest
from hive_metastore import ttypes
from pyiceberg.catalog.hive import HiveCatalog

from interop.spark.conftest import Spark

from .engines import started
from .jvm import java_command, setting
from .namespace import enclosed

pytestmark = pytest.mark.full

HERE = Path(__file__).parent
PORT = 9083


@pytest.fixture(scope="module")
def uri(tmp_path_factory):
    with (
        enclosed(java_command("hive", "Metastore.java", PORT), PORT) as (command, port),
        started(command, tmp_path_factory.mktemp("metastore")),
    ):
        yield f"thrift://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def spark_socket(uri):
    with tempfile.TemporaryDirectory() as folder:
        command = [setting("SPARK_PYTHON"), HERE / "hive/spark_server.py", f"{folder}/socket", uri]
        with started(command, Path(folder), PYTHONPATH=str(HERE.parent / "spark")):
            yield f"{folder}/socket"


@pytest.fixture
def spark(spark_socket, lake):
    with Client(spark_socket, "AF_UNIX") as connection:
        yield Spark(connection, lake)


@pytest.fixture
def pyiceberg(uri):
    return HiveCatalog("peer", uri=uri)


@pytest.fixture
def thrift(pyiceberg):
    """The metastore's own calls."""
    with pyiceberg._client as client:
        yield client


@pytest.fixture(autouse=True)
def shop(lake, uri):
    lake.sql(f"ATTACH '{uri}' AS prod (TYPE HIVE); CREATE SCHEMA prod.shop LOCATION '{lake.folder}/shop'")
    yield
    with HiveCatalog("peer", uri=uri)._client as client:
        locks = client.show_locks(ttypes.ShowLocksRequest()).locks
        if "shop" in client.get_all_databases():
            client.drop_database("shop", deleteData=False, cascade=True)
    assert not locks


def ids(table):
    return sorted(table.scan().to_arrow()["id"].to_pylist())


def test_spark_changes_an_iceberg_table_of_lochans(lake, spark):
    lake.sql("""CREATE TABLE prod.shop.t (id BIGINT COMMENT 'key', word STRING, price DECIMAL(9,2), seen TIMESTAMP,
                                          tags MAP<STRING, ARRAY<INT>>, s STRUCT<a: DATE>) PARTITIONED BY (word);
                INSERT INTO prod.shop.t VALUES (1, 'a', 1.5, '2026-01-02 03:04:05', map('k', [1]), {'a': '2026-01-02'});
                INSERT INTO prod.shop.t (id, word) VALUES (2, 'b'), (3, 'b')""")
    assert len(spark.agrees("SELECT * FROM prod.shop.t ORDER BY id")) == 3
    spark.sql("DELETE FROM prod.shop.t WHERE id = 2", "ALTER TABLE prod.shop.t ADD COLUMN more INT")
    lake.sql("UPDATE prod.shop.t SET more = id * 10")
    assert spark.agrees("SELECT id, more FROM prod.shop.t ORDER BY id") == [[1, 10], [3, 30]]


def test_lochan_changes_an_iceberg_table_of_sparks(lake, spark, thrift):
    spark.sql("CREATE TABLE prod.shop.t USING iceberg AS SELECT id, 'old' AS word FROM range(3)")
    lake.sql("""DELETE FROM prod.shop.t WHERE id = 0; ALTER TABLE prod.shop.t DROP COLUMN word;
                ALTER TABLE prod.shop.t ADD COLUMN n INT; INSERT INTO prod.shop.t VALUES (3, 30)""")
    columns = thrift.get_table("shop", "t").sd.cols
    assert [(column.name, column.type) for column in columns] == [("id", "bigint"), ("n", "int")]
    spark.sql("INSERT INTO prod.shop.t VALUES (4, 40)")
    assert spark.agrees("SELECT * FROM prod.shop.t ORDER BY id") == [[1, None], [2, None], [3, 30], [4, 40]]


def test_pyiceberg_and_lochan_write_each_others_tables(lake, pyiceberg):
    pyiceberg.create_table("shop.theirs", pa.schema([("id", pa.int64())])).append(pa.table({"id": [1]}))
    lake.sql("INSERT INTO prod.shop.theirs VALUES (2); CREATE TABLE prod.shop.ours AS FROM prod.shop.theirs")
    pyiceberg.load_table("shop.ours").append(pa.table({"id": [3]}))
    assert ids(pyiceberg.load_table("shop.theirs")) == [1, 2]
    assert lake.sql("FROM prod.shop.ours ORDER BY id") == [[1], [2], [3]]


def test_renaming_and_dropping_leave_the_files_where_they_are(lake, pyiceberg):
    lake.sql("CREATE TABLE prod.shop.t AS SELECT 1 AS id; ALTER TABLE prod.shop.t RENAME TO prod.shop.u")
    assert lake.sql("SHOW TABLES IN prod.shop") == [["prod.shop", "u", "iceberg"]]
    table = pyiceberg.load_table("shop.u")
    assert "not empty" in lake.fails("DROP SCHEMA prod.shop")
    lake.sql("DROP TABLE prod.shop.u; DROP SCHEMA prod.shop")
    assert pyiceberg.list_namespaces() == [("default",)]
    assert ids(table) == [1]


def test_writers_at_once_lose_nothing(lake, spark):
    spark.sql("CREATE TABLE prod.shop.t (id BIGINT) USING iceberg TBLPROPERTIES ('commit.retry.num-retries' = 100)")
    spark.sql("INSERT INTO prod.shop.t VALUES (0)")

    def insert(engine, first):
        for number in range(first, first + 10):
            engine.sql(f"INSERT INTO prod.shop.t VALUES ({number})")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(insert, [spark, lake, lake, lake], [1, 11, 21, 31]))
    assert spark.agrees("SELECT id FROM prod.shop.t ORDER BY id") == [[number] for number in range(41)]


def test_a_commit_waits_for_the_lock(lake, pyiceberg, thrift):
    lake.sql("CREATE TABLE prod.shop.t (id BIGINT)")
    wanted = ttypes.LockComponent(ttypes.LockType.EXCLUSIVE, ttypes.LockLevel.TABLE, "shop", "t")
    held = thrift.lock(ttypes.LockRequest([wanted], user="rival", hostname="localhost"))
    writer = lake.start("sql", "-c", "INSERT INTO prod.shop.t VALUES (1)", stdout=subprocess.DEVNULL)
    while len(thrift.show_locks(ttypes.ShowLocksRequest()).locks) < 2:
        assert writer.poll() is None
        time.sleep(0.1)
    time.sleep(1)
    assert lake.sql("FROM prod.shop.t") == []
    thrift.unlock(ttypes.UnlockRequest(held.lockid))
    assert writer.wait(60) == 0
    assert ids(pyiceberg.load_table("shop.t")) == [1]


@pytest.mark.parametrize("kind", ["PARQUET", "ORC", "AVRO", "TEXTFILE"])
def test_a_hive_table_is_read_from_each_partitions_own_location(lake, spark, kind):
    spark.sql(
        f"CREATE TABLE shop.t (id INT, word STRING) PARTITIONED BY (day DATE) STORED AS {kind}",
        f"ALTER TABLE shop.t ADD PARTITION (day = '2026-01-02') LOCATION '{lake.folder}/archive'",
        "INSERT INTO shop.t PARTITION (day = '2026-01-01') VALUES (1, 'a,b')",
        "INSERT INTO shop.t PARTITION (day = '2026-01-02') VALUES (2, NULL)",
    )
    assert list((lake.folder / "archive").glob("part-*"))
    assert lake.sql("FROM prod.shop.t ORDER BY id") == [[1, "a,b", "2026-01-01"], [2, None, "2026-01-02"]]


@pytest.mark.parametrize("kind", ["STORED AS PARQUET", "STORED AS ORC", "STORED AS AVRO", "USING parquet"])
def test_the_types_of_a_hive_table_are_read(lake, spark, kind):
    spark.sql(f"""CREATE TABLE shop.t {kind} AS
                  SELECT 1.50 AS price, TIMESTAMP '2026-01-02 03:04:05.678' AS seen, DATE '2026-01-02' AS day,
                         X'00ff' AS bytes, map('k', array(1, 2)) AS tags, named_struct('a', true) AS s""")
    assert lake.sql("FROM prod.shop.t") == spark.sql("SELECT * FROM shop.t")


@pytest.mark.parametrize("kind", ["STORED AS PARQUET", "STORED AS ORC", "USING parquet"])
def test_narrow_types_and_names_in_mixed_case_are_read(lake, spark, kind):
    spark.sql(
        f"CREATE TABLE shop.t (Tiny TINYINT, small SMALLINT, code VARCHAR(3), s STRUCT<Inner: SMALLINT>) {kind}",
        "INSERT INTO shop.t VALUES (1, 2, 'abc', named_struct('Inner', 3))",
    )
    assert lake.sql("SELECT tiny, small, code, s.inner FROM prod.shop.t") == [[1, 2, "abc", 3]]


@pytest.mark.parametrize("kind", ["STORED AS PARQUET", "STORED AS ORC", "STORED AS TEXTFILE"])
def test_a_column_added_later_is_null_in_older_files(lake, spark, kind):
    spark.sql(
        f"CREATE TABLE shop.t (id INT) {kind}",
        "INSERT INTO shop.t VALUES (1)",
        "ALTER TABLE shop.t ADD COLUMN word STRING",
        "INSERT INTO shop.t VALUES (2, 'two')",
    )
    assert lake.sql("FROM prod.shop.t ORDER BY id") == [[1, None], [2, "two"]]


def test_empty_text_is_not_null(lake, spark):
    spark.sql(
        r"CREATE TABLE shop.t (id INT, word STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'",
        "INSERT INTO shop.t VALUES (1, ''), (2, NULL), (NULL, 'a,b')",
    )
    assert lake.sql("FROM prod.shop.t ORDER BY id NULLS LAST") == [[1, ""], [2, None], [None, "a,b"]]


def test_insert_adds_partitions_that_hive_reads(lake, spark):
    spark.sql(
        "CREATE TABLE shop.t (id INT, tags ARRAY<STRING>) PARTITIONED BY (day DATE, place STRING) STORED AS PARQUET",
        f"ALTER TABLE shop.t ADD PARTITION (day = '2026-01-01', place = 'a') LOCATION '{lake.folder}/archive'",
        "INSERT INTO shop.t PARTITION (day = '2026-01-01', place = 'a') VALUES (1, array('x'))",
    )
    lake.sql("""INSERT INTO prod.shop.t
                VALUES (2, ['y', 'z'], '2026-01-01', 'a'),
                       (3, NULL, '2026-01-02', 'b/é d%'), (4, [], '2026-01-02', 'a')""")
    assert spark.sql("SHOW PARTITIONS shop.t") == [
        ["day=2026-01-01/place=a"],
        ["day=2026-01-02/place=a"],
        ["day=2026-01-02/place=b%2Fé d%25"],
    ]
    rows = [
        [1, ["x"], "2026-01-01", "a"],
        [2, ["y", "z"], "2026-01-01", "a"],
        [3, None, "2026-01-02", "b/é d%"],
        [4, [], "2026-01-02", "a"],
    ]
    assert spark.sql("SELECT * FROM shop.t ORDER BY id") == rows
    assert lake.sql("FROM prod.shop.t ORDER BY id") == rows


def test_insert_adds_a_partition_for_null(lake, spark):
    spark.sql("CREATE TABLE shop.t (id INT, day DATE) USING parquet PARTITIONED BY (day)")
    lake.sql("INSERT INTO prod.shop.t VALUES (1, NULL)")
    assert spark.sql("SHOW PARTITIONS shop.t") == [["day=__HIVE_DEFAULT_PARTITION__"]]
    assert spark.sql("SELECT * FROM shop.t") == lake.sql("FROM prod.shop.t") == [[1, None]]


def test_insert_withdraws_the_counts_that_hive_would_answer_from(lake, spark, thrift):
    spark.sql("CREATE TABLE shop.t (id INT) STORED AS PARQUET")
    table = thrift.get_table("shop", "t")
    table.parameters |= {"numRows": "0", "COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}'}
    as_given = ttypes.EnvironmentContext({"DO_NOT_UPDATE_STATS": "true"})
    thrift.alter_table_with_environment_context("shop", "t", table, as_given)
    assert "COLUMN_STATS_ACCURATE" in thrift.get_table("shop", "t").parameters
    lake.sql("INSERT INTO prod.shop.t VALUES (1)")
    assert "COLUMN_STATS_ACCURATE" not in thrift.get_table("shop", "t").parameters
    assert spark.sql("SELECT * FROM shop.t") == [[1]]


@pytest.mark.parametrize("kind", ["default", "insert_only"])
def test_an_acid_table_is_refused(lake, spark, kind):
    spark.sql(f"""CREATE TABLE shop.t (id INT) STORED AS ORC
                  TBLPROPERTIES ('transactional' = 'true', 'transactional_properties' = '{kind}')""")
    assert lake.sql("SHOW TABLES IN prod.shop") == [["prod.shop", "t", "orc"]]
    assert "Hive ACID" in lake.fails("FROM prod.shop.t")
    assert "Hive ACID" in lake.fails("INSERT INTO prod.shop.t VALUES (1)")


@pytest.mark.parametrize("kind", ["STORED AS PARQUET", "USING parquet"])
def test_a_bucketed_table_is_read_but_not_written(lake, spark, kind):
    spark.sql(f"CREATE TABLE shop.t (id INT) {kind} CLUSTERED BY (id) INTO 2 BUCKETS")
    spark.sql("INSERT INTO shop.t VALUES (1), (2)")
    assert "bucketed Hive table" in lake.fails("INSERT INTO prod.shop.t VALUES (3)")
    assert lake.sql("FROM prod.shop.t ORDER BY id") == [[1], [2]]
