"""The Iceberg REST catalog: its protocol, and who may use each route."""

import http.client
import json
import os
import shutil
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from conftest import ROOT
from serving import SCHEMA, Server, named, set_property, view_body

T = "namespaces/default/tables/t"


@pytest.fixture
def served(lake):
    lake.sql("CREATE TABLE t AS SELECT 1::BIGINT AS id")
    return Server(lake)


def rename(source):
    return {"source": named(source, "hr"), "destination": named("renamed", "hr")}


# Each with its status for one with no grant, for one under the table's mask, and for its owner.
ROUTES = [
    ("GET", "config", None, 200, 200, 200),
    ("GET", "namespaces", None, 200, 200, 200),
    ("POST", "namespaces", {"namespace": ["hr", "inner"]}, 403, 403, 200),
    ("GET", "namespaces/hr", None, 404, 200, 200),
    ("HEAD", "namespaces/hr", None, 404, 204, 204),
    ("POST", "namespaces/hr/properties", {"updates": {"a": "b"}}, 404, 403, 200),
    ("DELETE", "namespaces/hr", None, 404, 403, 409),
    ("GET", "namespaces/hr/tables", None, 404, 200, 200),
    ("POST", "namespaces/hr/tables", {"name": "new", "schema": SCHEMA}, 403, 403, 200),
    ("POST", "namespaces/hr/register", {"name": "new", "metadata-location": "/none/1.metadata.json"}, 403, 403, 403),
    ("GET", "namespaces/hr/tables/t", None, 404, 403, 200),
    ("HEAD", "namespaces/hr/tables/t", None, 404, 204, 204),
    ("POST", "namespaces/hr/tables/t", set_property("a", "b"), 404, 403, 200),
    ("DELETE", "namespaces/hr/tables/t", None, 404, 403, 204),
    ("GET", "namespaces/hr/tables/t/credentials", None, 404, 403, 200),
    ("POST", "namespaces/hr/tables/t/metrics", {}, 404, 204, 204),
    ("POST", "tables/rename", rename("t"), 404, 403, 204),
    (
        "POST",
        "transactions/commit",
        {"table-changes": [set_property("a", "b") | {"identifier": named("t", "hr")}]},
        404,
        403,
        204,
    ),
    ("GET", "namespaces/hr/views", None, 404, 200, 200),
    ("POST", "namespaces/hr/views", view_body("new", "SELECT 1 AS id"), 403, 403, 200),
    ("POST", "namespaces/hr/register-view", {"name": "new", "metadata-location": "/none/1.json"}, 403, 403, 403),
    ("GET", "namespaces/hr/views/v", None, 404, 200, 200),
    ("HEAD", "namespaces/hr/views/v", None, 404, 204, 204),
    ("POST", "namespaces/hr/views/v", set_property("a", "b"), 404, 403, 200),
    ("DELETE", "namespaces/hr/views/v", None, 404, 403, 204),
    ("POST", "views/rename", rename("v"), 404, 403, 204),
]


@pytest.fixture
def users(lake):
    """The server, and clients for no user, una with no grant, rex under a mask, and ana who owns the schema."""
    tokens = lake.records("""
        CREATE USER una; CREATE USER rex; CREATE USER ana; CREATE SCHEMA hr;
        CREATE TABLE hr.t AS SELECT 'secret' AS tax; CREATE VIEW hr.v AS FROM hr.t;
        ALTER SCHEMA hr OWNER TO ana; ALTER TABLE hr.t OWNER TO ana; ALTER VIEW hr.v OWNER TO ana;
        CREATE FUNCTION hide(v STRING) RETURN '***'; ALTER TABLE hr.t ALTER COLUMN tax SET MASK default.hide;
        GRANT ALL ON TABLE hr.t TO USER rex; GRANT SELECT ON VIEW hr.v TO USER rex;
        CREATE TOKEN FOR USER una; CREATE TOKEN FOR USER rex; CREATE TOKEN FOR USER ana""")
    server = Server(lake)
    return server, *(server.rest(token) for token in [None, *(row["token"] for row in tokens if "token" in row)])


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route[0]} {route[1]}")
def test_who_may_use(users, route):
    method, path, body, *statuses = route
    assert [client.send(method, path, body).status_code for client in users[1:]] == [401, *statuses]


def test_those_are_all_the_routes(served):
    def form(method, path):
        for ours, theirs in (("hr", "namespace"), ("t", "table"), ("v", "view")):
            path = "/".join(f"{{{theirs}}}" if part == ours else part for part in path.split("/"))
        return f"{method} /v1/{{prefix}}/{path}"

    assert sorted(served.admin.ask("GET", "config")["endpoints"]) == sorted(form(*row[:2]) for row in ROUTES[1:])


