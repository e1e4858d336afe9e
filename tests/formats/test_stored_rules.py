"""Rules that another writer left in a Delta log, and rules under races."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from commits.test_transactions import OPEN
from program.test_shell import Shell


def field(name, kind, **metadata):
    return {"name": name, "type": kind, "nullable": True, "metadata": metadata}


def store(lake, fields, **configuration):
    """Makes default.t, an empty table whose protocol has every kind of rule."""
    features = ["invariants", "checkConstraints", "generatedColumns", "identityColumns", "allowColumnDefaults"]
    metadata = {
        "id": "00000000-0000-4000-8000-000000000001",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": [],
        "configuration": configuration,
    }
    actions = [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": features}}]
    log = lake.folder / "theirs/_delta_log"
    log.mkdir(parents=True)
    (log / f"{0:020}.json").write_text("".join(json.dumps(one) + "\n" for one in [*actions, {"metaData": metadata}]))
    lake.sql("CREATE TABLE t USING DELTA LOCATION 'theirs'")


def generated(name, kind, expression):
    return field(name, kind, **{"delta.generationExpression": expression})


def test_a_rule_that_the_protocol_lacks_is_a_leftover(lake):
    store(lake, [field("n", "integer"), generated("m", "integer", "n + 1")])
    commit = lake.folder / f"theirs/_delta_log/{0:020}.json"
    commit.write_text(commit.read_text().replace('"generatedColumns", ', ""))
    lake.sql("INSERT INTO t VALUES (1, 5); ALTER TABLE t SET TBLPROPERTIES (k = 'v'); INSERT INTO t (n) VALUES (2)")
    assert lake.sql("FROM t ORDER BY n") == [[1, 5], [2, None]]
    assert "generatedColumns" not in lake.value("SELECT tableFeatures FROM (DESCRIBE DETAIL t)")


def test_a_stored_expression_has_sparks_meaning(lake):
    expected = {
        "concat(s, NULL)": ("string", None),
        'concat(s, "!")': ("string", "Straße!"),
        r"concat(s, '\'\t')": ("string", "Straße'\t"),
        "upper(s)": ("string", "STRASSE"),
        "lower('ΟΔΟΣ')": ("string", "οδος"),
        "substring(s, 0, 2)": ("string", "St"),
        "substring(s, -2)": ("string", "ße"),
        "left(s, -1)": ("string", ""),
        "CAST(n / 2 AS INT)": ("integer", 3),
        "pmod(- n, 4)": ("integer", 1),
        "dayofweek(d)": ("integer", 7),
        "date_format(d, 'yyyy-MM')": ("string", "2026-01"),
        "trunc(d, 'MM')": ("date", "2026-01-01"),
        "array_contains(array(1, NULL), n)": ("boolean", None),
        "s RLIKE 'tra'": ("boolean", True),
        "n <=> NULL": ("boolean", False),
    }
    columns = [generated(f"g{i}", kind, text) for i, (text, (kind, _)) in enumerate(expected.items())]
    store(lake, [field("s", "string"), field("n", "integer"), field("d", "date"), *columns])
    [row] = lake.sql("INSERT INTO t (s, n, d) VALUES ('Straße', 7, '2026-01-31'); SELECT * EXCLUDE (s, n, d) FROM t")
    assert dict(zip(expected, row, strict=True)) == {text: value for text, (_, value) in expected.items()}


@pytest.mark.parametrize(
    "condition",
    ["hash(id) <> 0", "id ^ 1 > 0", "id >", "(id > 0", "'open", "id > 0; DROP TABLE t", "gone > 0", "(" * 5000],
    ids=range(8),
)
def test_a_constraint_that_cannot_be_kept_stops_only_new_values(lake, condition):
    store(lake, [field("id", "integer")], **{"delta.constraints.odd": condition})
    for statement in ("INSERT INTO t VALUES (1)", "UPDATE t SET id = 2"):
        assert "constraint odd" in lake.fails(statement)
    assert "CONSTRAINT odd" in lake.value("SHOW CREATE TABLE t")
    lake.sql(
        "DELETE FROM t WHERE id = 1; MERGE INTO t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE"
    )
    assert lake.sql("ALTER TABLE t DROP CONSTRAINT odd; INSERT INTO t VALUES (1); FROM t") == [[1]]


def test_a_default_that_cannot_be_kept_stops_only_writes_that_need_it(lake):
    store(lake, [field("id", "integer"), field("who", "string", CURRENT_DEFAULT="current_user()")])
    assert "DEFAULT of who" in lake.fails("INSERT INTO t (id) VALUES (1)")
    assert lake.sql("INSERT INTO t VALUES (1, 'me'); UPDATE t SET id = 2; FROM t") == [[2, "me"]]


def test_an_invariant_holds_inside_a_struct(lake):
    invariant = json.dumps({"expression": {"expression": "s.x > 3"}})
    inner = field("x", "integer", **{"delta.invariants": invariant})
    store(lake, [field("s", {"type": "struct", "fields": [inner]})])
    lake.sql("INSERT INTO t VALUES ({x: 4}); ALTER TABLE t ADD COLUMN n INT")
    for statement in ("INSERT INTO t (n) VALUES (1)", "UPDATE t SET s.x = 3"):
        assert "invariant of column s.x" in lake.fails(statement)
    assert "CHECK (s.x > 3)" in lake.value("SHOW CREATE TABLE t")


@pytest.mark.parametrize(("mark", "following"), [(25, 30), (30, 40), (-5, 10)])
def test_identity_values_keep_their_step_after_any_mark(lake, mark, following):
    identity = {"start": 10, "step": 10, "highWaterMark": mark, "allowExplicitInsert": False}
    metadata = {f"delta.identity.{key}": value for key, value in identity.items()}
    store(lake, [field("id", "long", **metadata), field("n", "integer")])
    assert lake.value("INSERT INTO t (n) VALUES (1); SELECT id FROM t") == following


def test_racing_writers_never_share_an_identity_value(lake):
    lake.sql("CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY, n INT) USING DELTA")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lake.sql, ["INSERT INTO t (n) VALUES (1), (2);" * 5] * 4))
    assert lake.sql("SELECT id FROM t ORDER BY id") == [[n] for n in range(1, 41)]


def commit_after(lake, rival, statement):
    """What COMMIT says of a transaction with the statement, if the rival gets in before it."""
    shell = Shell(lake, "--format", "jsonl")
    try:
        shell.enter("BEGIN;", OPEN)
        shell.enter(f"{statement};", OPEN)
        lake.sql(rival)
        return shell.enter("COMMIT;")
    finally:
        shell.terminal.close(force=True)


@pytest.mark.parametrize(
    ("key", "value"), [("enableChangeDataFeed", True), ("enableDeletionVectors", False), ("appendOnly", True)]
)
def test_changed_rows_must_fit_the_properties_that_they_are_committed_under(lake, key, value):
    lake.sql(f"CREATE TABLE t USING DELTA TBLPROPERTIES (delta.{key} = {not value}) AS FROM range(3) r(id)")
    update, switch = "UPDATE t SET id = 9 WHERE id = 1", f"ALTER TABLE t SET TBLPROPERTIES (delta.{key} = {value})"
    assert key in lake.fails(f"BEGIN; {update}; {switch}; COMMIT")
    assert key in commit_after(lake, switch, update)
    assert lake.value("SELECT max(id) FROM t") == 2


def test_a_struct_with_a_required_field_is_required(lake):
    lake.sql(
        "CREATE TABLE t (s STRUCT<`a b`: STRUCT<n: INT NOT NULL>>, l ARRAY<STRUCT<m: INT>>, id INT) USING DELTA "
        "TBLPROPERTIES (delta.columnMapping.mode = 'name'); INSERT INTO t VALUES ({'a b': {n: 1}}, [NULL], 1)"
    )
    for value in ("NULL", "{'a b': NULL}", "{'a b': {n: NULL}}"):
        assert "NOT NULL" in lake.fails(f"UPDATE t SET s = {value}")


def test_constraints_and_the_protocol_show_as_properties(lake):
    lake.sql("CREATE TABLE t (id INT, CONSTRAINT positive CHECK (id > 0)) USING DELTA")
    check = ["delta.constraints.positive", "id > 0"]
    versions = [["delta.minReaderVersion", "1"], ["delta.minWriterVersion", "3"]]
    assert lake.sql("SHOW TBLPROPERTIES t") == [check, *versions]
    assert lake.value("SELECT properties FROM (DESCRIBE DETAIL t)") == [check]


def test_a_column_with_a_default_widens(lake):
    lake.sql("CREATE TABLE t (id INT, v INT DEFAULT 7) USING DELTA TBLPROPERTIES (delta.enableTypeWidening = true)")
    lake.sql("INSERT WITH SCHEMA EVOLUTION INTO t SELECT 1, 5000000000; INSERT INTO t (id) VALUES (2)")
    assert lake.sql("FROM t ORDER BY id") == [[1, 5000000000], [2, 7]]


@pytest.mark.parametrize("constraint_first", [True, False])
def test_a_new_constraint_and_a_row_that_breaks_it_cannot_both_land(lake, constraint_first):
    lake.sql("CREATE TABLE t (id INT) USING DELTA")
    statements = ["ALTER TABLE t ADD CONSTRAINT positive CHECK (id > 0)", "INSERT INTO t VALUES (-1)"]
    winner, loser = statements if constraint_first else reversed(statements)
    assert "rolled back" in commit_after(lake, winner, loser)
    assert "positive" in lake.fails(loser)
