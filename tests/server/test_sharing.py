"""The Delta Sharing server, with the protocol's own Python client and with bare requests."""

import datetime as dt
import json
import stat
import time
from decimal import Decimal

import delta_sharing
import pytest
import requests

from conftest import without_hudi
from serving import Server
from sharing import DELTA, Partner, fetch, share

pytestmark = pytest.mark.filterwarnings("ignore:The copy keyword")  # The client's, to pandas.

BOTH = [False, True]  # For use_delta_format.
ON_READ = {
    "iceberg": "'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read'",
    "delta": "delta.enableDeletionVectors = true, delta.columnMapping.mode = 'name'",
}


def test_the_client_reads_a_table_an_old_version_and_changes(lake, table_format, using):
    partner = share(
        lake,
        f"""CREATE TABLE t (id BIGINT, region STRING, note STRING) {using} PARTITIONED BY (region);
            INSERT INTO t VALUES (1, 'north', 'a'), (2, 'north', 'b'), (3, 'a/b c', NULL);
            INSERT INTO t VALUES (4, NULL, 'd');
            UPDATE t SET note = 'z' WHERE id = 1""",
        "t WITH HISTORY",
    )
    client = delta_sharing.SharingClient(str(partner.profile))
    assert [(table.share, table.schema, table.name) for table in client.list_all_tables()] == [("s", "default", "t")]
    one, two, three = (2, 3, 4) if table_format == "hudi" else (1, 2, 3)  # Hudi's CREATE makes a version.
    assert partner.version("t") == three
    first = [[1, "north", "a"], [2, "north", "b"], [3, "a/b c", None]]
    times = [row[0] for row in lake.sql("SELECT committed_at FROM t.snapshots ORDER BY committed_at DESC")]
    assert partner.version("t", startingTimestamp=times[1]) == two
    for is_delta in BOTH:
        how = {"use_delta_format": is_delta}
        assert partner.rows("T", **how) == [[1, "north", "z"], *first[1:], [4, None, "d"]]
        assert partner.rows("t", version=one, **how) == first == partner.rows("t", timestamp=times[2], **how)
        assert partner.rows("t", version=0, **how) == []
        assert len(partner.rows("t", limit=1, **how)) == 1
        inserted = [[*row, "insert", one] for row in first]
        assert partner.changes("t", starting_version=0, ending_version=one, **how) == inserted
        # The row that the update only copied is no change.
        assert partner.changes("t", starting_timestamp=times[1], **how) == [
            [1, "north", "a", "delete", three],
            [1, "north", "z", "insert", three],
            [4, None, "d", "insert", two],
        ]
    assert f"no version 9; ask for one from 0 to {three}" in partner.refusal("t", body={"version": 9})
    assert lake.sql("SHOW LINEAGE DOWNSTREAM OF t") == []
    followed = partner.lines("t", "query", {"startingVersion": two, "endingVersion": 99})
    assert [(kind, file["version"]) for line in followed for kind, file in line.items()] == [
        ("add", two),
        ("remove", three),
        ("add", three),
    ]


def test_a_stored_feed_is_served_as_it_is(lake):
    partner = share(
        lake,
        """CREATE TABLE t (id INT, p STRING) USING DELTA PARTITIONED BY (p)
             TBLPROPERTIES (delta.enableChangeDataFeed = true);
           INSERT INTO t VALUES (1, 'a'), (2, 'a'); UPDATE t SET id = 7 WHERE id = 1""",
        "t WITH HISTORY",
    )
    for is_delta in BOTH:
        assert partner.changes("t", starting_version=2, use_delta_format=is_delta) == [
            [1, "a", "update_preimage", 2],
            [7, "a", "update_postimage", 2],
        ]
    assert [list(line) for line in partner.lines("t", "query", {"startingVersion": 2})] == [["remove"], ["add"]]


