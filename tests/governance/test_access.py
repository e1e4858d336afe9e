"""Every kind of statement, as each kind of user."""

import shutil

import pytest

from conftest import Lake

# ana owns the tables. rex has every right on them but is under their policies. una has no grant at all.
WORLD = (
    """
CREATE USER ana; CREATE USER rex; CREATE USER una;
CREATE SCHEMA hr; GRANT CREATE ON SCHEMA hr TO USER ana; GRANT CREATE ON SCHEMA hr TO USER rex;
CREATE FUNCTION hr.hide(v STRING) RETURN CASE WHEN current_user() = 'rex' THEN '***' ELSE v END;
CREATE FUNCTION hr.north(r STRING) RETURN current_user() <> 'rex' OR r = 'north';
CREATE TABLE hr.t (id INT, region STRING, tax STRING);
INSERT INTO hr.t VALUES (1, 'north', 'secret-1'), (2, 'south', 'secret-2');
ALTER TABLE hr.t CREATE BRANCH b; ALTER TABLE hr.t CREATE TAG old;
INSERT INTO hr.t VALUES (3, 'south', 'secret-3');
CREATE TABLE hr.d USING DELTA TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true') AS FROM hr.t;
CREATE TABLE hr.h USING HUDI AS FROM hr.t;
CREATE VIEW hr.v AS SELECT * FROM hr.t;
COPY (SELECT 9 AS id, 'north' AS region, 'x' AS tax) TO 'in/rows.parquet';
EXPORT CONTRACT hr.h TO 'in.yaml'; ALTER TABLE hr.h SET CONTRACT 'in.yaml';
"""
    + "".join(
        f"""ALTER TABLE hr.{t} OWNER TO ana; GRANT ALL ON TABLE hr.{t} TO USER rex;
    ALTER TABLE hr.{t} ALTER COLUMN tax SET MASK hr.hide; ALTER TABLE hr.{t} SET ROW FILTER hr.north ON (region);"""
        for t in "tdh"
    )
    + "ALTER VIEW hr.v OWNER TO ana; GRANT SELECT ON VIEW hr.v TO USER rex"
)

