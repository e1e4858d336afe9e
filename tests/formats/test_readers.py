"""A table's property names the engines that must be able to read it."""

import re

import pytest

from conftest import ROOT
from data_files import add_files, write
from demands import ON_READ, PROPERTY, SAMPLES, is_admitted, naming, sample_id
from recipes import blocks, first_day
from serving import Server, set_property

T = "namespaces/default/tables/t"


def documented():
    """For each engine and each format that it reads, the features that the manual allows."""
    section = (ROOT / "docs/recipes.md").read_text("utf-8").split("\n| Reader |")[1].split("\n\n")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines()[2:]]
    return {
        engine.strip("` "): {
            table_format: set(re.findall(r"`(\w+)`", cell))
            for table_format, cell in zip(["iceberg", "delta", "hudi"], cells, strict=True)
            if cell.strip() != "no"
        }
        for engine, *cells in rows
    }


def create(lake, using, readers, properties="", columns=""):
    listed = ", ".join(filter(None, [f"'{PROPERTY}' = '{readers}'", properties]))
    lake.sql(f"CREATE TABLE t (id BIGINT, n INT{columns}) USING {using} TBLPROPERTIES ({listed})")
    lake.sql("INSERT INTO t (id, n) VALUES (1, 1), (2, 2)")


def readers_of(lake, table="t"):
    return dict(lake.sql(f"SHOW TBLPROPERTIES {table}")).get(PROPERTY)


@pytest.mark.parametrize("sample", SAMPLES, ids=sample_id)
def test_the_manual_says_what_each_engine_may_be_given(lake, sample):
    sample.make(lake)
    demands, engines = set(sample.demands.split()), documented()
    able = [name for name, formats in engines.items() if sample.format in formats and demands <= formats[sample.format]]
    lake.sql(naming(", ".join(able)))
    assert [name for name in engines if name not in able and is_admitted(lake, name)] == []


def test_the_manual_has_every_engine_and_feature(lake):
    lake.sql("CREATE TABLE t (id INT)")
    engines = documented()
    assert ", ".join(sorted(engines)) in lake.fails(naming("athena, oracle"))
    features = set().union(*(cell for formats in engines.values() for cell in formats.values()))
    assert ", ".join(sorted(features)) in lake.fails(naming("athena+v4"))


@pytest.mark.parametrize("listed", ["+v3", "athena+", "athena trino"])
def test_a_garbled_list_is_refused(lake, listed):
    assert PROPERTY in lake.fails(f"CREATE TABLE t (id INT) TBLPROPERTIES ('{PROPERTY}' = '{listed}')")