@without_hudi("it has neither deletes by position nor renames")
def test_deletes_and_renames_take_the_delta_format_and_history(lake, table_format, using):
    create = f"(id BIGINT, a STRING, b STRING) {using} TBLPROPERTIES ({ON_READ[table_format]})"
    fill = "VALUES (1, 'a1', 'b1'), (2, 'a2', 'b2'), (3, 'a3', 'b3')"
    partner = share(
        lake,
        f"""CREATE TABLE holed {create}; INSERT INTO holed {fill}; DELETE FROM holed WHERE id = 2;
            CREATE TABLE swapped {create}; INSERT INTO swapped {fill};
            ALTER TABLE swapped RENAME COLUMN a TO c; ALTER TABLE swapped RENAME COLUMN b TO a;
            CREATE TABLE cut {create}; INSERT INTO cut {fill}; ALTER TABLE cut DROP COLUMN b""",
        "holed",
        "swapped",
        "cut",
    )
    assert "still hold deleted rows" in partner.refusal("holed", capabilities=DELTA)
    assert "still hold dropped columns" in partner.refusal("cut", capabilities=DELTA)
    assert partner.rows("swapped") == [[1, "a1", "b1"], [2, "a2", "b2"], [3, "a3", "b3"]]
    assert "takes the delta response format with the reader features columnMapping" in partner.refusal("swapped")

    lake.sql("ALTER SHARE s ALTER TABLE holed WITH HISTORY; OPTIMIZE cut FULL")
    assert partner.rows("holed") == [[1, "a1", "b1"], [3, "a3", "b3"]]
    assert "deletionVectors" in partner.refusal("holed")
    assert "deletionVectors" in partner.refusal("holed", capabilities="responseformat=delta")
    assert partner.rows("cut") == [[1, "a1"], [2, "a2"], [3, "a3"]]
    for is_delta in BOTH:
        assert partner.changes("holed", starting_version=2, use_delta_format=is_delta) == [[2, "a2", "b2", "delete", 2]]


def test_types_arrive_and_what_cannot_is_refused(lake):
    partner = share(
        lake,
        """CREATE TABLE typed PARTITIONED BY (day, bucket(2, id)) AS SELECT 1 AS id, DATE '2026-02-01' AS day,
             1.50::DECIMAL(9,2) AS price, TIMESTAMP '2026-02-01 10:00:00' AS local, {'x': 1} AS point, true AS ok;
           ALTER TABLE typed ALTER COLUMN id TYPE BIGINT; ALTER TABLE typed ADD COLUMN later STRING;
           CREATE TABLE uuids AS SELECT uuid() AS id;
           CREATE TABLE defaulted TBLPROPERTIES ('format-version' = 3) AS SELECT 1 AS id;
           ALTER TABLE defaulted ADD COLUMN n INT DEFAULT 7;
           CREATE TABLE logged (id INT, v INT) USING HUDI TBLPROPERTIES (type = 'mor', primaryKey = 'id');
           INSERT INTO logged VALUES (1, 1), (2, 2); UPDATE logged SET v = 5 WHERE id = 1""",
        "typed",
        "uuids",
        "defaulted",
        "logged",
    )
    local = dt.datetime.fromisoformat("2026-02-01 10:00")
    for is_delta in [None, *BOTH]:
        assert partner.rows("typed", use_delta_format=is_delta) == [
            [1, dt.date(2026, 2, 1), Decimal("1.50"), local, {"x": 1}, True, None]
        ]
    assert "400 s.default.uuids: the protocol has no type UUID, which id has" in partner.refusal("uuids")
    assert "would show NULL for its default; its owner can" in partner.refusal("defaulted", capabilities=DELTA)
    assert "changes in logs" in partner.refusal("logged", capabilities=DELTA)
    assert "recipients cannot read" in lake.run("sql", "-c", "ALTER SHARE s ADD TABLE logged").stderr
    lake.sql("OPTIMIZE defaulted FULL; OPTIMIZE logged FULL")
    assert partner.rows("defaulted") == [[1, 7]]
    assert partner.rows("logged") == [[1, 5], [2, 2]]


