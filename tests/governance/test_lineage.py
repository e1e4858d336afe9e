"""Every kind of write leaves its lineage, SHOW LINEAGE walks it, and ALTER TABLE heeds it."""

import pytest
from pyiceberg.catalog.sql import SqlCatalog

from conftest import without_hudi
from serving import Server

SOURCES = """CREATE TABLE a AS SELECT 1 AS id, 2 AS x, 3 AS y, [4] AS l, {'p': 5, 'q': 6} AS s;
             CREATE TABLE b AS SELECT 1 AS id, 7 AS z;"""
# A query of one column, and where that comes from.
SHAPES = {
    "SELECT x FROM a": "a.x copy",
    "SELECT x::BIGINT FROM a WHERE y > 0 ORDER BY id": "a.x copy",
    "SELECT x + y FROM a": "a.x transformation, a.y transformation",
    "SELECT sum(x) FROM a GROUP BY y": "a.x aggregation",
    "SELECT y FROM a GROUP BY y HAVING sum(x) > 0": "a.y copy",
    "SELECT count(*) FROM a": "",
    "SELECT CASE WHEN y > 0 THEN x END FROM a": "a.x copy, a.y condition",
    "SELECT CASE WHEN y > 0 THEN x ELSE 0 END FROM a": "a.x transformation, a.y condition",
    "SELECT sum(x) OVER (ORDER BY y) FROM a": "a.x aggregation, a.y aggregation",
    "SELECT z FROM a JOIN b USING (id)": "b.z copy",
    "SELECT a.id FROM a LEFT JOIN b ON a.id = b.id": "a.id copy, b.id join key",
    "SELECT b.id FROM a, b WHERE a.id = b.id": "a.id join key, b.id copy",
    "SELECT x FROM a UNION SELECT z FROM b": "a.x copy, b.z copy",
    "SELECT x FROM a EXCEPT SELECT z FROM b": "a.x copy",
    "SELECT (SELECT max(z) FROM b WHERE b.id = a.id) FROM a": "b.z aggregation",
    "SELECT (SELECT z + a.x FROM b) FROM a": "a.x transformation, b.z transformation",
    "SELECT x IN (SELECT z FROM b) FROM a": "a.x condition, b.z condition",
    "WITH w AS (SELECT x, y FROM a) SELECT v.x + w.y FROM w AS v, w": "a.x transformation, a.y transformation",
    "WITH RECURSIVE r(n) AS (SELECT x FROM a UNION ALL SELECT n + z FROM r, b WHERE n < 9) FROM r": (
        "a.x transformation, b.z transformation"
    ),
    "SELECT unnest(l) FROM a": "a.l transformation",
    "SELECT u FROM a, unnest(l) AS t(u)": "a.l transformation",
    "SELECT list_transform(l, lambda e: e + x) FROM a": "a.l transformation, a.x transformation",
    "SELECT s.p FROM a": "a.s transformation",
    'SELECT "3" FROM (PIVOT (SELECT x, y FROM a) ON y USING sum(x))': "a.x aggregation, a.y aggregation",
    "SELECT DISTINCT x FROM mine LIMIT 1": "a.x copy",
}
COLUMN_LINKS = """
    SELECT coalesce(string_agg(link, ', ' ORDER BY link), '')
    FROM (SELECT replace(source_name, 'default.', '') || '.' || source_column || ' ' || bearing AS link
          FROM system.column_lineage WHERE target_name = 'default.{}' AND is_current);"""


def names(lake, what, *flags):
    rows = lake.sql(f"SELECT name FROM (SHOW LINEAGE {what})", *flags)
    return [name.removeprefix("default.").removeprefix(f"{lake.folder}/") for [name] in rows]


def test_a_column_is_traced_through_every_shape_of_query(lake):
    script = SOURCES + "CREATE TEMPORARY VIEW mine AS FROM a;"
    for number, query in enumerate(SHAPES):
        script += f"CREATE TABLE t{number} AS FROM ({query}) AS q(c);" + COLUMN_LINKS.format(f"t{number}")
    assert dict(zip(SHAPES, (links for [links] in lake.sql(script)), strict=True)) == SHAPES


