"""Data contracts: each rule, versions, bad files, grants, races, and the standard's own schema.

tests/sql/contracts.test has the ways of writing.
"""

import json
import sqlite3
import subprocess
import time
from contextlib import closing
from importlib.resources import files

import jsonschema
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from deltalake import DeltaTable, write_deltalake
from pyiceberg.exceptions import BadRequestError
from pyiceberg.types import LongType, StringType

from commits.test_transactions import OPEN
from conftest import without_hudi
from program.test_shell import Shell
from serving import Server, set_property, token_of

SET = "ALTER TABLE t SET CONTRACT 'c.yaml'"


def contract(lake, *properties, name="c.yaml", table=None, **more):
    """Writes a contract for one table, whose object also has the keys of `table`."""
    schema = [{"name": "t", "properties": list(properties)} | (table or {})]
    document = {"apiVersion": "v3.2.0", "kind": "DataContract", "id": "c", "version": "1.0.0", "schema": schema}
    (lake.folder / name).write_text(yaml.safe_dump(document | more, sort_keys=False))


def options(**given):
    return {"logicalTypeOptions": given}


def quality(metric, **more):
    return {"quality": [{"metric": metric} | more]}


def key(name="id"):
    return {"name": name, "unique": True}


def refers(target):
    return {"name": "parent", "relationships": [{"to": target}]}


# A column's type, its property, a value that passes, one that does not, and words of the refusal.
RULES = [
    ("INT", {"required": True}, "1", "NULL", "required"),
    ("INT", options(exclusiveMinimum=0), "1", "0", "exclusiveMinimum 0"),
    ("INT", options(maximum=5, exclusiveMaximum=True), "4", "5", "exclusiveMaximum 5"),
    ("BIGINT", options(maximum=2**63 - 2), str(2**63 - 2), str(2**63 - 1), "maximum"),
    ("FLOAT", options(maximum=0.1), "0.1", "0.11", "maximum 0.1"),
    ("FLOAT", options(minimum="1e-2", maximum="1e300"), "0.01", "0.009", "minimum 1e-2"),
    ("DECIMAL(38,20)", options(format="u64", maximum=10**30), "999999999999999999", "-1e-20", "format u64"),
    ("DECIMAL(38,0)", options(minimum=0.5), "9" * 38, "0", "minimum 0.5"),
    ("DECIMAL(2,2)", options(exclusiveMaximum="-15e-3"), "-0.02", "-0.01", "exclusiveMaximum"),
    ("DECIMAL(38,20)", {"enum": [1.5, 10**30, "1e-30"]}, "1.5", "0", "one of"),
    ("INT", options(minimum="+.5e3"), "500", "499", "minimum +.5e3"),
    ("DOUBLE", options(maximum="+5."), "5", "5.1", "maximum +5."),
    ("DECIMAL(9,2)", options(multipleOf="+.25"), "0.75", "0.8", "multipleOf +.25"),
    ("INT", {"enum": ["+7"]}, "7", "-7", "one of"),
    ("STRING", options(maxLength="+1"), "'a'", "'ab'", "maxLength 1"),
    ("DOUBLE", options(minimum=-1), "-1", "'NaN'", "minimum -1"),
    ("DOUBLE", options(multipleOf=0.1), "0.3", "0.35", "multipleOf"),
    ("DECIMAL(9,2)", options(multipleOf=0.05), "-1.15", "1.16", "multipleOf 0.05"),
    ("INT", options(format="u8"), "255", "-1", "format u8"),
    ("INT", {"physicalType": "smallint"}, "32767", "32768", "format i16"),
    ("STRING", {"physicalType": "VARCHAR(2)"}, "'éé'", "'abc'", "maxLength 2"),
    ("STRING", {"physicalType": "VARCHAR(3 CHAR)"}, "'abc'", "'abcd'", "maxLength 3"),
    ("ARRAY<STRING>", {"physicalType": "ARRAY<VARCHAR(1)>"}, "['a']", "['ab']", "[]: maxLength 1"),
    (
        "STRUCT<`x, y`: ARRAY<BIGINT>, m: MAP<STRING, INT>>",
        {"physicalType": "struct<`x, y`:array<long> not null, M map<text,integer>>"},
        "{'x, y': [1], m: NULL}",
        "{'x, y': NULL, m: NULL}",
        "`x, y`: required",
    ),
    ("STRING", options(minLength=1), "NULL", "''", "minLength 1"),
    ("STRING", options(pattern="^[a-z']+$"), "'it''s'", "'A'", "pattern"),
    ("STRING", options(format="email"), "'a@example.com'", "'a@'", "format email"),
    ("STRING", options(format="ipv4"), "'10.0.0.255'", "'10.0.0.256'", "format ipv4"),
    ("STRING", options(format="ipv6"), "'fe80::1:2'", "'1::2::3'", "format ipv6"),
    ("STRING", {"enum": [{"value": "a"}, {"value": "'); --"}]}, "'''); --'", "'A'", "one of"),
    ("INT", quality("invalidValues", arguments={"validValues": [1, 2]}, mustBe=0), "2", "3", "one of"),
    ("STRING", {"quality": [{"rule": "validValues", "validValues": ["kg"]}]}, "'kg'", "'lb'", 'one of ["kg"]'),
    ("STRING", quality("missingValues", arguments={"missingValues": [None, "n/a"]}), "''", "'n/a'", "none of"),
    ("INT", quality("nullValues", mustBeLessThan=50, unit="percent"), "1", "NULL", "1 of 2 fail"),
    ("INT", quality("duplicateValues", mustBeLessThan=1), "1", "1", "unique"),
    ("DATE", options(minimum="2026-01-01"), "'2026-01-01'", "'2025-12-31'", "minimum 2026-01-01"),
    ("TIME", options(maximum="17:00:00"), "'17:00'", "'17:00:01'", "maximum"),
    ("TIMESTAMP_NTZ", options(minimum="2026-01-01"), "'2026-01-01'", "'2025-12-31 23:59:59'", "minimum"),
    (
        "TIMESTAMPTZ",
        options(minimum="2026-01-01 00:00:00", defaultTimezone="Asia/Tokyo"),
        "'2025-12-31 15:00:00+00'",
        "'2025-12-31 14:59:59+00'",
        "in Asia/Tokyo",
    ),
    ("ARRAY<INT>", options(minItems=1), "[NULL]", "[]", "minItems"),
    ("ARRAY<INT>", options(uniqueItems=True), "[1, 2]", "[1, 1]", "uniqueItems"),
    ("ARRAY<FLOAT>", {"logicalType": "vector"} | options(dimensions=2), "[1, 2]", "[1]", "dimensions"),
    ("STRUCT<a: INT>", options(required=["a"]), "NULL", "{a: NULL}", ".a: required"),
    ("STRUCT<a: INT, b: INT>", options(maxProperties=1), "{a: 1, b: NULL}", "{a: 1, b: 2}", "maxProperties"),
    ("STRUCT<a: INT>", {"properties": [key("A")]}, "{a: 1}", "{a: 1}", ".A: unique"),
    (
        "ARRAY<STRUCT<n: ARRAY<INT>>>",
        {"items": {"properties": [{"name": "n", "items": options(minimum=0)}]}},
        "[{n: [0]}, NULL, {n: NULL}]",
        "[{n: [0]}, {n: [1, -1]}]",
        "[].n[]: minimum 0",
    ),
    ("MAP<STRING, INT>", options(required=["a"]), "MAP {'a': 1}", "MAP {'b': 1}", ".a: required"),
    (
        "MAP<STRING, INT>",
        {"logicalType": "map", "map": {"key": options(maxLength=1), "value": options(minimum=0)}},
        "MAP {'a': 1}",
        "MAP {'a': -1}",
        "[value]: minimum",
    ),
]