@pytest.mark.parametrize(
    ("using", "reader", "properties", "statement", "cause"),
    [
        ("iceberg", "athena", "", "ALTER TABLE t SET TBLPROPERTIES (format-version = 3)", "iceberg tables with v3"),
        ("iceberg", "athena", "", "ALTER TABLE t ADD COLUMN c INT DEFAULT 1", "defaults or v3"),
        ("iceberg", "redshift", "", "ALTER TABLE t ADD COLUMN c ARRAY<STRUCT<u: UUID>>", "uuid"),
        ("iceberg", "dremio", "", "INSERT WITH SCHEMA EVOLUTION INTO t BY NAME SELECT parse_json('1') AS c", "variant"),
        ("iceberg", "bigquery", "", "CREATE OR REPLACE TABLE t (c TIMESTAMP_NS)", "nanoseconds"),
        ("iceberg", "snowflake", "", add_files("orc"), "orc"),
        ("iceberg", "athena", "", "BEGIN; DELETE FROM t; ALTER TABLE t ADD COLUMN c VARIANT; COMMIT", "variant"),
        ("iceberg", "redshift", "", "CONVERT TO DELTA t", "delta tables"),
        ("iceberg", "synapse", "mirror.formats = 'delta'", "ALTER TABLE t DROP FORMAT DELTA", "iceberg tables"),
        ("iceberg", "synapse", "mirror.formats = 'delta'", "ALTER TABLE t RENAME COLUMN n TO m", "columnMapping"),
        ("iceberg", "synapse", "mirror.formats = 'delta'", "ALTER TABLE t ADD COLUMN c TIMESTAMP", "timestampNtz"),
        ("iceberg", "synapse", "mirror.formats = 'delta'", f"ALTER TABLE t SET TBLPROPERTIES ({ON_READ})", "Vectors"),
        (
            "delta",
            "synapse",
            "",
            "ALTER TABLE t SET TBLPROPERTIES (delta.columnMapping.mode = 'name')",
            "columnMapping",
        ),
        ("delta", "synapse", "", "ALTER TABLE t SET TBLPROPERTIES (delta.minReaderVersion = 2)", "columnMapping"),
        ("delta", "dremio", "", "ALTER TABLE t SET TBLPROPERTIES (delta.enableDeletionVectors = true)", "Vectors"),
        ("delta", "athena", "", "ALTER TABLE t SET TBLPROPERTIES (delta.checkpointPolicy = 'v2')", "v2Checkpoint"),
        ("delta", "synapse", "", "CREATE OR REPLACE TABLE t AS SELECT now()::TIMESTAMP_NTZ AS c", "timestampNtz"),
        ("delta", "synapse", "", "ALTER TABLE delta.`lake/default/t` ADD COLUMN c VARIANT", "variantType"),
        ("delta", "synapse", "", "CREATE OR REPLACE TABLE t SHALLOW CLONE once_marked", "deletionVectors"),
        ("delta", "synapse", "", "CONVERT TO ICEBERG t", "iceberg tables"),
        (
            "delta",
            "redshift",
            "mirror.formats = 'iceberg'",
            "ALTER TABLE t SET TBLPROPERTIES (delta.enableDeletionVectors = true)",
            "delta tables, nor iceberg tables with v3",
        ),
        ("hudi", "athena", "mirror.formats = 'iceberg'", "ALTER TABLE t DROP FORMAT ICEBERG", "hudi tables with v9"),
    ],
)
def test_a_statement_that_locks_a_reader_out_changes_nothing(lake, using, reader, properties, statement, cause):
    create(lake, using, f"spark, {reader}", properties)
    write(lake.folder / "in/f.orc", {"id": [3]})
    lake.sql("""CREATE TABLE once_marked (id INT) USING DELTA TBLPROPERTIES (delta.enableDeletionVectors = true);
                ALTER TABLE once_marked UNSET TBLPROPERTIES (delta.enableDeletionVectors)""")
    state = "SHOW CREATE TABLE t; SELECT snapshot_id FROM t.snapshots; FROM t ORDER BY id"
    before = lake.sql(state)
    message = lake.fails(statement)
    assert re.search(f"(spark|{reader}) would be locked out of .*{cause}", message), message
    assert lake.sql(state) == before
    lake.sql(f"ALTER TABLE t UNSET TBLPROPERTIES ('{PROPERTY}'); {statement}")