def test_a_restricted_user_is_sent_to_flight_sql_and_the_refusal_is_recorded(lake, users):
    server, _, una, rex, _ = users
    assert "Flight SQL" in rex.refusal("GET", "namespaces/hr/tables/t")[1]
    assert ["hr"] not in una.ask("GET", "namespaces")["namespaces"]
    server.stop()
    refused = lake.sql("SELECT user_name, source, action, objects FROM system.audit WHERE NOT allowed")
    assert refused == [["rex", "rest", "loadTable", "hr.t"]]


def test_no_place_is_reached_without_a_grant_on_it(lake, users):
    server, *_, ana = users
    theirs = server.admin.create("theirs")
    for place in (theirs["metadata"]["location"], f"{lake.folder}/elsewhere", str(lake.path)):
        for fields in ({"location": place}, {"properties": {"write.data.path": place}}):
            assert ana.refusal("POST", "namespaces/hr/tables", {"name": "n", "schema": SCHEMA} | fields)[0] == 403
        move = {"requirements": [], "updates": [{"action": "set-location", "location": place}]}
        for commit in (move, set_property("write.metadata.path", place)):
            assert ana.refusal("POST", "namespaces/hr/tables/t", commit)[0] == 403
    taking = {"name": "n", "metadata-location": theirs["metadata-location"]}
    assert ana.refusal("POST", "namespaces/hr/register", taking)[0] == 403
    lake.sql("GRANT READ FILES, WRITE FILES ON LOCATION 'elsewhere' TO USER ana")
    ana.create("n", "hr", location=f"{lake.folder}/elsewhere/n")


def test_a_snapshot_that_names_another_tables_files_does_not_open_them(lake, users):
    server, *_, ana = users
    lake.sql("CREATE TABLE theirs AS SELECT 4711::BIGINT AS id")
    [snapshot] = server.admin.ask("GET", "namespaces/default/tables/theirs")["metadata"]["snapshots"]
    ana.create("mine", "hr")
    head = {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": snapshot["snapshot-id"]}
    ana.ask(
        "POST",
        "namespaces/hr/tables/mine",
        {"requirements": [], "updates": [{"action": "add-snapshot", "snapshot": snapshot}, head]},
    )
    lake.sql("INSERT INTO hr.mine VALUES (1)")
    for query in ("FROM hr.mine", "FROM hr.mine.files", "OPTIMIZE hr.mine", "UPDATE hr.mine SET id = 2"):
        assert "denied" in lake.fails(query, "--as", "ana"), query
    lake.run("sql", "--as", "ana", stdin="DROP TABLE hr.mine PURGE", status=None)
    assert lake.sql("FROM theirs") == [[4711]]


def test_pyiceberg_and_sql_work_on_the_same_tables(lake, served):
    catalog = served.pyiceberg(
        credential=f"lake_owner:{served.token}", **{"oauth2-server-uri": f"{served.url}/v1/oauth/tokens"}
    )
    catalog.create_namespace(("a", "b"))
    with catalog.create_table_transaction("a.b.u", pa.schema([("id", pa.int64())])) as staged:
        staged.append(pa.table({"id": [1, 2]}))
        assert not catalog.table_exists("a.b.u")
    lake.sql("INSERT INTO a.b.u VALUES (3)")
    table = catalog.load_table("a.b.u")
    table.update_schema().union_by_name(pa.schema([("note", pa.string())])).commit()
    table.delete("id = 1")
    catalog.rename_table("a.b.u", "default.u")
    assert lake.sql("FROM u ORDER BY id") == [[2, None], [3, None]]
    assert catalog.list_namespaces("a") == [("a", "b")]
    catalog.purge_table("default.u")
    assert not [file for file in (lake.path).rglob("*.parquet") if "default/t/" not in str(file)]


def test_duckdb_writes_and_reads_with_the_printed_settings(lake, served):
    address = served.url.split("/")[2]
    settings = lake.run("serve", "--listen", address, "--print-config", "duckdb").stdout
    script = (
        settings.replace("YOUR_TOKEN", served.token)
        + """
        CREATE TABLE lochan.default.u (id BIGINT); INSERT INTO lochan.default.u SELECT id + 1 FROM lochan.default.t;
        INSERT INTO lochan.default.t VALUES (5), (6); DELETE FROM lochan.default.t WHERE id = 5;
        SELECT sum(id) AS total FROM lochan.default.t"""
    )
    command = [os.environ["DUCKDB_PYTHON"], ROOT / "bench/peers/duckdb_peer.py", "httpfs", "avro", "iceberg"]
    done = subprocess.run(command, input=script, capture_output=True, text=True, check=False, env=lake.env)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"total": 7}
    assert lake.sql("FROM t UNION ALL FROM u ORDER BY id") == [[1], [2], [6]]