def test_each_rule(lake):
    names = [f"c {i}" for i in range(len(RULES))]
    contract(lake, *({"name": name} | rule[1] for name, rule in zip(names, RULES, strict=True)))
    columns = ", ".join(f"`{name}` {rule[0]}" for name, rule in zip(names, RULES, strict=True))
    good = ", ".join(rule[2] for rule in RULES)
    lake.sql(f"SET TIME ZONE 'America/Lima'; CREATE TABLE t ({columns}); {SET}; INSERT INTO t VALUES ({good})")
    # A refusal tells of five rules at most, and this row repeats the two unique columns besides.
    for first in range(0, len(RULES), 3):
        broken = range(first, min(first + 3, len(RULES)))
        values = ", ".join(rule[3 if i in broken else 2] for i, rule in enumerate(RULES))
        lines = lake.fails(f"INSERT INTO t VALUES ({values})").splitlines()
        for i in broken:
            assert any(line.startswith(f"  `{names[i]}`") and RULES[i][4] in line for line in lines), RULES[i]
    assert lake.value("SELECT count(*) FROM t") == 1


def test_rules_of_the_whole_table(lake):
    parts = [{"name": name, "primaryKey": True} for name in "ab"]
    warns = {"name": "c"} | quality("nullValues", mustBe=0, severity="warning")
    contract(lake, *parts, warns, table=quality("rowCount", mustBeBetween=[0, 4]))
    done = lake.run("sql", stdin=f"CREATE TABLE t (a INT, b STRING, c INT); {SET}")
    assert "warns of rowCount must be strictly between 0 and 4, and is 0" in done.stderr
    assert "and is 0" in lake.fails("VALIDATE CONTRACT t")
    done = lake.run("sql", stdin=f"INSERT INTO t VALUES (1, 'x', 1); {SET}; INSERT INTO t VALUES (1, 'y', NULL)")
    assert "warns of c: required, in 1 row" in done.stderr
    assert "(a, b): unique" in lake.fails("INSERT INTO t VALUES (1, 'x', 1)")
    assert "and is 4" in lake.fails("INSERT INTO t VALUES (2, 'x', 1), (2, 'y', 1)")
    assert "and is 0" in lake.fails("DELETE FROM t")