def test_files_that_differ_from_their_table(lake):
    partner = share(
        lake,
        """COPY (SELECT 1 AS id, 'a' AS p) TO 'folder' (FORMAT parquet, PARTITION_BY (p));
           CREATE TABLE adopted USING PARQUET LOCATION 'folder'; CONVERT TO ICEBERG adopted;
           COPY (SELECT 1 AS id) TO 'orcs/1.orc';
           CREATE TABLE orc USING ORC LOCATION 'orcs'; CONVERT TO ICEBERG orc;
           CREATE TABLE wide USING DELTA TBLPROPERTIES (delta.enableTypeWidening = true) AS SELECT 1 AS n;
           ALTER TABLE wide ALTER COLUMN n TYPE DOUBLE""",
        "adopted WITH HISTORY",
        "orc WITH HISTORY",
        "wide",
    )
    for is_delta in BOTH:
        assert partner.rows("adopted", use_delta_format=is_delta) == [[1, "a"]]
    assert "not Parquet" in partner.refusal("orc", capabilities=DELTA)
    assert partner.changes("orc", starting_version=1) == [[1, "insert", 1]]
    assert "typeWidening" in partner.refusal("wide", capabilities=DELTA)
    assert len(partner.lines("wide", "query", {}, DELTA + ",typeWidening")) == 1
    lake.sql("ALTER TABLE adopted RENAME COLUMN id TO key")
    assert "a data file lacks their ids" in partner.refusal("adopted", capabilities=DELTA)


def test_files_give_away_no_column_that_the_table_lacks(lake):
    converted = {
        "plain": ("DELTA", "'secret' AS ssn"),
        "marked": ("DELTA", "'secret' AS _ssn"),
        "iced": ("ICEBERG", "'secret' AS _ssn"),
    }
    script = "".join(
        f"""COPY (SELECT 1 AS id, {hidden}) TO '{name}/a.parquet';
            CREATE TABLE {name} (id INT) USING PARQUET LOCATION '{name}'; CONVERT TO {target} {name};"""
        for name, (target, hidden) in converted.items()
    )
    script += """
        COPY (SELECT 1 AS id, 'flu' AS diagnosis) TO 'pathed' (FORMAT parquet, PARTITION_BY (diagnosis));
        CREATE TABLE pathed USING PARQUET LOCATION 'pathed'; CONVERT TO ICEBERG pathed;
        ALTER TABLE pathed DROP PARTITION FIELD diagnosis; ALTER TABLE pathed DROP COLUMN diagnosis;
        CREATE TABLE delta USING DELTA TBLPROPERTIES (delta.enableRowTracking = true) AS FROM range(2) r(id);
        CREATE TABLE iceberg TBLPROPERTIES ('format-version' = 3, 'write.delete.mode' = 'copy-on-write') AS FROM delta;
        CREATE TABLE hudi USING HUDI AS FROM delta;
        DELETE FROM delta WHERE id = 0; DELETE FROM iceberg WHERE id = 0; DELETE FROM hudi WHERE id = 0"""
    leaky, stamped = [*converted, "pathed"], ["delta", "iceberg", "hudi"]
    partner = share(lake, script, *leaky, *stamped)
    for table in leaky:
        assert "still hold dropped columns" in partner.refusal(table, capabilities=DELTA), table
    lake.sql("".join(f"OPTIMIZE {table} FULL;" for table in leaky))
    for table in leaky + stamped:
        assert partner.rows(table) == [[1]], table


def test_files_that_spell_columns_in_another_case(lake):
    script = """COPY (SELECT 1 AS id, 'a' AS v) TO 'f/a.parquet'; COPY (SELECT 2 AS ID, 'b' AS V) TO 'f/b.parquet';
                CREATE TABLE t (id INT, v STRING) USING PARQUET LOCATION 'f'; CONVERT TO DELTA t"""
    partner = share(lake, script, "t WITH HISTORY")
    for capabilities in (None, DELTA):
        assert "another letter case" in partner.refusal("t", capabilities=capabilities)
    assert [row[:2] for row in partner.changes("t", starting_version=0)] == [[1, "a"], [2, "b"]]
    lake.sql("OPTIMIZE t FULL")
    assert partner.rows("t") == [[1, "a"], [2, "b"]]


