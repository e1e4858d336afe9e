"""The index behind SEARCH and the system tables, what each user finds, and the tags that ANALYZE suggests."""

import shutil
import sqlite3

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

from conftest import FORMATS
from serving import Server
from table_folders import backdate

TABLES = "".join(f"CREATE TABLE {name} USING {name} AS SELECT 1 AS id;" for name in FORMATS)


def found(lake, words, *flags):
    return [row["name"] for row in lake.records(f"SEARCH '{words}'", *flags)]


def index(lake):
    """A folder that has only just changed is not trusted."""
    backdate(lake.path.rglob("*/"), 1)
    lake.sql("FROM system.tables")


def indexed(lake):
    with sqlite3.connect(lake.path / "catalog.db") as catalog:
        rows = catalog.execute("SELECT card_key FROM lochan_cards WHERE drawer = 'local/index'")
        return sorted(key for [key] in rows)


def test_a_search_opens_no_table_that_has_not_changed(lake):
    lake.sql(TABLES)
    index(lake)
    for file in lake.path.glob("default/**/*"):
        if file.is_file():
            file.write_text("spoilt")
    assert len(found(lake, "id")) == len(FORMATS)
    assert lake.value("SELECT sum(row_count) FROM system.tables") == len(FORMATS)


def test_a_query_opens_only_the_tables_that_it_may_want(lake):
    lake.sql(TABLES + "CREATE SCHEMA s; CREATE TABLE s.A (n INT); CREATE TABLE s.b (n INT); CREATE TABLE s.c (n INT)")
    backdate(lake.path.rglob("*/"), 1)
    assert len(lake.sql("SELECT name, type FROM system.tables")) == 6
    assert indexed(lake) == []
    assert lake.sql("SELECT name, row_count FROM system.tables WHERE name = 'default.delta'") == [["default.delta", 1]]
    assert lake.sql("SELECT name FROM system.columns WHERE name = 'default.hudi.id'") == [["default.hudi.id"]]
    columns = "SELECT table_name FROM information_schema.columns WHERE "
    assert lake.sql(columns + "table_schema = 's' AND table_name IN ('A', 'b', NULL)") == [["A"], ["b"]]
    assert indexed(lake) == ["default.delta", "default.hudi", "s.A", "s.b"]
    for condition in ("table_name = 'a' COLLATE NOCASE", "table_name COLLATE NOCASE IN ('a', 'x')", "table_name < 'b'"):
        assert lake.sql(columns + condition) == [["A"]]
    assert len(lake.sql(columns + "table_name = 'b' OR table_schema = 'default'")) == 4
    both = "WITH t AS (FROM system.tables) SELECT x.owner FROM t x, t y WHERE x.name = 's.b' AND y.name = 's.c'"
    assert len(lake.sql(both)) == 1


def test_words_are_found_in_camel_case(lake):
    lake.sql(
        "CREATE TABLE webOrders (n INT, customerId INT, shipTo STRUCT<zipNo: INT>); CREATE TABLE other (valid INT)"
    )
    for words in ("customer id", "customer_id", "customerId", "id", "web orders", "zip no"):
        assert found(lake, words) == ["default.webOrders"], words
    assert lake.value("SELECT matched FROM (SEARCH 'customer id')") == "column customerId"


def test_the_index_follows_our_own_changes(lake):
    lake.sql(TABLES)
    index(lake)
    lake.sql("".join(f"COMMENT ON TABLE {name} IS 'zebra'; INSERT INTO {name} VALUES (2);" for name in FORMATS))
    assert len(found(lake, "zebra")) == len(FORMATS)
    assert lake.sql("SELECT DISTINCT row_count FROM system.tables") == [[2]]
    index(lake)
    lake.sql("DROP TABLE hudi; ALTER TABLE delta RENAME TO hudi; DROP TABLE iceberg; CREATE VIEW iceberg AS SELECT 1 a")
    assert lake.sql("SELECT name, type FROM (SEARCH 'zebra')") == [["default.hudi", "delta"]]
    assert indexed(lake) == ["default.hudi", "default.iceberg"]


def test_the_index_follows_other_engines(lake):
    lake.sql(TABLES)
    index(lake)
    catalog = SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db", warehouse=str(lake.path))
    catalog.create_table("default.theirs", pa.schema([("zebra", pa.int64())]))
    write_deltalake(lake.path / "default/delta", pa.table({"id": pa.array([2], pa.int32())}), mode="append")
    DeltaTable(lake.path / "default/delta").alter.set_table_description("zebra")
    lake.sql("COMMENT ON TABLE hudi.`lake/default/hudi` IS 'zebra'", "--lake", "another")
    server = Server(lake)
    with server.pyiceberg().load_table("default.iceberg").update_schema() as update:
        update.union_by_name(pa.schema([("zebra", pa.string())]))
    server.stop()
    assert sorted(found(lake, "zebra")) == [f"default.{name}" for name in ("delta", "hudi", "iceberg", "theirs")]
    assert lake.value("SELECT row_count FROM system.tables WHERE table_name = 'delta'") == 2