def query(text):
    return {"quality": [{"type": "sql", "query": text, "mustBe": 0}]}


def test_a_rule_in_sql(lake):
    contract(lake, {"name": "last"} | query("SELECT count(*) FROM ${object} WHERE {property} < first; \n"))
    lake.sql(f"CREATE TABLE p (id INT); CREATE TABLE t AS SELECT 1 AS first, 2 AS last; {SET}")
    assert "must be exactly 0, and is 1" in lake.fails("UPDATE t SET first = 3")
    assert "cannot enforce" in lake.fails("ALTER TABLE t DROP COLUMN first")
    for text, words in [
        ("SELECT count(*) FROM t, p", "another name than {object}"),
        ("SELECT count(*) FROM read_text('c.yaml')", "depends on read_text()"),
        ("SELECT first, last FROM t", "one row of one column"),
        ("SELECT 0; DROP TABLE p", "cannot enforce"),
    ]:
        contract(lake, table=query(text), version="2.0.0")
        assert words in lake.fails(SET)


def test_what_is_not_enforced_is_named(lake):
    rules = [{"type": "text", "name": "few"}, {"type": "custom", "engine": "soda"}]
    rules += query("SELECT count(*) FROM {object} WHERE id > CURRENT_DATE::STRING")["quality"]
    column = {"name": "id", "requierd": True, "physicalType": "money", "quality": rules} | options(format="iban")
    levels = [{"property": "retention", "value": 3, "unit": "y"}]
    contract(lake, column, refers("other.yaml#/schema/a/properties/b"), slaProperties=levels)
    told = lake.run("sql", stdin=f"CREATE TABLE t (id STRING, parent INT); {SET}").stderr
    kept = " ".join(lake.value("SELECT unenforced_rules FROM (SHOW CONTRACT t)"))
    for name in ("requierd", "money", "text quality rule few", "custom", "iban", "retention", "other.yaml", "clock"):
        assert name in told
        assert name in kept


def test_a_contract_that_cannot_hold_is_refused(lake):
    lake.sql("CREATE TABLE t (id INT, parent STRING, list ARRAY<INT>); CREATE TABLE p (id INT)")
    for column, words in [
        ({"name": "list", "physicalType": "array<long>"}, "must be array<long>, and is ARRAY<INT>"),
        ({"name": "id", "logicalType": "text"}, "no logicalType text"),
        ({"name": "id", "required": "maybe"}, "required must be true or false"),
        ({"name": "id"} | options(minimum="0); DROP TABLE t; --"), "makes no sense for INT"),
        ({"name": "id"} | options(maxLength=3), "maxLength 3 makes no sense for INT"),
        ({"name": "parent"} | options(pattern="a(?=b)"), "no lookaround"),
        (refers("nowhere.id"), "there is no table default.nowhere"),
        (refers("p.id"), "with the same type"),
    ]:
        contract(lake, column)
        assert words in lake.fails(SET)
    assert lake.value("SELECT enforced FROM (SHOW CONTRACT t)") is False


def test_bad_files(lake):
    lake.sql("CREATE TABLE t (id INT)")
    assert "there is no file" in lake.fails(SET)
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
    for content, words in [
        (b"", "must be a mapping"),
        (b"\xff\xfe\x00", "not UTF-8"),
        (b"a: 1\nb: [", "c.yaml, line"),
        (b"a: 1\na: 2", "given twice"),
        (b"a: 1\n---\nb: 1", "not one YAML document"),
        (b"a: &a [*a]", "holds itself"),
        (b"[" * 100_000, "nests more than 128 deep"),
        (b"#" * 600_000, "512 KB"),
        (bomb.encode(), "aliases expand"),
        (b"kind: DataContract\napiVersion: v2.2.2", "v2.2.2 is not supported"),
    ]:
        (lake.folder / "c.yaml").write_bytes(content)
        assert words in lake.fails(SET)