def test_every_kind_of_write_is_recorded(lake, using):
    writes = {
        "INSERT INTO {} (v, id) SELECT z, id FROM b": "b.id copy, b.z copy",
        "INSERT OVERWRITE {} SELECT 5, z FROM b": "b.z copy",
        "UPDATE {} SET v = (SELECT max(z) FROM b)": "b.z aggregation",
        "MERGE INTO {} AS t USING b ON t.id = b.id WHEN MATCHED AND z < 0 THEN DELETE "
        "WHEN MATCHED THEN UPDATE SET v = z WHEN NOT MATCHED THEN INSERT (id) VALUES (b.id)": "b.id copy, b.z copy",
        "BEGIN; INSERT INTO {} FROM b; COMMIT": "b.id copy, b.z copy",
        "BEGIN; INSERT INTO {} FROM b; ROLLBACK": "",
        "DELETE FROM {} WHERE id IN (SELECT id FROM b)": "",
        "INSERT INTO {0} FROM b; INSERT OVERWRITE {0} SELECT DISTINCT * FROM {0}": "b.id copy, b.z copy",
        "INSERT INTO {0} FROM b; TRUNCATE TABLE {0}": "",
    }
    script = SOURCES
    for number, write in enumerate(writes):
        script += f"CREATE TABLE t{number} {using} AS SELECT 1 AS id, 1 AS v; {write.format(f't{number}')};"
        script += COLUMN_LINKS.format(f"t{number}")
    assert [links for [links] in lake.sql(script)] == list(writes.values())


def test_it_leads_from_files_to_exposures(lake):
    (lake.folder / "landing").mkdir()
    for number in range(9):
        (lake.folder / f"landing/{number}.csv").write_text(f"id,amount\n{number},5\n")
    lake.run("ingest", "landing", "--into", "raw")
    lake.sql("""CREATE TABLE rates AS FROM 'landing/1.csv';
                CREATE VIEW big (key, sum) AS SELECT id, amount FROM raw WHERE amount > 41;
                CREATE TABLE kpi USING DELTA AS SELECT sum(sum) AS total, 'private' AS unit FROM big;
                CREATE TABLE twin SHALLOW CLONE kpi;
                COPY (SELECT total FROM kpi) TO 'out.csv';
                CREATE EXPOSURE weekly DEPENDS ON (kpi) URL 'https://bi.example.org/1' TYPE dashboard;
                CREATE EXPOSURE units DEPENDS ON (kpi.unit)""")
    assert names(lake, "UPSTREAM OF weekly") == ["kpi", "big", "raw", "landing"]
    assert names(lake, "DOWNSTREAM OF raw.amount") == ["big.sum", "kpi.total", "out.csv", "twin.total", "weekly"]
    assert names(lake, "DOWNSTREAM OF 'landing/1.csv'")[:3] == ["rates", "raw", "big"]
    assert names(lake, "OF delta.`lake/default/kpi`") == names(lake, "OF kpi")
    lake.sql("CREATE TABLE low AS FROM 'landing/[0-4].csv'")
    assert [names(lake, f"OF 'landing/{number}.csv'")[0] for number in (4, 5)] == ["low", "raw"]
    assert names(lake, "OF big") == ["raw", "landing", "kpi", "out.csv", "twin", "units", "weekly"]

    [row] = lake.records("FROM (SHOW LINEAGE DOWNSTREAM OF big) WHERE depth = 1")
    assert row["statement"] == "CREATE TABLE kpi USING DELTA AS SELECT sum(sum) AS total, ? AS unit FROM big"
    assert (row["type"], row["via"], row["user_name"], row["target_version"]) == (
        "table",
        ["default.big"],
        "lake_owner",
        0,
    )
    assert lake.sql("SHOW EXPOSURES")[1] == [
        *("weekly", "dashboard", "lake_owner", "https://bi.example.org/1", None, ["default.kpi"])
    ]
    assert "already exists" in lake.fails("CREATE EXPOSURE Weekly DEPENDS ON (raw)")
    assert "https://" in lake.fails("CREATE EXPOSURE x DEPENDS ON (raw) URL 'javascript:go()'")
    assert "has no column" in lake.fails("SHOW LINEAGE OF raw.nothing")
    lake.sql("CREATE OR REPLACE EXPOSURE weekly DEPENDS ON (rates); DROP EXPOSURE units")
    assert names(lake, "DOWNSTREAM OF kpi") == ["out.csv", "twin"]


def test_versions_are_those_that_were_read_and_made(lake):
    lake.sql("""CREATE TABLE s USING DELTA AS SELECT 1 AS id; INSERT INTO s VALUES (2); INSERT INTO s VALUES (3);
                CREATE TABLE t (id INT); INSERT INTO t SELECT * FROM s VERSION AS OF 1""")
    first = lake.version("default.t")
    lake.sql("INSERT INTO t SELECT id + 1 FROM s; INSERT INTO t SELECT id + 2 FROM s")
    assert lake.sql("SELECT source_version, target_version FROM system.lineage ORDER BY 1") == [
        [1, first],
        [2, lake.version("default.t")],
    ]