def test_a_read_only_lake_a_copy_and_a_backup(lake):
    assert found(lake, "id") == []
    assert not lake.path.exists()
    lake.sql(TABLES + "ALTER TABLE delta ALTER id SET TAGS (zebra)")
    before = (lake.path / "catalog.db").read_bytes()
    assert found(lake, "zebra", "--read-only") == ["default.delta"]
    assert (lake.path / "catalog.db").read_bytes() == before
    index(lake)
    copy = shutil.copytree(lake.path, lake.folder / "copy")
    locations = lake.sql("SELECT location FROM system.tables", "--lake", copy)
    assert locations == [[f"{copy}/default/{name}"] for name in sorted(FORMATS)]
    lake.run("backup", "saved")
    lake.run("--lake", "restored", "restore", "saved")
    assert found(lake, "zebra", "--lake", "restored") == ["default.delta"]


def test_a_broken_table_is_listed_and_breaks_nothing(lake):
    lake.sql(TABLES + "CREATE TABLE sound (id INT); CREATE USER ana; GRANT SELECT ON TABLE sound TO ana")
    for name in FORMATS:
        shutil.rmtree(lake.path / "default" / name)
    assert found(lake, "id") == found(lake, "default", "--as", "ana")[1:] == ["default.sound"]
    assert found(lake, "hudi") == ["default.hudi"]
    assert lake.sql("SELECT table_name FROM system.tables WHERE error NOTNULL") == [[name] for name in sorted(FORMATS)]


def test_more_tables_than_a_page_of_the_index(lake):
    lake.sql("CREATE VIEW v AS SELECT 1 AS id")
    with sqlite3.connect(lake.path / "catalog.db") as catalog:
        copy = """INSERT INTO iceberg_tables SELECT catalog_name, table_namespace, ?, metadata_location, NULL, 'VIEW'
                  FROM iceberg_tables WHERE table_name = 'v'"""
        catalog.executemany(copy, [[f"v{number}"] for number in range(1, 1000)])
    assert len(found(lake, "id")) == 1000
    shutil.rmtree(lake.path / "default")
    assert len(set(found(lake, "id"))) == 1000
    assert lake.sql("SELECT name FROM (SEARCH 'v99' LIMIT 2)") == [["default.v99"], ["default.v990"]]


def test_a_damaged_card_is_made_again(lake):
    lake.sql(TABLES)
    index(lake)
    with sqlite3.connect(lake.path / "catalog.db") as catalog:
        catalog.execute("UPDATE lochan_cards SET body = substr(body, 1, 25)")
    assert len(found(lake, "id")) == len(FORMATS)


def test_each_user_finds_what_they_were_granted(lake, using):
    lake.sql(f"""
        CREATE USER una; CREATE USER col; CREATE USER rex; CREATE USER ana;
        CREATE SCHEMA hr COMMENT 'people'; ALTER SCHEMA hr SET TAGS (people);
        CREATE TABLE hr.t (id INT, salary INT COMMENT 'gross') {using} COMMENT 'people'; INSERT INTO hr.t VALUES (1, 2);
        ALTER TABLE hr.t ALTER salary SET TAGS (secret); ALTER TABLE hr.t OWNER TO ana;
        CREATE FUNCTION none(id INT) RETURN current_user() <> 'rex'; ALTER TABLE hr.t SET ROW FILTER none ON (id);
        GRANT SELECT (id) ON TABLE hr.t TO col; GRANT SELECT ON SCHEMA hr TO rex;
        CREATE VIEW everything AS FROM system.columns WHERE schema_name = 'hr';
        GRANT SELECT ON VIEW everything TO public""")
    index(lake)
    query = """SELECT (SELECT count(*) FROM (SEARCH 'people')),
        (SELECT count(*) FROM (FROM (SEARCH 'salary') UNION ALL FROM (SEARCH 'gross')
                               UNION ALL FROM (SEARCH 'secret'))),
        (SELECT count(*) FROM information_schema.schemata), (SELECT count(*) FROM everything),
        (SELECT count(*) FROM system.tags), (SELECT sum(row_count) FROM system.tables)"""
    assert {user: lake.sql(query, "--as", user)[0] for user in ("una", "col", "rex", "ana")} == {
        "una": [0, 0, 1, 0, 0, None],
        "col": [2, 0, 2, 1, 1, None],
        "rex": [2, 3, 2, 2, 2, None],
        "ana": [2, 3, 2, 2, 2, 1],
    }
    assert lake.sql("SHOW TAGS ON TABLE hr.t", "--as", "col") == []
    assert lake.value("SELECT owner FROM (SEARCH 'id')", "--as", "col") == "ana"


def test_the_words_may_be_a_parameter(lake):
    script = "CREATE TABLE t (id INT) COMMENT 'it''s'; SEARCH :q; FROM (SEARCH :q LIMIT 1); SELECT search :id FROM t"
    assert [row[0] for row in lake.sql(script, "--param", "q=IT'S")] == ["default.t"] * 2