def test_anchors_and_several_objects(lake):
    (lake.folder / "c.yaml").write_text("""\ufeff
apiVersion: v3.1.0
kind: DataContract
id: shop
version: 1.0.0
schema:
  - id: people
    name: People
    physicalName: crm.p
    properties: [&id {id: number, name: Number, physicalName: id, unique: true}]
    relationships: [{from: orders.parent, to: schema/people/properties/number}]
  - name: orders
    properties: [{<<: *id, required: true}, {name: parent}, {name: earlier}]
    relationships:
      - {from: [orders.earlier], to: [orders.Number]}
""")
    lake.sql(
        "CREATE SCHEMA crm; CREATE TABLE crm.p AS SELECT 7 AS id; CREATE TABLE t (id INT, parent INT, earlier INT)"
    )
    assert "OBJECT 'name' after the file: People, orders" in lake.fails(SET)
    lake.sql(f"{SET} OBJECT 'orders'; {SET}; ALTER TABLE crm.p SET CONTRACT 'c.yaml'")
    lake.sql("INSERT INTO t VALUES (1, 7, NULL), (2, 7, 1)")
    message = lake.fails("INSERT INTO t VALUES (2, 8, 9)")
    assert all(rule in message for rule in ("id: unique", "references crm.p.id", "references orders.id"))
    assert "would be gone" in lake.fails("DELETE FROM t WHERE id = 1")
    lake.sql("BEGIN; DELETE FROM crm.p; DELETE FROM t; COMMIT")


def test_a_transaction_makes_a_child_and_changes_its_parent(lake):
    contract(lake, refers("p.id"))
    lake.sql(f"""
        CREATE TABLE p AS SELECT i AS id FROM range(3) r(i);
        BEGIN; CREATE TABLE t AS SELECT 1 AS parent; {SET}; DELETE FROM p WHERE id = 0; COMMIT""")
    assert "would be gone" in lake.fails("DELETE FROM p WHERE id = 1")
    lake.sql("DROP TABLE t; DELETE FROM p; DROP TABLE p")


def test_changes_are_classed_and_a_breaking_one_needs_a_major_version(lake):
    def columns(*more, low=0, units=("g", "kg")):
        return {"name": "a"} | options(minimum=low), {"name": "b", "enum": [{"value": u} for u in units]}, *more

    def missing(*values):
        return {"name": "new"} | quality("missingValues", arguments={"missingValues": list(values)})

    typed = {"name": "c", "logicalType": "integer"}
    contract(lake, *columns(typed))
    lake.sql(f"CREATE TABLE t (a INT, b STRING, c INT, d INT); {SET}")
    for properties, expected in [
        (columns(typed), []),
        (columns(typed | {"description": "x"}), [["c", None]]),
        (columns(typed, {"name": "d"}), [["d", None]]),
        (columns(typed, key("d")), [["d", None], ["d", "writers"]]),
        (columns(typed, key("new")), [["new", None], ["new", None]]),
        (columns(typed, {"name": "new", "required": True}), [["new", None], ["new", "writers"]]),
        (columns(typed, missing("n/a")), [["new", None], ["new", None]]),
        (columns(typed, missing("n/a", None)), [["new", None], ["new", "writers"]]),
        (columns(typed, low=1), [["a", "writers"]]),
        (columns(typed, low=-1), [["a", "readers"]]),
        (columns(typed, units=("g", "kg", "t")), [["b", "readers"]]),
        (columns(typed, units=("g", "t")), [["b", "readers and writers"]]),
        (columns(typed | {"logicalType": "number"}), [["c", "readers and writers"]]),
        (columns(), [["c", "readers"]]),
    ]:
        contract(lake, *properties, version="1.1.0")
        changes = lake.records("SHOW CONTRACT CHANGES OF t TO 'c.yaml'")
        assert [[change["name"], change["breaks"]] for change in changes] == expected
        assert all(change["breaking"] == bool(change["breaks"]) for change in changes)
    assert "removed c (breaks readers)" in lake.fails(SET)
    contract(lake, *columns(typed, {"name": "d"}))
    assert "needs a later version than 1.0.0" in lake.fails(SET)
    contract(lake, *columns(typed, {"name": "d"}, key("new")), version="1.1.0")
    lake.sql(f"BEGIN; ALTER TABLE t ADD COLUMN new INT; {SET}; COMMIT")
    contract(lake, *columns(key("e")), version="2.0.0")
    lake.sql(f"BEGIN; ALTER TABLE t RENAME COLUMN d TO e; {SET}; COMMIT")
    assert lake.value("SELECT version FROM (SHOW CONTRACT t)") == "2.0.0"