def test_erase_ends_the_urls_of_written_changes(lake, table_format, using):
    script = f"""CREATE TABLE t (id INT, v STRING) {using}; INSERT INTO t VALUES (0, 'first');
                 INSERT INTO t VALUES (1, 'secret'), (2, 'b'); UPDATE t SET v = 'c' WHERE id = 1"""
    partner = share(lake, script, "t WITH HISTORY")
    # The first range starts before the row came, and the second after.
    starts = (1, partner.version("t"))
    urls = [partner.lines("t", "changes", startingVersion=start)[-1]["cdf"]["url"] for start in starts]
    lake.sql("INSERT INTO t VALUES (3, 'd')")
    assert [fetch(url).status_code for url in urls] == [200, 200]
    assert len(list(lake.folder.glob("lochan-changes-*"))) == 2
    lake.sql("ERASE FROM t WHERE id = 1 FORCE")
    assert [fetch(url).status_code for url in urls * 2] == [403] * 4
    assert list(lake.folder.glob("lochan-changes-*")) == []


def test_changes_where_columns_change_or_clash(lake):
    replaced = {
        "text": ("id INT, v INT", "id INT, v STRING"),
        "scaled": ("id INT, v DECIMAL(9,2)", "id INT, v DECIMAL(9,4)"),
        "wider": ("id INT, v INT", "id INT, v BIGINT"),
        "turned": ("id INT, v DOUBLE", "v DOUBLE, id INT"),
    }
    script = "".join(
        f"""CREATE TABLE {name} ({old}) USING HUDI PARTITIONED BY (id); INSERT INTO {name} VALUES (1, 5);
            CREATE OR REPLACE TABLE {name} ({new}) USING HUDI PARTITIONED BY (id);"""
        for name, (old, new) in replaced.items()
    )
    script += """CREATE TABLE clash AS SELECT 'mine' AS _change_type;
                 CREATE TABLE grown USING DELTA AS SELECT 1 AS id; ALTER TABLE grown ADD COLUMN v INT;
                 INSERT INTO grown VALUES (2, 2)"""
    partner = share(lake, script, *(f"{name} WITH HISTORY" for name in [*replaced, "clash", "grown"]))
    for table in ("text", "scaled"):
        assert "two ranges" in lake.fails(f"FROM table_changes('{table}', '2020-01-01')")
        assert "two ranges" in partner.refusal(table, "changes", startingVersion=1)
    for table, row in [("wider", [1, 5]), ("turned", [5, 1])]:
        assert lake.sql(f"SELECT id, v FROM table_changes('{table}', '2020-01-01') WHERE v = 5") == [[1, 5]] * 2
        assert [change[:2] for change in partner.changes(table, starting_version=1)] == [row] * 2
    assert "has a column _change_type" in partner.refusal("clash", "changes", startingVersion=1)

    for answer in (
        partner.ask("grown", "changes", startingVersion=0, includeHistoricalMetadata="true"),
        partner.ask("grown", "query", {"startingVersion": 0}),
    ):
        about = json.loads(answer.text.splitlines()[1])["metaData"]
        assert (about["version"], len(json.loads(about["schemaString"])["fields"])) == (2, 2)
    grown = partner.changes("grown", starting_version=0, use_delta_format=True)
    assert grown == [[1, None, "insert", 0], [2, 2, "insert", 2]]


def test_numbers_of_versions_outlast_expiry_and_never_return(lake):
    inserts = "".join(f"INSERT INTO t VALUES ({n});" for n in (1, 2, 3))
    script = f"CREATE TABLE t (id INT); {inserts} ALTER TABLE t CREATE BRANCH b; INSERT INTO t.branch_b VALUES (99)"
    partner = share(lake, script, "t WITH HISTORY")
    ids = [row[0] for row in lake.sql("SELECT snapshot_id FROM t.snapshots ORDER BY committed_at")]
    assert partner.rows("t", version=ids[1]) == [[1], [2]] == partner.rows("t", version=2)
    assert "404" in partner.refusal("t", body={"version": ids[3]})

    lake.sql(f"""INSERT INTO t VALUES (4); CALL system.expire_snapshots('t', snapshot_ids => ARRAY({ids[0]}))""")
    assert (partner.version("t"), partner.rows("t", version=2)) == (4, [[1], [2]])
    lake.sql(f"CALL system.rollback_to_snapshot('t', {ids[2]})")
    assert (partner.version("t"), partner.rows("t")) == (8, [[1], [2], [3]])
    assert "no version 5; ask for one from 7 to 8" in partner.refusal("t", body={"startingVersion": 5})
    lake.sql("CREATE OR REPLACE TABLE t AS SELECT 'a' AS other")
    assert "no version 8" in partner.refusal("t", body={"version": 8})


