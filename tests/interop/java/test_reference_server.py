"""Lochan as a client of Iceberg's reference REST server. PyIceberg is the other client."""

import subprocess
import uuid

import pyarrow as pa
import pytest
from pyiceberg.catalog.rest import RestCatalog

from .jvm import TIMEOUT_S, java_command, piped


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    with piped(java_command("iceberg", "Reference.java", folder), folder) as (_, read_line):
        yield read_line()


class Shop:
    """A new schema of the server's. `sql` runs in it, and the rest is what PyIceberg sees there."""

    def __init__(self, lake, url):
        self.lake, self.peer, self.name = lake, RestCatalog("peer", uri=url), f"shop_{uuid.uuid4().hex}"
        self.use = f"USE prod.{self.name};"
        lake.sql(f"ATTACH '{url}' AS prod (TYPE REST); CREATE SCHEMA prod.{self.name}")

    def sql(self, text):
        return self.lake.sql(self.use + text)

    def fails(self, text):
        return self.lake.fails(self.use + text)

    def names(self):
        return sorted(name for _, name in self.peer.list_tables(self.name))

    def table(self, name):
        return self.peer.load_table((self.name, name))

    def agreed(self, name):
        """A table's rows by id, which PyIceberg and Lochan must both give."""
        rows = [list(row.values()) for row in self.table(name).scan().to_arrow().sort_by("id").to_pylist()]
        assert self.sql(f"FROM {name} ORDER BY id") == rows
        return rows


@pytest.fixture
def shop(lake, url):
    return Shop(lake, url)