def test_unenforced_promises_count_as_changes_and_a_query_s_layout_does_not(lake):
    def write(sql="SELECT count(*) FROM ${object} WHERE a = 'now() x'", years=3, custom=("soda",), note="a"):
        rules = query(sql)["quality"] + [{"type": "custom", "engine": engine} for engine in custom]
        levels = [{"property": "retention", "value": years, "unit": "y", "description": note}]
        contract(lake, {"name": "a"}, table={"quality": rules}, slaProperties=levels, version="1.1.0")

    write()
    lake.sql(f"CREATE TABLE t (a STRING); {SET}")
    for given, expected in [
        ({"sql": "select count( * ) -- all\n  FROM {object}\n  WHERE a='now() x'", "note": "b"}, []),
        ({"sql": "SELECT count(*) FROM ${object} WHERE a = 'now()  x'"}, [["readers and writers"]]),
        ({"custom": ("soda", "dbt")}, [[None]]),
        ({"custom": ()}, [["readers"]]),
        ({"years": 1}, [["readers"]]),
    ]:
        write(**given)
        assert lake.sql("SELECT breaks FROM (SHOW CONTRACT CHANGES OF t TO 'c.yaml')") == expected
    assert "changed the service level retention (breaks readers)" in lake.fails(SET)


def test_an_exported_contract_is_valid_and_fits(lake, using):
    lake.sql(f"""
        CREATE USER ana;
        CREATE TABLE t (
            `null` BIGINT NOT NULL COMMENT 'a: "b"\n# ü', no DECIMAL(9,2), day DATE, at_ TIMESTAMPTZ, raw BINARY,
            ok BOOLEAN, x FLOAT, s SMALLINT, place STRUCT<tags: ARRAY<STRUCT<n: INT>>, m: MAP<STRING, DOUBLE>>)
        {using} PARTITIONED BY (day) COMMENT '1e3';
        ALTER TABLE t OWNER TO ana; INSERT INTO t (`null`) VALUES (1); EXPORT CONTRACT OF t TO 'c.yaml'""")
    text = (lake.folder / "c.yaml").read_text()
    document = yaml.safe_load(text)
    jsonschema.validate(document, json.loads((files("open_data_contract_standard") / "schema.json").read_text()))
    [table] = document["schema"]
    assert table["description"] == "1e3"
    assert [column["name"] for column in table["properties"][:2]] == ["null", "no"]
    assert table["properties"][0]["description"] == 'a: "b"\n# ü'
    assert "already exists" in lake.fails("EXPORT CONTRACT t TO 'c.yaml'")
    shown = lake.records(f"{SET}; EXPORT CONTRACT t TO 'c.yaml' OVERWRITE; SHOW CONTRACT t")[0]
    assert (shown["contract"], shown["owner"], shown["unenforced_rules"]) == (text, "ana", [])


def test_staleness_warns_at_a_commit_and_shows_afterwards(lake, using):
    levels = [
        {"property": "latency", "value": 2, "unit": "d", "element": "t.day"},
        {"property": "frequency", "value": 1, "unit": "h"},
    ]
    contract(lake, {"name": "day"}, slaProperties=levels)
    message = lake.fails(f"CREATE TABLE t (day DATE) {using}; {SET}; VALIDATE CONTRACT t")
    assert "frequency 1 hour, and no rows were written" in message
    assert "no row is that recent" in lake.run("sql", stdin="INSERT INTO t VALUES (current_date - 9)").stderr
    message = lake.fails("VALIDATE CONTRACT t")
    assert "day: latency 2 days" in message
    assert "frequency" not in message
    doctor = lake.run("doctor", "t")
    assert "staler than its contract allows: day: latency 2 days" in doctor.stdout + doctor.stderr
    assert "warn" not in lake.run("sql", stdin="INSERT INTO t VALUES (current_date - 1); VALIDATE CONTRACT t").stderr


def test_a_delete_or_a_comment_freshens_nothing(lake, using):
    contract(lake, {"name": "id"}, slaProperties=[{"property": "frequency", "value": 1, "unit": "s"}])
    lake.sql(f"CREATE TABLE t {using} AS SELECT i AS id FROM range(3) r(i); {SET}")
    time.sleep(1)
    message = lake.fails("DELETE FROM t WHERE id = 1; COMMENT ON TABLE t IS 'x'; VALIDATE CONTRACT t")
    assert "no rows were written" in message
    assert "stale: nothing has written" in lake.run("doctor", "--stale-after", "1 second").stdout