@pytest.mark.parametrize("source", ["DELTA", "HUDI"])
def test_a_mirrored_table_is_served_read_only(lake, served, source):
    lake.sql(f"CREATE TABLE m USING {source} AS SELECT 1::BIGINT AS id")
    assert "ADD FORMAT ICEBERG" in served.admin.refusal("GET", "namespaces/default/tables/m")[1]
    lake.sql("ALTER TABLE m ADD FORMAT ICEBERG; INSERT INTO m VALUES (2)")
    assert sorted(served.pyiceberg().load_table("default.m").scan().to_arrow()["id"].to_pylist()) == [1, 2]
    assert served.admin.refusal("POST", "namespaces/default/tables/m", set_property("a", "b"))[0] == 403
    assert served.admin.refusal("DELETE", "namespaces/default/tables/m")[0] == 403


def test_a_commit_updates_the_tables_mirror(lake, served):
    lake.sql("ALTER TABLE t ADD FORMAT DELTA")
    served.pyiceberg().load_table("default.t").append(pa.table({"id": [2]}))
    assert lake.sql("FROM delta.`lake/default/t` ORDER BY id") == [[1], [2]]


def test_views_are_shared_with_sql(lake, served):
    served.admin.ask("POST", "namespaces/default/views", view_body("v", "SELECT id + 1 AS id FROM t"))
    assert lake.sql("FROM v; CREATE VIEW w AS SELECT 5 AS n") == [[2]]
    [version] = served.admin.ask("GET", "namespaces/default/views/w")["metadata"]["versions"]
    assert version["representations"][0]["sql"] == "SELECT 5 AS n"


def tag(name, snapshot_id):
    return {
        "requirements": [{"type": "assert-ref-snapshot-id", "ref": name, "snapshot-id": None}],
        "updates": [{"action": "set-snapshot-ref", "ref-name": name, "type": "tag", "snapshot-id": snapshot_id}],
    }


def test_of_commits_on_one_parent_one_lands(lake, served):
    commit = tag("once", lake.version("default.t"))
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda _: served.rest(served.token).send("POST", T, commit).status_code, range(8))
    assert sorted(statuses) == [200] + [409] * 7


def test_a_transaction_changes_every_table_or_none(lake, served):
    served.admin.create("u")

    def status(requirement):
        first, second = set_property("a", "b"), set_property("a", "b", requirement)
        changes = [first | {"identifier": named("t")}, second | {"identifier": named("u")}]
        return served.admin.send("POST", "transactions/commit", {"table-changes": changes}).status_code

    shown = "SHOW TBLPROPERTIES t; SHOW TBLPROPERTIES u"
    assert status({"type": "assert-current-schema-id", "current-schema-id": 7}) == 409
    assert lake.sql(shown).count(["a", "b"]) == 0
    assert status({"type": "assert-current-schema-id", "current-schema-id": 0}) == 204
    assert lake.sql(shown).count(["a", "b"]) == 2


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[]",
        "{",
        "[" * 100_000,
        '{"requirements": [], "updates": [{"action": "sing"}]}',
        '{"requirements": [{"type": "assert-luck"}], "updates": []}',
        '{"requirements": [], "updates": [{"action": "set-current-schema", "schema-id": 9}]}',
        '{"requirements": [], "updates": [{"action": "set-current-schema", "schema-id": -1}]}',
        '{"requirements": [], "updates": [{"action": "set-default-spec", "spec-id": 9}]}',
        '{"requirements": [], "updates": [{"action": "upgrade-format-version", "format-version": 1}]}',
        '{"requirements": [], "updates": [{"action": "upgrade-format-version", "format-version": 9}]}',
        '{"requirements": [], "updates": [{"action": "assign-uuid", "uuid": "other"}]}',
        '{"requirements": [], "updates": [{"action": "remove-schemas", "schema-ids": [0]}]}',
        '{"requirements": [], "updates": [{"action": "set-properties", "updates": 7}]}',
        json.dumps(tag("lost", 7)),
    ],
    ids=lambda body: body[:90],
)
def test_a_bad_commit_is_refused_and_changes_nothing(served, body):
    before = served.admin.ask("GET", T)
    assert served.admin.refusal("POST", T, data=body)[0] == 400
    assert served.admin.ask("GET", T) == before