def test_tags_go_with_what_cannot_come_back(lake):
    lake.sql("""CREATE TABLE a (id INT); CREATE TABLE b (id INT); CREATE VIEW v AS FROM a;
                ALTER TABLE a SET TAGS (kept); ALTER TABLE b SET TAGS (gone); ALTER VIEW v SET TAGS (gone);
                DROP VIEW v; DROP TABLE a; DROP TABLE b PURGE; CALL system.register_table('again', 'lake/default/a')""")
    assert lake.sql("SHOW TAGS ON again") == [[None, "kept", ""]]
    with sqlite3.connect(lake.path / "catalog.db") as catalog:
        assert catalog.execute("SELECT count(*) FROM lochan_cards WHERE drawer = 'tags'").fetchall() == [(1,)]


def test_limits(lake):
    lake.sql("CREATE TABLE t (id INT)")
    assert "50 tags" in lake.fails(f"ALTER TABLE t SET TAGS ({', '.join(f't{i}' for i in range(51))})")
    assert "1000" in lake.fails(f"ALTER TABLE t SET TAGS (a = '{'x' * 1001}')")
    assert "32 words" in lake.fails(f"SEARCH '{'a ' * 33}'")
    assert "read-only" in lake.fails("ALTER TABLE t SET TAGS (a)", "--read-only")
    assert lake.sql("SHOW TAGS ON t") == []


# Made up, or the specimens that are in common use.
PERSONAL = {
    "a": ("email", ["ana@example.com", "Bo.O'Neil+x@mail.example.org", "n/a"]),
    "b": ("iban", ["GB82 WEST 1234 5698 7654 32", "DE89370400440532013000"]),
    "c": ("card_number", ["4111 1111 1111 1111", "378282246310005"]),
    "d": ("phone", ["+44 20 7946 0958", "(202) 555-0143"]),
    "e": ("national_id", ["078-05-1120"]),
    "f": ("national_id", ["12345678Z", "X1234567L", "AB 12 34 56 C", "44051401359", "811228-9874"]),
    "mobile": ("phone", ["612 345 678"]),
    "nir": ("national_id", ["2 55 08 14 168 025 38"]),
    "codice_fiscale": ("national_id", ["RSSMRA85T10A562S"]),
    "bsn": ("national_id", ["111222333"]),
    "sin": ("national_id", ["046 454 286"]),
    "cpf": ("national_id", ["529.982.247-25"]),
    "aadhaar": ("national_id", ["9999 4105 7058"]),
    "resident_id": ("national_id", ["11010519491231002X"]),
}
HARMLESS = {
    "iban": "'DE' || (10 + i % 90) || '370400440532013000'",
    "card": "4111111111110000 + i",
    "cpf2": "'529.982.247-' || (26 + i % 70)",
    "number": "100000000 + i",
    "phone_id": "5550000 + i",
    "epoch_ms": "1700000000000 + i * 977",
    "stamp": "strftime(TIMESTAMP '2026-01-01' + i * INTERVAL 7 MINUTE, '%y%m%d%H%M')",
    "day": "(DATE '2026-01-01' + i::INT)::STRING",
    "change": "'+' || (1234567.5 + i * 1000)",
    "address": "'192.168.' || i % 256 || '.' || i % 200",
    "icon": "'icon' || i || '@2x.png'",
    "digest": "md5(i::STRING)",
    "note": "CASE WHEN i = 7 THEN 'a@example.com' ELSE 'note ' || i END",
}


def suggested(lake, statement):
    lines = lake.run("sql", "--format", "csv", stdin=statement).stderr.splitlines()
    return [line.split(",") for line in lines if "SET TAGS" in line]


def test_analyze_suggests_tags(lake, using):
    statement = "ANALYZE TABLE t"
    values = {
        name: ", ".join("'" + text.replace("'", "''") + "'" for text in texts) for name, (_, texts) in PERSONAL.items()
    }
    columns = [f"[{texts}][i + 1] AS {name}" for name, texts in values.items()]
    columns += [f"{value} AS {name}" for name, value in HARMLESS.items()]
    columns += ["{'mails': ['u' || i || '@example.com']} AS contact", "4111111111111111 AS card_no"]
    lake.sql(f"CREATE TABLE t {using} AS SELECT {', '.join(columns)} FROM range(3000) r(i)")
    rows = suggested(lake, statement)
    expected = {name: kind for name, (kind, _) in PERSONAL.items()} | {"contact": "email", "card_no": "card_number"}
    assert {name: kind for name, kind, *_ in rows} == expected
    assert [row[0] for row in suggested(lake, f"{statement} COMPUTE STATISTICS FOR COLUMNS b, day")] == ["b"]
    assert suggested(lake, ";".join([*(row[-1] for row in rows), statement])) == []
    assert found(lake, "pii iban") == ["default.t"]