def test_hints_and_pages(lake):
    script = """CREATE TABLE t USING DELTA PARTITIONED BY (p) AS
                  SELECT i AS id, (i // 10)::INT AS p FROM range(50) r(i);
                CREATE SCHEMA z; CREATE TABLE z.u (id INT); CREATE TABLE v (id INT)"""
    partner = share(lake, script, "t", "z.u", "v AS z.w")

    def test(op, name, value, kind="int"):
        sides = [
            {"op": "column", "name": name, "valueType": kind},
            {"op": "literal", "value": value, "valueType": kind},
        ]
        return {"op": op, "children": sides}

    deep = '{"op":"not","children":[' * 20_000 + "{}" + "]}" * 20_000
    for hint, files in [
        (json.dumps(test("equal", "P", "3")), 1),
        (json.dumps({"op": "not", "children": [test("lessThan", "id", "30", "long")]}), 2),
        (json.dumps({"op": "or", "children": [test("equal", "p", "1"), test("greaterThan", "p", "3")]}), 2),
        (json.dumps({"op": "not", "children": [test("equal", "absent", "1")]}), 5),
        (json.dumps(test("lessThan", "p", "2", "string")), 5),
        ("{not json", 5),
        (deep, 5),
    ]:
        assert len(partner.urls("t", jsonPredicateHints=hint)) == files, hint[:200]
    for hints, files in [(["p >= 1", "(3 > `p`)"], 2), (["p IS NULL"], 0), (["p = 1 OR p = 2", "'", "p <> -1"], 5)]:
        assert len(partner.urls("t", predicateHints=hints)) == files, hints
    assert len(partner.urls("t", limitHint=11)) == 2
    assert len(partner.urls("t", limitHint=1, predicateHints=["id % 50 = 49"])) == 5

    *page, end = partner.lines("t", "query", {"maxFiles": 3, "includeRefreshToken": True})
    lake.sql("INSERT INTO t VALUES (50, 5)")
    tokens = end["endStreamAction"]
    *rest, end = partner.lines("t", "query", {"maxFiles": 3, "pageToken": tokens["nextPageToken"]})
    assert len({line["file"]["id"] for line in page + rest}) == 5
    assert "nextPageToken" not in end["endStreamAction"]
    assert len(partner.urls("t", refreshToken=tokens["refreshToken"])) == 5
    assert "not one that was given" in partner.refusal("t", body={"pageToken": tokens["nextPageToken"], "limitHint": 1})

    first = partner.send("shares/S/all-tables", maxResults=2).json()
    second = partner.send("shares/s/all-tables", pageToken=first["nextPageToken"]).json()
    assert [item["name"] for item in first["items"] + second["items"]] == ["t", "u", "w"]
    assert "nextPageToken" not in second
    assert [item["name"] for item in partner.send("shares/s/schemas").json()["items"]] == ["default", "z"]
    assert partner.send("shares/s").json()["share"]["name"] == "s"
    for path, parameters, status in [
        ("shares", {"maxResults": -1}, 400),
        ("shares", {"pageToken": "zz"}, 400),
        ("shares/%ff%00", {}, 404),
        ("shares/s/schemas/absent/tables", {}, 404),
        ("shares/s/schemas/z/tables/%ff/metadata", {}, 404),
        ("shares/s/schemas/z/tables/w/query", {}, 405),
        ("files/00", {"sp": "r", "sig": "0"}, 403),
    ]:
        assert partner.send(path, **parameters).status_code == status, path
    for body in ([1], {"limitHint": "x"}, {"maxFiles": 0}, {"version": [1]}, {"timestamp": "noon"}):
        assert partner.refusal("t", body=body).startswith("400"), body