def test_branches_and_added_files(lake):
    contract(lake, key())
    lake.sql(f"""
        CREATE TABLE t AS SELECT 1::BIGINT AS id; ALTER TABLE t CREATE BRANCH early; ALTER TABLE t CREATE BRANCH late;
        INSERT INTO t.branch_early VALUES (1); {SET}; INSERT INTO t.branch_late VALUES (2)""")
    for statement in (
        "INSERT INTO t.branch_late VALUES (2)",
        "ALTER TABLE t MERGE BRANCH early",
        "INSERT INTO t VALUES (2); ALTER TABLE t MERGE BRANCH late",
    ):
        assert "id: unique" in lake.fails(statement)
    (lake.folder / "in").mkdir()
    pq.write_table(pa.table({"id": [2, 3]}), lake.folder / "in/a.parquet")
    add = "CALL system.add_files('t', 'parquet.`in`')"
    assert "id = 2" in lake.fails(add)
    assert lake.sql(f"DELETE FROM t WHERE id = 2; {add}; SELECT id FROM t ORDER BY id") == [[1], [2], [3]]


@pytest.mark.parametrize(
    "clauses",
    [
        "TBLPROPERTIES (write.delete.mode = 'merge-on-read', write.update.mode = 'merge-on-read')",
        "USING DELTA TBLPROPERTIES (delta.enableDeletionVectors = true)",
        "USING HUDI TBLPROPERTIES (type = 'mor', primaryKey = 'n')",
    ],
)
def test_merge_on_read(lake, clauses):
    contract(lake, key(), refers("p.id"))
    lake.sql(f"""
        CREATE TABLE p {clauses} AS SELECT i AS n, i AS id FROM range(4) r(i); DELETE FROM p WHERE n = 3;
        CREATE TABLE t {clauses} AS SELECT i AS n, i AS id, 1 AS parent FROM range(4) r(i);
        UPDATE t SET id = 7 WHERE n = 0; {SET}; UPDATE t SET id = 0 WHERE n = 1; DELETE FROM p WHERE id = 2""")
    assert "id = 7" in lake.fails("UPDATE t SET id = 7 WHERE n = 2")
    assert "references p.id, in 2 rows" in lake.fails("INSERT INTO t VALUES (8, 8, 2), (9, 9, 3)")
    assert "would be gone" in lake.fails("DELETE FROM p WHERE id = 1")


def test_a_pipeline_step_that_breaks_it_fails_and_can_go_on(lake):
    contract(lake, key())
    (lake.folder / "p.sql").write_text("CREATE OR REFRESH STREAMING TABLE t AS SELECT * FROM STREAM source")
    lake.sql("CREATE TABLE source AS SELECT 1 AS id")
    lake.pipeline("p.sql")
    lake.sql(f"{SET}; INSERT INTO source VALUES (1)")
    assert "id: unique" in json.dumps(lake.pipeline("p.sql", status=1))
    lake.sql("ALTER TABLE t DROP CONTRACT")
    lake.pipeline("p.sql")
    assert lake.value("SELECT count(*) FROM t") == 2


@without_hudi("its statistics are in the footers")
def test_a_check_reads_only_the_files_that_may_have_a_key(lake, using):
    contract(lake, key(), refers("p.id"))
    lake.sql(f"""
        CREATE TABLE p {using} AS SELECT i AS id FROM range(1000) r(i);
        CREATE TABLE t {using} AS SELECT id, id AS parent FROM p; {SET}""")
    old = list(lake.path.rglob("*.parquet"))
    lake.sql("INSERT INTO p SELECT i FROM range(1000, 2000) r(i)")
    for file in old:
        file.write_bytes(b"unreadable")
    lake.sql("""
        INSERT INTO t VALUES (1000, 1000); INSERT INTO t SELECT i, i FROM range(1001, 1500) r(i);
        DELETE FROM p WHERE id = 1999""")


def test_samples_show_nothing_that_the_writer_may_not_read(lake):
    contract(lake, key(), refers("hidden.id"), {"name": "tax"})
    lake.sql(f"""
        CREATE USER rex; CREATE USER pat; CREATE FUNCTION hide(v STRING) RETURN '***';
        CREATE TABLE hidden AS SELECT 1 AS id;
        CREATE TABLE t AS FROM (VALUES (1, 1, 'secret'), (2, 1, 'secret')) v(id, parent, tax);
        ALTER TABLE t ALTER COLUMN tax SET MASK hide; {SET};
        GRANT SELECT, MODIFY ON TABLE t TO USER rex; GRANT SELECT, MODIFY ON TABLE hidden TO USER pat""")
    lake.sql("INSERT INTO t VALUES (3, 1, 'own')", "--as", "rex")
    assert "id = 1, parent = 1, tax = own" in lake.fails("INSERT INTO t VALUES (1, 1, 'own')", "--as", "rex")
    for statement in ("UPDATE t SET id = 1", "BEGIN; UPDATE t SET parent = 5; COMMIT"):
        message = lake.fails(statement, "--as", "rex")
        assert "is violated" in message
        assert "secret" not in message
    message = lake.fails("DELETE FROM hidden", "--as", "pat")
    assert "another table" in message
    assert not any(word in message for word in ("secret", "default.t", "parent"))