def test_steps_of_a_pipeline(lake):
    (lake.folder / "in").mkdir()
    (lake.folder / "in/a.csv").write_text("id,seq,amount,note\n1,1,5,x\n")
    (lake.folder / "p.sql").write_text("""
        CREATE OR REFRESH STREAMING TABLE raw AS FROM STREAM read_files('in', format => 'csv');
        CREATE OR REFRESH STREAMING TABLE clean (CONSTRAINT known EXPECT (id > 0) ON VIOLATION DROP ROW)
          AS SELECT id, seq, amount * 2 AS doubled FROM STREAM raw;
        APPLY CHANGES INTO latest FROM STREAM clean KEYS (id) SEQUENCE BY seq;
        CREATE OR REFRESH MATERIALIZED VIEW total AS SELECT id, sum(doubled) AS n FROM clean GROUP BY id;""")
    for _ in range(2):
        lake.pipeline("p.sql")
        assert names(lake, "DOWNSTREAM OF raw.amount") == ["clean.doubled", "latest.doubled", "total.n"]
        assert names(lake, "UPSTREAM OF total.id") == ["clean.id", "raw.id", "in"]
        assert "would break the pipeline step default.clean" in lake.fails("ALTER TABLE raw DROP COLUMN amount")
        lake.sql("INSERT INTO raw VALUES (2, 2, 6, 'y')")
    assert "STREAMING TABLE clean" in lake.value("SELECT statement FROM (SHOW LINEAGE DOWNSTREAM OF raw) LIMIT 1")
    lake.sql("ALTER TABLE raw DROP COLUMN note")
    lake.pipeline("p.sql")


def test_it_outlasts_renames_drops_conversions_and_backups(lake):
    lake.sql("""CREATE TABLE a AS SELECT 1 AS x; CREATE TABLE staged AS FROM a; CREATE TABLE c AS FROM staged;
                CREATE TABLE spare AS FROM a; CREATE VIEW v AS FROM c; CREATE EXPOSURE e DEPENDS ON (c);
                DROP TABLE staged; DROP TABLE spare; CREATE TABLE staged (x INT); ALTER TABLE a RENAME COLUMN x TO y""")
    SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db").rename_table("default.a", "default.b")
    assert names(lake, "UPSTREAM OF v.x", "--read-only") == ["c.x", "staged.x", "b.y"]
    assert lake.sql("SELECT type FROM (SHOW LINEAGE DOWNSTREAM OF b)") == [
        *(["dropped table"], ["table"], ["view"], ["exposure"])
    ]
    assert names(lake, "OF staged") == []
    lake.sql("ALTER TABLE c ADD FORMAT DELTA; CONVERT TO DELTA c")
    lake.run("backup", "saved")
    lake.run("--lake", "copy", "restore", "saved")
    assert names(lake, "OF c", "--lake", "copy") == ["staged", "b", "v", "e"]
    # Views and exposures read whatever has the name.
    lake.sql("DROP TABLE c; CREATE TABLE c AS SELECT y AS x FROM b")
    assert names(lake, "OF c") == ["b", "v", "e"]
    lake.sql("CREATE OR REPLACE TABLE c AS SELECT 1 AS x; ALTER VIEW v AS FROM b")
    assert names(lake, "OF c") == ["e"]