@pytest.mark.parametrize("version", [2, 3])
def test_a_table_is_made_and_its_rows_change(shop, version):
    shop.sql(f"CREATE TABLE t (id BIGINT NOT NULL, word STRING) TBLPROPERTIES ('format-version' = '{version}')")
    assert shop.agreed("t") == []
    shop.sql("""INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'); DELETE FROM t WHERE id = 1;
                UPDATE t SET word = 'B' WHERE id = 2;
                MERGE INTO t USING (VALUES (3, 'C'), (4, 'D')) s(id, word) ON t.id = s.id
                WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
    assert shop.agreed("t") == [[2, "B"], [3, "C"], [4, "D"]]
    assert shop.table("t").format_version == version


def test_a_partitioned_table_is_made_from_a_query_and_replaced(shop):
    shop.sql("""CREATE TABLE t PARTITIONED BY (kind, bucket(4, id))
                AS SELECT {'n': id} AS nested, id, id % 2 AS kind FROM range(20) r(id)""")
    table = shop.table("t")
    assert [str(field.transform) for field in table.spec().fields] == ["identity", "bucket[4]"]
    assert table.scan("id = 7").to_arrow().to_pylist() == [{"nested": {"n": 7}, "id": 7, "kind": 1}]
    assert len(shop.agreed("t")) == 20
    shop.sql("CREATE OR REPLACE TABLE t AS SELECT 1 AS id, 'new' AS word")
    assert shop.agreed("t") == [[1, "new"]]
    assert shop.table("t").spec().is_unpartitioned()


def test_a_query_that_fails_makes_no_table(shop):
    assert "no good" in shop.fails(
        "CREATE TABLE t AS SELECT if(id < 5, id, error('no good')) AS id FROM range(9) r(id)"
    )
    assert shop.names() == []


def test_another_clients_table_is_written_and_joined_with_one_of_the_lake(lake, shop):
    rows = pa.table({"id": [1, 2]})
    shop.peer.create_table((shop.name, "t"), rows.schema).append(rows)
    shop.sql("INSERT INTO t VALUES (3)")
    shop.table("t").delete("id = 1")
    assert shop.agreed("t") == [[2], [3]]
    lake.sql("CREATE TABLE words USING DELTA AS FROM (VALUES (1, 'one'), (3, 'three')) v(id, word)")
    assert lake.sql(f"FROM prod.{shop.name}.t JOIN words USING (id)") == [[3, "three"]]


def test_columns_partitions_order_and_properties_are_altered(shop):
    shop.sql("""CREATE TABLE t AS SELECT 1 AS id, 'a' AS word, 0 AS spare;
                ALTER TABLE t ADD COLUMN size INT; ALTER TABLE t RENAME COLUMN word TO name;
                ALTER TABLE t DROP COLUMN spare; ALTER TABLE t ALTER COLUMN id TYPE BIGINT;
                ALTER TABLE t ADD PARTITION FIELD name; ALTER TABLE t WRITE ORDERED BY id;
                ALTER TABLE t SET TBLPROPERTIES ('kept' = 'yes', 'gone' = 'soon');
                ALTER TABLE t UNSET TBLPROPERTIES ('gone'); INSERT INTO t VALUES (5000000000, 'b', 2)""")
    assert shop.agreed("t") == [[1, "a", None], [5000000000, "b", 2]]
    table = shop.table("t")
    assert table.schema().column_names == ["id", "name", "size"]
    assert [field.name for field in table.spec().fields] == ["name"]
    assert [field.source_id for field in table.sort_order().fields] == [1]
    assert (table.properties["kept"], table.properties.get("gone")) == ("yes", None)


def test_a_tag_keeps_its_version_through_upkeep(shop):
    shop.sql("""CREATE TABLE t AS SELECT 1 AS id; ALTER TABLE t CREATE TAG first; ALTER TABLE t CREATE TAG spare;
                INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); ALTER TABLE t DROP TAG spare; OPTIMIZE t""")
    shop.sql(f"CALL system.expire_snapshots('prod.{shop.name}.t', now())")
    table = shop.table("t")
    assert (set(table.refs()), len(table.snapshots())) == ({"main", "first"}, 2)
    assert table.scan(snapshot_id=table.refs()["first"].snapshot_id).to_arrow().to_pylist() == [{"id": 1}]
    assert shop.sql("FROM t VERSION AS OF 'first'") == [[1]]
    assert shop.agreed("t") == [[1], [2], [3]]


def test_tables_are_renamed_and_dropped_and_then_their_schema(lake, shop):
    shop.sql("CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE other (id INT); ALTER TABLE t RENAME TO u")
    assert shop.names() == [name for _, name, _ in shop.sql("SHOW TABLES")] == ["other", "u"]
    assert shop.agreed("u") == [[1]]
    assert "does not exist" in shop.fails("FROM t")
    assert "already exists" in shop.fails("ALTER TABLE u RENAME TO other")
    assert "already exists" in shop.fails("CREATE TABLE u (id INT)")
    assert "not empty" in lake.fails(f"DROP SCHEMA prod.{shop.name}")
    shop.sql("DROP TABLE other; DROP TABLE u PURGE")
    assert shop.names() == []
    assert [f"prod.{shop.name}"] in lake.sql("SHOW SCHEMAS IN prod")
    lake.sql(f"DROP SCHEMA prod.{shop.name}")
    assert (shop.name,) not in shop.peer.list_namespaces()


@pytest.mark.parametrize(("ending", "left", "moved"), [("COMMIT", [[2]], [[1]]), ("ROLLBACK", [[1], [2]], [])])
def test_a_transaction_changes_both_tables_or_neither(shop, ending, left, moved):
    shop.sql("CREATE TABLE a AS FROM range(1, 3) r(id); CREATE TABLE b (id BIGINT)")
    shop.sql(f"BEGIN; INSERT INTO b FROM a WHERE id = 1; DELETE FROM a WHERE id = 1; {ending}")
    assert (shop.agreed("a"), shop.agreed("b")) == (left, moved)


def test_writers_at_once_lose_nothing(lake, shop):
    shop.sql("CREATE TABLE t (id BIGINT)")
    scripts = [shop.use + "".join(f"INSERT INTO t VALUES ({w * 5 + n});" for n in range(5)) for w in range(4)]
    writers = [lake.start("sql", "-c", script, stdout=subprocess.DEVNULL) for script in scripts]
    assert [writer.wait(TIMEOUT_S) for writer in writers] == [0] * 4
    assert shop.agreed("t") == [[n] for n in range(20)]
    assert len(shop.table("t").snapshots()) == 20