def test_a_reference_takes_grants_on_the_parent(lake):
    (lake.folder / "in").mkdir()
    contract(lake, refers("p.id"), name="in/c.yaml")
    statement = "ALTER TABLE t SET CONTRACT 'in/c.yaml'"
    lake.sql("CREATE USER ana; CREATE TABLE p (id INT); CREATE TABLE t (parent INT); ALTER TABLE t OWNER TO ana")
    for refusal, grant in [
        ("READ FILES", "READ FILES ON LOCATION 'in'"),
        ("there is no table default.p", "SELECT ON TABLE p"),
        ("MODIFY", "MODIFY ON TABLE p"),
    ]:
        assert refusal in lake.fails(statement, "--as", "ana")
        lake.sql(f"GRANT {grant} TO USER ana")
    lake.sql(statement, "--as", "ana")
    assert "read-only" in lake.fails("ALTER TABLE t DROP CONTRACT", "--read-only")
    lake.sql("VALIDATE CONTRACT t; SHOW CONTRACT t", "--read-only")


def test_a_backup_keeps_contracts_and_references(lake):
    contract(lake, refers("p.id"))
    lake.sql(f"CREATE TABLE p USING DELTA AS SELECT 1 AS id; CREATE TABLE t AS SELECT 1 AS parent; {SET}")
    lake.run("backup", "saved")
    lake.run("--lake", "again", "restore", "saved")
    assert "would be gone" in lake.fails("DELETE FROM p", "--lake", "again")
    assert "references p.id, in 1 row" in lake.fails("INSERT INTO t VALUES (2)", "--lake", "again")


def race(lake, *scripts):
    """Runs the scripts at once, and gives their statuses. One may fail only by breaking the contract."""
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    runs = [lake.start("sql", "-c", script, **pipes) for script in scripts]
    for run in runs:
        message = run.communicate()[1]
        assert run.returncode == 0 or "is violated" in message, message
    return [run.returncode for run in runs]


@pytest.mark.parametrize("rounds", [2, pytest.param(40, marks=pytest.mark.full)])
def test_racing_writers(lake, using, rounds):
    contract(lake, key(), refers("p.id"))
    lake.sql(f"""
        CREATE TABLE p {using} AS SELECT i AS id FROM range(100) r(i);
        CREATE TABLE t (id INT, parent INT) {using}; {SET}""")
    for i in range(rounds):
        same, other = f"INSERT INTO t VALUES ({i}, NULL)", f"INSERT INTO t VALUES ({1000 + i}, NULL)"
        assert sorted(race(lake, same, same, same, other)) == [0, 0, 1, 1]
        assert sorted(race(lake, f"INSERT INTO t VALUES ({2000 + i}, {i})", f"DELETE FROM p WHERE id = {i}")) == [0, 1]
    lake.sql("VALIDATE CONTRACT t")


def test_a_transaction_is_overtaken(lake, using):
    contract(lake, key(), refers("p.id"))
    lake.sql(f"CREATE TABLE p {using} AS SELECT 1 AS id; CREATE TABLE t {using} AS SELECT 0 AS id, NULL::INT AS parent")
    shell = Shell(lake)
    for write, rival, words in [
        ("INSERT INTO t VALUES (0, NULL)", SET, "changed the table's contract"),
        ("INSERT INTO t VALUES (1, NULL)", "INSERT INTO t VALUES (1, NULL)", "conflict"),
        ("INSERT INTO t VALUES (2, 1)", "DELETE FROM p", "references p.id"),
    ]:
        shell.enter(f"BEGIN; {write};", OPEN)
        lake.sql(rival)
        assert words in shell.enter("COMMIT;")
    shell.terminal.close(force=True)
    assert lake.sql("SELECT id FROM t ORDER BY id") == [[0], [1]]


def test_snapshot_isolation_does_not_let_a_parent_go(lake):
    contract(lake, refers("p.id"))
    lake.sql(f"""
        CREATE TABLE p TBLPROPERTIES (write.update.isolation-level = 'snapshot') AS SELECT 1 AS id, 0 AS n;
        INSERT INTO p VALUES (2, 0); CREATE TABLE t (parent INT); {SET}""")
    shell = Shell(lake)
    shell.enter("BEGIN; UPDATE p SET n = 1 WHERE id = 1; INSERT INTO t VALUES (2);", OPEN)
    lake.sql("DELETE FROM p WHERE id = 2")
    assert "conflict" in shell.enter("COMMIT;")
    shell.terminal.close(force=True)