@without_hudi("it cannot drop a column")
def test_a_change_that_breaks_a_view_needs_cascade(lake, using):
    lake.sql(f"""CREATE TABLE t (shown INT, tested INT, inner_one INT, copied INT, spare INT, old INT) {using}
                   TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true');
                 CREATE VIEW v AS WITH w AS (SELECT * FROM t WHERE tested > 0)
                   SELECT shown FROM w WHERE EXISTS (FROM (SELECT old, inner_one FROM t));
                 CREATE VIEW top AS FROM v; CREATE EXPOSURE e DEPENDS ON (top);
                 CREATE TABLE u AS SELECT copied FROM t""")
    for column in ("shown", "tested", "inner_one"):
        message = lake.fails(f"ALTER TABLE t DROP COLUMN {column}")
        assert "would break the view default.top, the view default.v; it also feeds the exposure e" in message
        assert "CASCADE" in message
    assert "retyping column shown" in lake.fails("ALTER TABLE t ALTER COLUMN shown TYPE BIGINT")
    done = lake.run(
        "sql",
        stdin="""ALTER TABLE t ALTER COLUMN tested TYPE BIGINT; ALTER TABLE t DROP COLUMN spare; FROM top;
                 ALTER TABLE t DROP COLUMN copied; ALTER TABLE t ALTER COLUMN shown TYPE BIGINT CASCADE;
                 ALTER TABLE t RENAME COLUMN old TO new; ALTER TABLE t DROP COLUMN shown CASCADE;
                 DROP VIEW v; ALTER TABLE t DROP COLUMN tested""",
    )
    assert [line.split(" of ")[0] for line in done.stderr.splitlines() if "column" in line] == [
        "warning: dropping column copied",
        *["warning: retyping column shown"] * 2,
        *["warning: renaming column old"] * 2,
        *["warning: dropping column shown"] * 2,
    ]
    assert "which feeds default.u.copied" in done.stderr


def test_a_view_needs_the_columns_that_it_leaves_out_or_lines_up(lake):
    lake.sql("""CREATE TABLE t (a INT, b INT); CREATE VIEW v AS SELECT * EXCLUDE (a) FROM t;
                CREATE TABLE u (a INT, b INT); CREATE VIEW w AS SELECT count(*) FROM (FROM u UNION ALL SELECT 1, 2)""")
    assert "default.v" in lake.fails("ALTER TABLE t DROP COLUMN a")
    assert "default.w" in lake.fails("ALTER TABLE u DROP COLUMN a")


def test_a_view_that_another_engine_made_counts(lake):
    lake.sql("CREATE TABLE t (id BIGINT, other INT)")
    version = {
        "version-id": 1,
        "timestamp-ms": 0,
        "schema-id": 0,
        "summary": {},
        "default-namespace": ["default"],
        "representations": [{"type": "sql", "sql": "SELECT id FROM t WHERE id > 41", "dialect": "spark"}],
    }
    schema = {"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "type": "long", "required": False}]}
    view = {"name": "v", "schema": schema, "view-version": version, "properties": {}}
    Server(lake).admin.ask("POST", "namespaces/default/views", view)
    assert "default.v" in lake.fails("ALTER TABLE t DROP COLUMN id")
    assert lake.sql("SELECT name, statement FROM (SHOW LINEAGE OF t.id)") == [
        ["default.v.id", "CREATE VIEW default.v AS SELECT id FROM t WHERE id > ?"]
    ]


def test_what_a_user_may_not_see_is_left_out(lake):
    lake.sql("""CREATE USER ana; CREATE TABLE secret AS SELECT 1 AS x; CREATE TABLE open AS SELECT 1 AS x, 2 AS y;
                CREATE TABLE mixed AS SELECT open.x FROM open, secret; CREATE VIEW hidden AS FROM open;
                CREATE EXPOSURE theirs DEPENDS ON (hidden); COPY mixed TO 'secret.csv';
                GRANT SELECT (x) ON TABLE mixed TO ana; GRANT ALL ON TABLE open TO ana""")
    shown = lake.sql("SHOW LINEAGE OF mixed; SHOW LINEAGE OF open; FROM system.lineage; SHOW EXPOSURES", "--as", "ana")
    assert len(shown) == 3
    message = lake.fails("ALTER TABLE open DROP COLUMN y", "--as", "ana")
    assert "1 that you may not see" in message
    assert not any(name in str(shown) + message for name in ("secret", "hidden", "theirs"))
    for statement in ("SHOW LINEAGE OF {}", "SHOW LINEAGE OF default.{}.x", "CREATE EXPOSURE e DEPENDS ON ({})"):
        absent = lake.fails(statement.format("absent"), "--as", "ana")
        assert lake.fails(statement.format("secret"), "--as", "ana") == absent.replace("absent", "secret")
    assert "denied" in lake.fails("DROP EXPOSURE theirs", "--as", "ana")


@pytest.mark.parametrize("name", ["it's", "a.b", "país <b>"])
def test_names_stay_text(lake, name):
    lake.sql(f"CREATE TABLE `{name}` AS SELECT 1 AS `{name}`; CREATE VIEW `v{name}` AS FROM `{name}`")
    lake.sql(f"CREATE TABLE t AS FROM `v{name}`")
    assert names(lake, f"UPSTREAM OF t.`{name}`") == [f"`v{name}`.`{name}`", f"`{name}`.`{name}`"]