# The least of these who may run each statement. Those after them may too.
USERS = ["una", "rex", "ana", "lake_owner"]
STATEMENTS = {
    "una": """
        SELECT 1
        SHOW SCHEMAS
        SHOW GRANTS
        SHOW TOKENS
        SET timezone = 'UTC'
        SHOW CATALOGS
        SEARCH 'tax'
        SELECT * FROM system.tables, information_schema.columns
        BEGIN; ROLLBACK""",
    "rex": """
        SELECT * FROM hr.t
        SELECT * FROM hr.v
        SUMMARIZE hr.t
        SHOW LINEAGE OF hr.t.tax
        CREATE EXPOSURE e DEPENDS ON (hr.t)
        USE hr
        SHOW TABLES IN hr
        DESCRIBE hr.t
        SHOW CONTRACT hr.t
        DESCRIBE SCHEMA hr
        SHOW TAGS ON TABLE hr.t
        EXPLAIN SELECT * FROM hr.t
        INSERT INTO hr.t VALUES (4, 'north', 'x')
        UPDATE hr.t SET id = id + 10
        DELETE FROM hr.d
        MERGE INTO hr.t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE
        CREATE TABLE hr.copy AS FROM hr.t
        CREATE MATERIALIZED VIEW hr.m AS FROM hr.t
        CREATE STREAMING TABLE hr.s AS FROM STREAM hr.d
        APPLY CHANGES INTO hr.c FROM STREAM table_changes('hr.t') KEYS (id)
        CREATE VIEW hr.w AS FROM hr.t""",
    "ana": """
        SELECT * FROM hr.t.files
        SELECT * FROM hr.t.partitions
        SELECT * FROM hr.t.snapshots
        DESCRIBE HISTORY hr.d
        DESCRIBE DETAIL hr.d
        EXPLAIN ANALYZE SELECT * FROM hr.t
        INSERT OVERWRITE hr.t VALUES (4, 'north', 'x')
        TRUNCATE TABLE hr.t
        INSERT WITH SCHEMA EVOLUTION INTO hr.t BY NAME SELECT 4 AS id, 1 AS more
        ALTER TABLE hr.t ADD COLUMN more INT
        ALTER TABLE hr.t RENAME COLUMN tax TO other
        ALTER TABLE hr.t SET TBLPROPERTIES ('a' = 'b')
        ALTER TABLE hr.t UNSET TBLPROPERTIES IF EXISTS ('a')
        ALTER TABLE hr.d ADD CONSTRAINT c CHECK (tax <> 'guess')
        ALTER TABLE hr.t RENAME TO hr.u
        ALTER TABLE hr.t CREATE BRANCH c
        ALTER TABLE hr.t DROP TAG old
        ALTER TABLE hr.t MERGE BRANCH b
        ALTER TABLE hr.t ADD FORMAT DELTA
        ALTER TABLE hr.t ADOPT
        ALTER TABLE hr.t DROP CONTRACT IF EXISTS
        VALIDATE CONTRACT hr.h
        ALTER TABLE hr.t ALTER COLUMN tax SET TAGS ('pii' = 'national_id')
        ALTER VIEW hr.v UNSET TAGS ('a')
        COMMENT ON COLUMN hr.v.id IS 'a'
        ALTER VIEW hr.v SET TBLPROPERTIES ('a' = 'b')
        RESTORE TABLE hr.d TO VERSION AS OF 0
        ANALYZE TABLE hr.t COMPUTE STATISTICS
        OPTIMIZE hr.t
        VACUUM hr.d
        ERASE FROM hr.d WHERE id = 1 FORCE
        CALL system.expire_snapshots('hr.t')
        CALL system.rewrite_manifests('hr.t')
        CALL system.ancestors_of('hr.t')
        CREATE TABLE hr.clone SHALLOW CLONE hr.d
        CREATE OR REPLACE TABLE hr.t AS SELECT 1 AS id, 'a' AS region, 'b' AS tax
        CREATE OR REPLACE VIEW hr.v AS SELECT 1 AS id
        DROP TABLE hr.t PURGE
        DROP VIEW hr.v
        GRANT SELECT ON TABLE hr.t TO USER una
        REVOKE ALL ON TABLE hr.t FROM USER rex
        ALTER TABLE hr.t ALTER COLUMN tax DROP MASK
        ALTER TABLE hr.t DROP ROW FILTER
        ALTER TABLE hr.t OWNER TO rex""",
    "lake_owner": """
        SELECT * FROM 'in/rows.parquet'
        SELECT * FROM read_parquet('lake/hr/t/data/*.parquet')
        SELECT * FROM read_blob('lake/catalog.db')
        SELECT * FROM glob('lake/**')
        SELECT * FROM parquet_metadata('in/rows.parquet')
        SELECT * FROM parquet.`in`
        SELECT * FROM delta.`lake/hr/d`
        SELECT * FROM iceberg.`lake/hr/t`
        SELECT * FROM hudi.`lake/hr/h`
        SELECT * FROM system.audit
        SHOW LINEAGE OF 'in'
        COPY (SELECT 1 AS id) TO 'out.csv'
        COPY INTO hr.t FROM 'in' FILEFORMAT = PARQUET
        CALL system.add_files('hr.t', 'parquet.`in`')
        CREATE TABLE hr.placed (id INT) LOCATION 'elsewhere'
        CREATE TABLE hr.placed (id INT) TBLPROPERTIES ('write.data.path' = '{folder}/elsewhere')
        ALTER TABLE hr.t SET TBLPROPERTIES ('write.metadata.path' = '{folder}/elsewhere')
        CONVERT TO DELTA parquet.`in`
        ALTER TABLE hr.t SET CONTRACT 'in.yaml'
        SHOW CONTRACT CHANGES OF hr.t TO 'in.yaml'
        EXPORT CONTRACT hr.t TO 'out.yaml'
        CREATE SCHEMA more
        COMMENT ON SCHEMA hr IS 'a'
        ALTER SCHEMA hr SET TAGS ('a')
        DROP SCHEMA hr CASCADE
        CREATE USER more
        CREATE ROLE more
        DROP USER una
        GRANT ROLE lake_admin TO USER una
        GRANT READ FILES ON LOCATION 'in' TO USER una
        CREATE TOKEN FOR USER ana
        CREATE SHARE s
        CREATE RECIPIENT r
        CREATE OR REPLACE FUNCTION hr.hide(v STRING) RETURN v
        CREATE CREDENTIAL c (TYPE S3, KEY_ID 'a', SECRET 'b')
        DETACH IF EXISTS other
        SET memory_limit = '1GB'""",
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The lake in place, and a copy to put it back from."""
    lake = Lake(tmp_path_factory.mktemp("world"))
    lake.sql(WORLD)
    return lake, shutil.copytree(lake.folder, tmp_path_factory.mktemp("saved") / "copy")


def put_back(lake, saved):
    shutil.rmtree(lake.folder)
    shutil.copytree(saved, lake.folder)


@pytest.fixture
def hr(world):
    put_back(*world)
    return world[0]


def table_files(lake):
    return {file: file.stat().st_size for file in lake.folder.rglob("*") if "catalog.db" not in file.name}


@pytest.mark.parametrize(
    ("least", "statement"), [(user, line.strip()) for user, text in STATEMENTS.items() for line in text.split("\n")[1:]]
)
def test_who_may_run(hr, least, statement):
    statement = statement.replace("{folder}", str(hr.folder))
    before = table_files(hr)
    for user in USERS[: USERS.index(least)]:
        message = hr.fails(statement, "--as", user)
        assert "denied" in message or (user == "una" and "does not exist" in message), user
        assert "secret" not in message
        assert table_files(hr) == before
    output = hr.run("sql", "--as", least, stdin=statement).stdout
    assert least not in ("una", "rex") or "secret" not in output
    if least != "una":
        refused = hr.sql("SELECT DISTINCT user_name FROM system.audit WHERE NOT allowed")
        assert sorted(user for [user] in refused) == sorted(USERS[: USERS.index(least)])


def test_nobody_runs_as_an_unknown_user_or_a_role(hr):
    for name in ("nobody", "public", "lake_admin"):
        assert "denied" in hr.fails("SELECT 1", "--as", name)


@pytest.mark.parametrize(
    "source",
    [
        "hr.t",
        "hr.d",
        "hr.h",
        "hr.v",
        "hr.t VERSION AS OF 'old'",
        "hr.t.branch_b",
        "hr.t.tag_old",
        "hr.d VERSION AS OF 0",
        "hr.h TIMESTAMP AS OF now()",
        "table_changes('hr.d', 0)",
        "(WITH t AS (FROM hr.t) FROM t)",
        "lochan.HR.T",
    ],
)
def test_policies_hold_in(hr, source):
    assert hr.sql(f"SELECT id, tax FROM {source}", "--as", "rex") == [[1, "***"]]
    assert hr.value(f"SELECT count(*) FROM {source}", "--as", "rex") == 1
    assert hr.value(f"SELECT count(*) FROM {source} WHERE tax = 'secret-1'", "--as", "rex") == 0
    assert hr.sql(f"SELECT id FROM {source} JOIN (SELECT 2 AS id) USING (id)", "--as", "rex") == []
    assert [2, "secret-2"] in hr.sql(f"SELECT id, tax FROM {source}", "--as", "ana")


@pytest.mark.parametrize("table", ["hr.t", "hr.d", "hr.h"])
@pytest.mark.parametrize(
    "probe",
    [
        "SELECT * FROM {} WHERE CAST(region AS INT) = 1",
        "SELECT * FROM {} WHERE CAST(tax AS INT) = 1",
        "SELECT * FROM {} WHERE CASE WHEN id > 1 THEN error(region) END",
        "DELETE FROM {} WHERE CASE WHEN id > 1 THEN error(region) END",
        "UPDATE {} SET id = CAST(tax AS INT)",
        "SELECT stats(region), stats(tax) FROM {}",
        "SELECT min(tax), max(region) FROM {}",
        "EXPLAIN SELECT max(region) FROM {} WHERE tax > 's'",
    ],
)
def test_no_hidden_value_shows_in_a_result_or_an_error(hr, table, probe):
    done = hr.run("sql", "--as", "rex", stdin=probe.format(table), status=None)
    assert done.returncode in (0, 1)
    assert not any(word in done.stdout + done.stderr for word in ("secret", "south"))


@pytest.mark.parametrize("table", ["hr.t", "hr.d", "hr.h"])
def test_changes_touch_only_visible_rows_and_keep_masked_values(hr, table):
    hidden = [[2, "secret-2"], [3, "secret-3"]]
    rows = f"SELECT id, tax FROM {table} ORDER BY id"
    hr.sql(f"UPDATE {table} SET id = -id; DELETE FROM {table} WHERE tax = 'secret-1'", "--as", "rex")
    assert hr.sql(rows) == [[-1, "secret-1"], *hidden]
    hr.sql(f"MERGE INTO {table} t USING (SELECT 2 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE", "--as", "rex")
    hr.sql(f"DELETE FROM {table}", "--as", "rex")
    assert hr.sql(rows) == hidden


def test_a_copy_holds_what_its_maker_saw(hr):
    hr.sql("CREATE TABLE hr.copy AS FROM hr.t; CREATE VIEW hr.w AS FROM hr.t", "--as", "rex")
    assert hr.sql("FROM hr.copy") == hr.sql("FROM hr.w", "--as", "rex") == [[1, "north", "***"]]


def test_a_clone_is_under_its_sources_policies(hr):
    hr.sql("CREATE TABLE hr.clone SHALLOW CLONE hr.d; GRANT SELECT ON TABLE hr.clone TO USER rex", "--as", "ana")
    for change in ("SELECT 1", "UPDATE hr.clone SET id = id"):
        hr.sql(change)
        assert hr.sql("FROM hr.clone", "--as", "rex") == [[1, "north", "***"]]


def test_a_grant_covers_the_files_that_a_table_was_given(lake):
    lake.sql(f"""CREATE TABLE source USING DELTA AS SELECT 'x' AS v;
                 CREATE TABLE clone SHALLOW CLONE source; CREATE TABLE again SHALLOW CLONE clone;
                 COPY (SELECT 'x' AS v) TO 'in/a.parquet';
                 CREATE TABLE added (v STRING); CALL system.add_files('added', 'parquet.`in`');
                 CREATE TABLE apart TBLPROPERTIES ('write.data.path' = '{lake.folder}/apart') AS FROM source""")
    assert lake.sql("FROM system.audit") == []
    lake.sql("CREATE USER ana")
    for table in ("clone", "again", "added", "apart"):
        lake.sql(f"GRANT SELECT ON TABLE {table} TO USER ana")
        assert lake.sql(f"FROM {table}", "--as", "ana") == [["x"]]
    assert "denied" in lake.fails("FROM 'in/a.parquet'", "--as", "ana")
    lake.sql("CREATE FUNCTION hide(v STRING) RETURN '*'; ALTER TABLE source ALTER COLUMN v SET MASK hide")
    assert "denied" in lake.fails("FROM clone", "--as", "ana")


@pytest.mark.parametrize("table", ["hr.t", "hr.d", "hr.h"])
def test_writing_back_what_a_mask_shows_keeps_the_true_value(hr, table):
    merge = f"MERGE INTO {table} t USING {table} s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *"
    hr.sql(f"UPDATE {table} SET tax = tax; {merge}", "--as", "rex")
    assert hr.value(f"SELECT tax FROM {table} WHERE id = 1") == "secret-1"
    hr.sql(f"UPDATE {table} SET tax = 'new'", "--as", "rex")
    assert hr.value(f"SELECT tax FROM {table} WHERE id = 1") == "new"


@pytest.mark.parametrize(
    "change",
    [
        "CREATE OR REPLACE TABLE hr.t AS SELECT 'secret' AS tax, 'north' AS region, 1 AS id",
        "BEGIN; CREATE OR REPLACE TABLE hr.t AS SELECT 'secret' AS tax, 'north' AS region, 1 AS id; COMMIT",
        """ALTER TABLE hr.t DROP COLUMN tax CASCADE; ALTER TABLE hr.t ADD COLUMN tax STRING;
           UPDATE hr.t SET tax = 'secret'""",
    ],
)
@pytest.mark.parametrize("again", ["", "ALTER TABLE hr.t ALTER COLUMN tax SET MASK hr.hide;"])
def test_a_mask_holds_on_a_column_and_its_heir(hr, change, again):
    hr.sql("GRANT SELECT (region) ON TABLE hr.t TO USER una")
    hr.sql(f"{change}; {again} ALTER TABLE hr.t RENAME COLUMN tax TO code")
    assert hr.sql("SELECT code FROM hr.t", "--as", "rex") == [["***"]]
    assert hr.sql("SELECT tax FROM hr.t VERSION AS OF 'old'", "--as", "rex") == [["***"]]
    assert hr.value("SELECT min(region) FROM hr.t", "--as", "una") == "north"


@pytest.mark.parametrize(
    "function",
    [
        "f(x STRING) RETURN EXISTS (SELECT 1 FROM acl WHERE r = x)",
        "f(r STRING) RETURN listed(r)",
        "f(r STRING) RETURN r IN (SELECT r FROM acl)",
        "f(region STRING) RETURNS BOOLEAN RETURN SELECT count(*) > 0 FROM acl WHERE acl.r = region",
    ],
)
def test_no_column_of_a_mapping_table_is_taken_for_a_parameter(hr, function):
    hr.sql(f"""CREATE TABLE acl AS SELECT 'north' AS r;
               CREATE FUNCTION listed(x STRING) RETURN EXISTS (SELECT 1 FROM acl WHERE acl.r = x);
               CREATE FUNCTION {function}; ALTER TABLE hr.t SET ROW FILTER f ON (region)""")
    assert hr.sql("SELECT id FROM hr.t", "--as", "rex") == [[1]]
    assert hr.sql("SELECT r FROM (SELECT region AS r FROM hr.t) WHERE f(r)") == [["north"]]
    assert "another name" in hr.fails("CREATE FUNCTION g(r STRING) RETURN EXISTS (FROM acl WHERE acl.r = r)")


def test_a_policy_that_queries_a_table_fails_without_the_value(hr):
    hr.sql("""CREATE FUNCTION f(v STRING) RETURN (SELECT (v::INT + count(*))::STRING FROM hr.d);
              ALTER TABLE hr.t ALTER COLUMN tax SET MASK f""")
    message = hr.fails("FROM hr.t", "--as", "rex")
    assert "not shown" in message
    assert "secret" not in message


def test_other_products_spellings(hr):
    hr.sql("""GRANT USE CATALOG ON CATALOG lochan TO una; GRANT USE SCHEMA, SELECT ON SCHEMA hr TO `account users`;
              GRANT READ FILES ON EXTERNAL LOCATION 'in' TO una; ALTER TABLE hr.d SET AUTHORIZATION una;
              CREATE FUNCTION half(v DOUBLE COMMENT 'any') RETURNS INT COMMENT 'rounded' RETURN v / 2""")
    assert hr.sql("SELECT count(*), typeof(half(6)) FROM hr.t", "--as", "una") == [[3, "INTEGER"]]
    assert hr.sql("SHOW GRANT rex ON TABLE hr.t") == hr.sql("SHOW GRANTS ON TABLE hr.t TO rex") != []


def test_grants_and_policies_follow_renames(hr):
    hr.sql("""ALTER TABLE hr.t RENAME COLUMN tax TO code; ALTER TABLE hr.t RENAME COLUMN region TO area;
              ALTER TABLE hr.t RENAME TO hr.u; CREATE TABLE hr.t AS SELECT 1 AS id""")
    assert hr.sql("SELECT area, code FROM hr.u", "--as", "rex") == [["north", "***"]]
    assert hr.sql("FROM hr.u VERSION AS OF 'old'", "--as", "rex") == [[1, "north", "***"]]
    assert "does not exist" in hr.fails("FROM hr.t", "--as", "rex")


def test_a_hidden_table_looks_absent(hr):
    hr.sql("CREATE TABLE hr.zz (id INT)")
    for statement in ("FROM hr.{}", "DESCRIBE hr.{}", "DROP TABLE hr.{}", "INSERT INTO hr.{} VALUES (1)"):
        hidden, absent = (hr.fails(statement.format(name), "--as", "rex") for name in ("zz", "zy"))
        assert hidden.replace("zz", "zy") == absent
    for listing in ("SHOW TABLES IN hr", "SHOW GRANTS", "SHOW POLICIES"):
        assert "zz" not in str(hr.sql(listing, "--as", "rex"))


def test_a_grant_on_columns_gives_only_those(hr):
    hr.sql("GRANT SELECT (id, region) ON TABLE hr.t TO USER una")
    assert hr.value("SELECT count(*) FROM hr.t WHERE region = 'south'", "--as", "una") == 2
    for query in ("FROM hr.t", "SELECT id FROM hr.t WHERE tax > ''", "SELECT t FROM hr.t", "FROM hr.t.files"):
        assert "denied" in hr.fails(query, "--as", "una")


def test_a_view_lends_its_owners_grants(hr):
    hr.sql("CREATE VIEW hr.ids AS SELECT id FROM hr.t; GRANT SELECT ON VIEW hr.ids TO USER una", "--as", "ana")
    assert hr.value("SELECT count(*) FROM hr.ids", "--as", "una") == 3
    hr.sql("ALTER TABLE hr.t OWNER TO lake_owner")
    assert "secret" not in hr.fails("FROM hr.ids", "--as", "una")


def test_roles_nest_and_revoking_takes_effect(hr):
    hr.sql("""CREATE ROLE a; CREATE ROLE b; GRANT ROLE a TO ROLE b; GRANT ROLE b TO USER una;
              GRANT SELECT ON SCHEMA hr TO ROLE a""")
    assert hr.sql("SELECT count(*), is_member('a') FROM hr.t", "--as", "una") == [[3, True]]
    hr.fails("GRANT ROLE b TO ROLE a")
    hr.sql("REVOKE ROLE a FROM ROLE b")
    assert "does not exist" in hr.fails("FROM hr.t", "--as", "una")


def test_a_new_user_inherits_nothing_from_a_dropped_one(hr):
    hr.sql("DROP USER rex; CREATE USER rex")
    assert "does not exist" in hr.fails("FROM hr.t", "--as", "rex")


def test_a_grant_on_a_location_reaches_nothing_else(hr):
    hr.sql("GRANT READ FILES ON LOCATION 'in' TO USER una; COPY (SELECT 1) TO 'inner/a.csv'")
    (hr.folder / "in/link").symlink_to(hr.path / "hr/t/data")
    assert hr.value("SELECT id FROM 'in/rows.parquet'", "--as", "una") == 9
    for path in (
        "inner/a.csv",
        "in/../inner/a.csv",
        "in/link/*.parquet",
        "in/*/*.parquet",
        "in*/a.csv",
        "in/*/../../inner/a.csv",
    ):
        assert "denied" in hr.fails(f"FROM '{path}'", "--as", "una"), path
    assert "denied" in hr.fails("COPY (SELECT 1) TO 'in/out.csv'", "--as", "una")


def test_a_grant_on_the_warehouse_opens_no_table_and_not_the_catalog(hr):
    hr.sql("GRANT READ FILES, WRITE FILES ON LOCATION '.' TO USER rex")
    for statement in (
        "FROM 'lake/hr/t/data/*.parquet'",
        "FROM delta.`lake/hr/d`",
        "FROM read_blob('lake/catalog.db')",
        "CALL system.register_table('hr.again', 'lake/hr/t')",
        "CREATE TABLE hr.again USING DELTA LOCATION 'lake/hr/d'",
        "CREATE TABLE hr.mine (id INT, tax STRING); CALL system.add_files('hr.mine', 'parquet.`lake/hr/t/data`')",
    ):
        assert "denied" in hr.fails(statement, "--as", "rex"), statement


def test_the_audit_log_has_statements_without_their_literals(hr):
    hr.sql("SELECT id FROM hr.t WHERE tax = 'needle' AND id = 4711 -- needle", "--as", "rex")
    hr.fails("DELETE FROM hr.t WHERE tax = 'needle'", "--as", "una")
    hr.sql("INSERT INTO hr.t VALUES (4, 'north', \"needle\")")
    token = hr.records("CREATE TOKEN FOR USER rex")[0]["token"]
    seen = hr.sql("SELECT user_name, objects, allowed FROM system.audit WHERE user_name <> 'lake_owner' ORDER BY 1")
    assert seen == [["rex", "hr.t", True], ["una", "hr, hr.t", False]]
    stored = b"".join(file.read_bytes() for file in hr.path.glob("catalog.db*"))
    assert not any(word.encode() in stored for word in ("needle", "id = 4711", token))


def test_a_backup_keeps_the_rules(hr):
    hr.run("backup", "saved")
    hr.run("restore", "saved", "--lake", "again")
    assert hr.sql("FROM hr.t", "--lake", "again", "--as", "rex") == [[1, "north", "***"]]


@pytest.mark.parametrize(
    "command", [["backup", "out"], ["ingest", "in/rows.parquet", "--into", "hr.t"], ["verify", "hr.t"]]
)
def test_commands_are_held_to_the_same_rules(hr, command):
    message = hr.run(*command, "--as", "rex", status=None)
    assert message.returncode != 0
    assert "denied" in message.stderr + message.stdout


def test_a_schema_takes_its_functions_along_unless_a_policy_outside_it_calls_one(lake):
    lake.sql("""CREATE SCHEMA s; CREATE SCHEMA s.inner; CREATE FUNCTION s.inner.hide(v INT) RETURN 0;
                CREATE SCHEMA sa; CREATE FUNCTION sa.other(v INT) RETURN 0;
                CREATE TABLE s.t (n INT); ALTER TABLE s.t ALTER COLUMN n SET MASK s.inner.hide;
                CREATE TABLE u (n INT); ALTER TABLE u ALTER COLUMN n SET MASK s.inner.hide""")
    assert "it has the function" in lake.fails("DROP SCHEMA s.inner")
    assert "a policy of default.u calls it" in lake.fails("DROP SCHEMA s CASCADE")
    lake.sql("FROM s.t; ALTER TABLE u ALTER COLUMN n DROP MASK; DROP SCHEMA s CASCADE")
    assert lake.sql("SELECT name FROM (SHOW USER FUNCTIONS)") == [["other"]]