def test_a_new_table_must_suit_its_readers_and_the_hint_works(lake, using):
    reader = "redshift" if "DELTA" in using else "synapse"
    start = f"CREATE TABLE t {using} TBLPROPERTIES ('{PROPERTY}' = '{reader}'"
    message = lake.fails(f"{start}) AS SELECT 1 AS id")
    assert lake.sql("SHOW TABLES") == []
    [mirror] = re.findall(r"\(('mirror.formats' = '\w+')\)", message)
    lake.sql(f"{start}, {mirror}) AS SELECT 1 AS id; UPDATE t SET id = 2; INSERT INTO t VALUES (3); OPTIMIZE t")
    assert lake.value(f"SELECT sum(id) FROM {mirror.split("'")[3]}.`lake/default/t`") == 5


def test_a_newer_engine_is_named_with_what_it_has_gained(lake):
    create(lake, "iceberg", " Dremio ,")
    statement = "ALTER TABLE t ADD COLUMN c VARIANT"
    assert "name it dremio+v3+variant" in lake.fails(statement)
    lake.sql(naming("dremio+V3+variant") + statement)
    assert "with geometry" in lake.fails("ALTER TABLE t ADD COLUMN g GEOMETRY")
    assert "locked out" in lake.fails(naming("dremio"))


def test_a_conversion_keeps_a_reader_of_both_formats(lake):
    create(lake, "iceberg", "athena")
    lake.sql("CONVERT TO DELTA t")
    assert readers_of(lake) == "athena"


def test_the_list_outlasts_replace_and_restore(lake, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT 1 AS id")
    first = lake.version("default.t")
    lake.sql(f"{naming('spark')} INSERT INTO t VALUES (2); RESTORE t VERSION AS OF {first}")
    assert readers_of(lake) == "spark"
    lake.sql("CREATE OR REPLACE TABLE t AS SELECT 3 AS id")
    assert readers_of(lake) == "spark"


def test_a_clone_starts_with_no_readers(lake):
    create(lake, "delta", "redshift", "mirror.formats = 'iceberg'")
    lake.sql("CREATE TABLE u SHALLOW CLONE t")
    assert readers_of(lake, "u") is None


def test_files_that_were_rewritten_stay_out(lake):
    write(lake.folder / "in/f.orc", {"id": [3]})
    lake.sql(f"CREATE TABLE t (id BIGINT); {add_files('orc')}")
    with_orc = lake.version("default.t")
    lake.sql(f"OPTIMIZE t FULL; {naming('snowflake')}")
    assert "with orc" in lake.fails(f"RESTORE t VERSION AS OF {with_orc}")


@pytest.mark.parametrize(
    "move",
    ["CALL system.fast_forward('t', 'main', 'b')", "ALTER TABLE t MERGE BRANCH b", "RESTORE t VERSION AS OF 'b'"],
)
def test_deletes_do_not_reach_a_mirror_from_a_branch(lake, move):
    lake.sql(f"""CREATE TABLE t TBLPROPERTIES ({ON_READ}) AS FROM range(2) r(id); ALTER TABLE t CREATE BRANCH b;
                 DELETE FROM t.branch_b WHERE id = 0; ALTER TABLE t UNSET TBLPROPERTIES (write.delete.mode);
                 ALTER TABLE t ADD FORMAT DELTA; {naming("synapse")}""")
    assert "with deletionVectors" in lake.fails(move)


def test_the_property_has_any_letter_case(lake, using):
    lake.sql(f"CREATE TABLE t (id INT) {using} TBLPROPERTIES ({PROPERTY.upper()} = 'spark')")
    assert readers_of(lake) == "spark"
    lake.sql(f"ALTER TABLE t UNSET TBLPROPERTIES ('{PROPERTY.title()}')")
    assert readers_of(lake) is None


def test_a_reader_that_another_engine_locked_out_stops_only_more_of_that(lake):
    create(lake, "delta", "synapse")
    protocol = '{"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}}\n'
    (lake.path / f"default/t/_delta_log/{2:020}.json").write_text(protocol)
    lake.sql("ALTER TABLE t ADD COLUMN c INT; DELETE FROM t WHERE id = 1")
    assert "timestampNtz" in lake.fails("ALTER TABLE t ADD COLUMN d TIMESTAMP_NTZ")
    assert "synapse does not read delta tables with columnMapping" in lake.run("doctor", "t").stdout


def test_the_rest_catalog_holds_other_engines_to_it(lake):
    create(lake, "iceberg", "athena")
    catalog = Server(lake).admin
    upgrade = {"requirements": [], "updates": [{"action": "upgrade-format-version", "format-version": 3}]}
    status, message = catalog.refusal("POST", T, upgrade)
    assert (status, "athena would be locked out" in message) == (400, True)
    assert "some of these" in catalog.refusal("POST", T, set_property(PROPERTY, "oracle"))[1]
    catalog.ask("POST", T, set_property(PROPERTY, "snowflake"))
    catalog.ask("POST", T, upgrade)


def test_the_recipe_shows_the_true_refusal(lake):
    script, shown = blocks("Athena, Redshift, Synapse, Snowflake, BigQuery and Dremio")
    statement, message = shown.splitlines()
    first_day(lake)
    lake.sql(script)
    assert lake.fails(statement).splitlines()[0] == message