def test_without_history_there_is_only_the_present(lake):
    script = "CREATE TABLE t USING DELTA AS SELECT 1 AS id; INSERT INTO t VALUES (2)"
    partner = share(lake, script, "t", flags=["--share-urls-for", "1 second"])
    for route, body, parameters in [
        ("query", {"version": 0}, {}),
        ("query", {"timestamp": "2100-01-01T00:00:00Z"}, {}),
        ("query", {"startingVersion": 0}, {}),
        ("metadata", None, {"version": 0}),
        ("changes", None, {"startingVersion": 0}),
        ("version", None, {"startingTimestamp": "2000-01-01T00:00:00Z"}),
    ]:
        assert "403 denied: s.default.t is shared without its history" in partner.refusal(
            "t", route, body, **parameters
        )
    file, end = partner.lines("t", "query", {"maxFiles": 1, "includeRefreshToken": True})
    lake.sql("DELETE FROM t")
    time.sleep(1)
    assert "URL has expired" in fetch(file["file"]["url"]).text
    assert "has expired" in partner.refusal("t", body={"pageToken": end["endStreamAction"]["nextPageToken"]})
    assert partner.urls("t", refreshToken=end["endStreamAction"]["refreshToken"]) == []


def test_tokens_grants_and_urls_end(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id; CREATE SHARE s; GRANT SELECT ON TABLE t TO SHARE s")
    server = Server(lake)
    brief, partner = Partner(lake, server, "brief", "EXPIRES IN 1 MILLISECOND"), Partner(lake, server)
    assert stat.S_IMODE(partner.profile.stat().st_mode) == 0o600
    with pytest.raises(requests.HTTPError, match=r"(?s)401.*expired"):
        brief.rows("t")
    assert server.rest(partner.token).send("GET", "namespaces").status_code == 401

    [url] = partner.urls("t")
    whole = fetch(url).content
    assert whole == next(lake.path.glob("default/t/**/*.parquet")).read_bytes()
    assert fetch(url, "HEAD").headers["Content-Length"] == str(len(whole))
    part = fetch(url, Range="bytes=4-9")
    assert (part.status_code, part.content) == (206, whole[4:10])
    assert fetch(url, Range=f"bytes={len(whole)}-").status_code == 416
    elsewhere = url.replace(b"./data".hex(), b"./../.".hex())
    for altered in (elsewhere, url[:-1], url.split("?")[0], url.replace("sp=r", "sp=w")):
        assert altered != url
        assert fetch(altered).status_code == 403

    lake.sql("REVOKE SELECT ON SHARE s FROM RECIPIENT partner")
    with pytest.raises(requests.HTTPError, match="404"):
        partner.rows("t")
    assert fetch(url).status_code == 404
    assert partner.send("shares").json() == {"items": []}

    [rotated] = lake.records("""GRANT SELECT ON SHARE s TO RECIPIENT partner;
                                ALTER RECIPIENT partner ROTATE TOKEN OLD TOKEN EXPIRES IN 1 HOUR""")
    assert json.loads(rotated["profile"])["bearerToken"] == rotated["token"]
    assert partner.version("t") == 1
    lake.sql(f"ALTER RECIPIENT partner ROTATE TOKEN PROFILE '{partner.profile}'; ALTER RECIPIENT partner RENAME TO p")
    assert partner.refusal("t").startswith("401")
    assert fetch(url).status_code == 403
    assert partner.rows("t") == [[1]]
    lake.sql("DROP RECIPIENT p")
    with pytest.raises(requests.HTTPError, match="401"):
        partner.rows("t")

    server.stop()
    kept = (lake.path / "catalog.db").read_bytes() + server.log_file.read_bytes()
    assert not any(token.encode() in kept for token in (partner.token, brief.token, rotated["token"]))
    audit = lake.sql("SELECT user_name, action, objects, allowed FROM system.audit WHERE source = 'sharing'")
    for action in ("queryTable", "readFile"):
        assert ["recipient:partner", action, "default.t, share s", True] in audit
    assert ["recipient:partner", "readFile", "share s", False] in audit
    assert ["recipient:brief", "SIGN IN", False] in [[user, action, allowed] for user, action, _, allowed in audit]


def test_policies_and_lost_rights_stop_a_share(lake):
    partner = share(
        lake,
        """CREATE USER ana; CREATE FUNCTION hide(v INT) RETURN 0; CREATE FUNCTION nothing(v INT) RETURN false;
           CREATE TABLE t USING DELTA AS SELECT 1 AS id; CREATE TABLE twin SHALLOW CLONE t;
           CREATE TABLE hers AS SELECT 2 AS id; ALTER TABLE hers OWNER TO ana""",
        "t WITH HISTORY",
        "twin",
    )
    urls = partner.urls("t") + partner.urls("twin")
    assert [fetch(url).status_code for url in urls] == [200, 200]
    for policy, undo in [
        ("ALTER COLUMN id SET MASK hide", "ALTER COLUMN id DROP MASK"),
        ("SET ROW FILTER nothing ON (id)", "DROP ROW FILTER"),
    ]:
        assert "has a mask or a row filter" in lake.fails(f"ALTER TABLE t {policy}; ALTER SHARE s ADD TABLE t")
        for route, parameters in [("query", {}), ("metadata", {}), ("changes", {"startingVersion": 0})]:
            assert "403 denied: s.default.t has a mask" in partner.refusal("t", route, **parameters)
        assert "files outside its own folder" in partner.refusal("twin")
        assert [fetch(url).status_code for url in urls] == [403, 403]
        lake.sql(f"ALTER TABLE t {undo}")

    assert "share s does not exist" in lake.fails("ALTER SHARE s ADD TABLE hers", "--as", "ana")
    assert lake.sql("SHOW SHARES; SHOW RECIPIENTS", "--as", "ana") == []
    lake.sql("ALTER SHARE s OWNER TO ana; ALTER RECIPIENT partner OWNER TO ana; GRANT SELECT ON TABLE t TO ana")
    assert "not the owner" in lake.fails("ALTER SHARE s ADD TABLE t", "--as", "ana")
    assert "WRITE FILES" in lake.fails("ALTER RECIPIENT partner ROTATE TOKEN PROFILE 'x.share'", "--as", "ana")
    lake.sql("ALTER SHARE s ADD TABLE hers", "--as", "ana")
    assert partner.rows("hers") == [[2]]
    assert "owns the share s" in lake.fails("ALTER TABLE hers OWNER TO lake_owner; DROP USER ana")
    assert "403 denied: whoever shared s.default.hers no longer owns it" in partner.refusal("hers")


def test_a_share_follows_its_table_and_not_its_name(lake):
    partner = share(lake, "CREATE TABLE t AS SELECT 1 AS id", "t")
    lake.sql("ALTER TABLE t RENAME TO u; CREATE TABLE t AS SELECT 2 AS id")
    assert partner.rows("t") == [[1]]
    lake.sql("CREATE OR REPLACE TABLE u AS SELECT 3 AS id; CONVERT TO DELTA u")
    assert partner.rows("t") == [[3]]
    assert [row[:4] for row in lake.sql("SHOW ALL IN SHARE s")] == [["default.t", "TABLE", "default.u", False]]
    lake.run("backup", "copy")
    lake.sql("DROP TABLE u; CREATE TABLE u AS SELECT 4 AS id")
    assert partner.refusal("t").startswith("404")
    assert lake.sql("SHOW ALL IN SHARE s") == []

    lake.run("--lake", "restored", "restore", "copy")
    restored = "SELECT name, token_expires_at FROM (SHOW RECIPIENTS); SELECT name FROM (SHOW ALL IN SHARE s)"
    assert lake.sql(restored, "--lake", "restored") == [["partner", None], ["default.t"]]


def test_a_name_that_is_one_table_and_the_alias_of_another(lake):
    lake.sql("""CREATE SHARE s; CREATE TABLE o (id INT); ALTER SHARE s ADD TABLE o; ALTER TABLE o RENAME TO o_old;
                CREATE TABLE o (id INT); ALTER SHARE s ADD TABLE o AS o2""")
    assert "as default.o2, and another table as default.o" in lake.fails("ALTER SHARE s REMOVE TABLE o")
    left = "SELECT shared_object FROM (SHOW ALL IN SHARE s)"
    assert lake.sql(f"REVOKE SELECT ON TABLE o FROM SHARE s; {left}") == [["default.o_old"]]
    assert lake.sql(f"ALTER SHARE s REMOVE TABLE o; {left}") == []


def test_statements(lake):
    assert lake.sql("""
        CREATE TABLE t (id INT); CREATE VIEW v AS FROM t; CREATE TABLE share (id INT); CREATE TABLE `a b` (id INT);
        CREATE SHARE Sales COMMENT 'for partners'; CREATE SHARE IF NOT EXISTS sales; CREATE SHARE other;
        CREATE RECIPIENT r COMMENT 'a shop' PROFILE 'out/r.share' ENDPOINT 'https://example.test/delta-sharing/';
        CREATE RECIPIENT IF NOT EXISTS r; COMMENT ON SHARE other IS 'spare'; DROP SHARE IF EXISTS absent;
        ALTER SHARE sales ADD TABLE t COMMENT 'all' AS eu.orders WITH HISTORY; ALTER SHARE sales ADD share;
        GRANT SELECT ON SHARE sales TO RECIPIENT r; ALTER SHARE sales RENAME TO s;
        SELECT name, comment FROM (SHOW SHARES LIKE 'o*'); SELECT name, comment FROM (DESCRIBE SHARE s);
        SELECT name, endpoint FROM (DESCRIBE RECIPIENT r);
        SELECT name, shared_object, with_history, comment FROM (SHOW ALL IN SHARE s);
        SHOW GRANTS ON SHARE s; SHOW GRANTS TO RECIPIENT r;
        ALTER SHARE s REMOVE TABLE eu.orders; REVOKE SELECT ON TABLE share FROM SHARE s; SHOW ALL IN SHARE s;
        DROP SHARE s; SHOW GRANTS TO RECIPIENT r""") == [
        ["other", "spare"],
        ["s", "for partners"],
        ["r", "https://example.test/delta-sharing"],
        ["default.share", "default.share", False, None],
        ["eu.orders", "default.t", True, "all"],
        ["s", "r", "SELECT"],
        ["s", "r", "SELECT"],
    ]
    for statement, message in [
        ("CREATE SHARE other", "already exists"),
        ("CREATE SHARE `a/b`", "1 to 255 bytes"),
        ("CREATE RECIPIENT q PROFILE 'q.share'", "add ENDPOINT"),
        ("CREATE RECIPIENT q ENDPOINT 'host'", "no web address"),
        ("CREATE RECIPIENT q PROFILE 'lake/catalog.db' ENDPOINT 'https://example.test'", "catalog"),
        ("CREATE RECIPIENT q EXPIRES IN", "3660 days"),
        ("ALTER SHARE other ADD TABLE v", "view"),
        ("ALTER SHARE other ADD TABLE `a b`", "AS schema.name"),
        ("ALTER SHARE other ADD TABLE t; ALTER SHARE other ADD TABLE share AS t", "already has another table"),
        ("ALTER SHARE other ADD TABLE t PARTITION (id = 1)", "just those rows"),
        ("ALTER SHARE other REMOVE TABLE share", "has no table share"),
        ("GRANT SELECT ON SHARE other TO RECIPIENT q", "recipient q does not exist"),
        ("BEGIN; DROP SHARE other", "transaction"),
    ]:
        assert message in lake.fails(statement), statement
    assert "read-only" in lake.fails("DROP SHARE other", "--read-only")
    assert [path.name for path in lake.folder.glob("**/*.share")] == ["r.share"]