def test_two_staged_tables_are_unseen_until_one_is_made(served):
    catalog, schema = served.pyiceberg(), pa.schema([("id", pa.int64())])
    first, second = (catalog.create_table_transaction("default.s", schema) for _ in range(2))
    assert not catalog.table_exists("default.s")
    second.commit_transaction()
    with pytest.raises(Exception, match="already exists"):
        first.commit_transaction()


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("a b", "a+b"),
        ("a b", "a%20b"),
        ("a+b", "a%2Bb"),
        ("a+b", "a+b"),
        ("a/b", "a%2Fb"),
        ("a.b", "a.b"),
        ("é%", "%C3%A9%25"),
        ("..", "%2E%2E"),
    ],
)
def test_odd_names_stay_what_they_are(lake, served, name, sent):
    served.admin.ask("POST", "namespaces", {"namespace": ["top", name]})
    assert served.admin.ask("GET", "namespaces?parent=top")["namespaces"] == [["top", name]]
    link = http.client.HTTPConnection(served.url.split("/")[2])  # Sends a path as it is given.
    for method, path, body in (
        ("POST", "tables", json.dumps({"name": name, "schema": SCHEMA})),
        ("GET", f"tables/{sent}", None),
    ):
        link.request(method, f"/iceberg/v1/namespaces/top%1F{sent}/{path}", body, dict(served.admin.session.headers))
        answer = json.load(link.getresponse())
        assert os.path.realpath(answer["metadata"]["location"]).startswith(f"{lake.path}/top"), answer
    link.close()


def test_paging_starts_with_an_empty_token(served):
    for name in "ab":
        served.admin.create(name)
    assert len(served.admin.ask("GET", "namespaces/default/tables?pageSize=1")["identifiers"]) == 3
    pages, token = [], ""
    while token is not None:
        page = served.admin.ask("GET", "namespaces/default/tables", params={"pageSize": 1, "pageToken": token})
        pages, token = [*pages, [item["name"] for item in page["identifiers"]]], page["next-page-token"]
    assert pages == [["a"], ["b"], ["t"]]


def test_an_etag_holds_until_the_table_changes(lake, served):
    known = {"If-None-Match": served.admin.send("GET", T).headers["ETag"]}
    assert served.admin.send("GET", T, headers=known).status_code == 304
    assert served.admin.send("GET", f"{T}?snapshots=refs", headers=known).status_code == 200
    lake.sql("INSERT INTO t VALUES (2)")
    assert served.admin.send("GET", T, headers=known).status_code == 200


def test_a_repeated_key_has_the_same_outcome_and_no_second_effect(lake, served):
    key = {"Idempotency-Key": str(uuid.uuid4())}
    assert served.admin.send("DELETE", T, headers=key).status_code == 204
    served.admin.create("t")
    assert Server(lake, token=served.token).admin.send("DELETE", T, headers=key).status_code == 204
    assert served.admin.send("HEAD", T).status_code == 204
    assert served.admin.refusal("POST", T, set_property("a", "b"), headers=key)[0] == 422


def test_a_registered_table_takes_commits(lake, served):
    file = served.admin.ask("GET", T)["metadata-location"]
    served.admin.ask("DELETE", T)
    served.pyiceberg().register_table("default.again", file).append(pa.table({"id": [2]}))
    assert lake.sql("FROM again ORDER BY id") == [[1], [2]]


def test_a_table_whose_metadata_is_gone_can_be_dropped(lake, served):
    served.stop()
    shutil.rmtree(lake.path / "default/t/metadata")
    Server(lake, token=served.token).admin.ask("DELETE", "namespaces/default/tables/t")
    assert lake.sql("SHOW TABLES") == []


SORT_FIELD = {"source-id": 1, "transform": "identity", "direction": "asc", "null-order": "nulls-first"}


@pytest.mark.parametrize(
    ("action", "part", "spoilt"),
    [
        ("add-snapshot", "snapshot", {"summary": 5}),
        ("add-snapshot", "snapshot", {"summary": {"operation": "other"}}),
        ("set-snapshot-ref", None, {"max-ref-age-ms": 0}),
        ("add-sort-order", "sort-order", {"fields": None}),
        ("add-sort-order", "sort-order", {"fields": [SORT_FIELD | {"direction": "up"}]}),
        ("add-schema", "schema", {"type": "list"}),
        ("add-schema", "schema", {"identifier-field-ids": None}),
    ],
)
def test_metadata_that_other_clients_could_not_load_is_refused(served, action, part, spoilt):
    path = "namespaces/default/tables/t"
    [head] = served.admin.ask("GET", path)["metadata"]["snapshots"]
    sound = {
        "snapshot": head | {"snapshot-id": 7, "sequence-number": 2, "parent-snapshot-id": head["snapshot-id"]},
        "sort-order": {"order-id": 1, "fields": [SORT_FIELD]},
        "schema": SCHEMA | {"schema-id": 1},
        None: {"ref-name": "old", "type": "tag", "snapshot-id": head["snapshot-id"]},
    }[part]
    for given, status in ((sound | spoilt, 400), (sound, 200)):
        update = {"action": action} | ({part: given} if part else given)
        assert served.admin.send("POST", path, {"requirements": [], "updates": [update]}).status_code == status
    served.pyiceberg().load_table("default.t")