def test_the_turn_of_a_dead_writer_passes_on(lake):
    contract(lake, refers("p.id"))
    lake.sql(f"CREATE TABLE p AS SELECT 1 AS id; CREATE TABLE t (parent INT); {SET}")
    ends_ms = int(time.time() * 1000) + 700
    with closing(sqlite3.connect(lake.path / "catalog.db")) as catalog, catalog:
        [[_, parent, _, _]] = catalog.execute("SELECT * FROM lochan_cards WHERE drawer = 'contract links'")
        catalog.execute("INSERT INTO lochan_cards VALUES ('local/contract turns', ?, 'dead', ?)", (parent, ends_ms))
    lake.sql("INSERT INTO t VALUES (1)")
    assert lake.value("SELECT max(epoch_ms(committed_at)) FROM t.snapshots") >= ends_ms


def test_commits_through_rest(lake):
    contract(lake, {"name": "id", "physicalType": "bigint", "required": True}, key("n"))
    lake.sql(f"""
        CREATE USER rex; CREATE TABLE t (id BIGINT NOT NULL, n BIGINT); {SET};
        GRANT SELECT, MODIFY ON TABLE t TO USER rex""")
    server = Server(lake)
    token, path = token_of(lake, "rex"), "namespaces/default/tables/t"
    table = server.pyiceberg(token).load_table("default.t")
    table.append(pa.table({"id": [1, 2], "n": [5, 5]}, schema=table.schema().as_arrow()))
    assert table.scan().to_arrow().num_rows == 2
    assert "n: unique, in 2 rows" in lake.fails("VALIDATE CONTRACT t")
    with pytest.raises(BadRequestError, match="n is missing"):
        table.update_schema().rename_column("n", "m").commit()
    with pytest.raises(BadRequestError, match="must stay NOT NULL"):
        table.update_schema().make_column_optional("id").commit()
    with pytest.raises(BadRequestError, match="n would be another column"):
        table.update_schema().delete_column("n").add_column("n", LongType()).commit()
    table.update_schema().add_column("note", StringType()).commit()
    removal = {
        "requirements": [],
        "updates": [{"action": "remove-properties", "removals": ["odcs.contract", "odcs.object"]}],
    }
    assert server.rest(token).refusal("POST", path, removal)[0] == 403
    assert server.rest(token).refusal("POST", path, set_property("odcs.contract", "x"))[0] == 403
    assert "SET CONTRACT" in server.admin.refusal("POST", path, set_property("odcs.contract", "x"))[1]
    server.admin.ask("POST", path, removal)
    assert lake.value("SELECT enforced FROM (SHOW CONTRACT t)") is False


@pytest.mark.parametrize("parent", ["p", "t"])
def test_rest_keeps_the_columns_that_a_reference_names(lake, parent):
    contract(lake, refers(f"{parent}.id"))
    lake.sql(f"CREATE TABLE p (id BIGINT, n INT); CREATE TABLE t (id BIGINT, n INT, parent BIGINT); {SET}")
    table = Server(lake).pyiceberg().load_table(f"default.{parent}")
    for change in (
        table.update_schema().rename_column("id", "key"),
        table.update_schema().delete_column("id"),
        table.update_schema().delete_column("id").add_column("id", LongType()),
    ):
        with pytest.raises(BadRequestError, match="refers to a key"):
            change.commit()
    table.update_schema().rename_column("n", "m").commit()


def test_another_engine_takes_a_column_away(lake):
    contract(lake, key())
    lake.sql(f"CREATE TABLE t USING DELTA AS SELECT 1::BIGINT AS id; {SET}")
    write_deltalake(lake.path / "default/t", pa.table({"n": [2]}), mode="overwrite", schema_mode="overwrite")
    doctor = lake.run("doctor", "t")
    assert "broken contract" in doctor.stdout + doctor.stderr
    assert "id is missing" in lake.fails("INSERT INTO t VALUES (3)")
    contract(lake, key("n"), version="2.0.0")
    lake.sql(f"{SET}; INSERT INTO t VALUES (3)")


def test_delta_rs_reads_and_writes_a_table_that_has_one(lake):
    contract(lake, key())
    lake.sql(f"CREATE TABLE t USING DELTA AS SELECT 1::BIGINT AS id; {SET}")
    write_deltalake(lake.path / "default/t", pa.table({"id": [2]}), mode="append")
    assert "id: unique" in lake.fails("INSERT INTO t VALUES (3); INSERT INTO t VALUES (2)")
    rows = DeltaTable(lake.path / "default/t").to_pyarrow_table(engine="datafusion")
    assert sorted(rows["id"].to_pylist()) == [1, 2, 3]
