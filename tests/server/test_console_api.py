"""What the web console is served from, without a browser. tests/console drives it in one."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from conftest import ENDLESS_QUERY, ROOT
from serving import TIMEOUT_S, Server, token_of


class Api:
    """The console's routes, as one user."""

    def __init__(self, server, token):
        self.server, self.headers = server, {"Authorization": f"Bearer {token}"} if token else {}

    def send(self, method, path, body="", **headers):
        with requests.Session() as session:
            session.trust_env = False
            url = self.server.told["Web console"] + path
            return session.request(method, url, data=body.encode(), headers=self.headers | headers, timeout=TIMEOUT_S)

    def call(self, name, body=""):
        return self.send("POST", f"console/api/{name}", body)

    def sql(self, script):
        response = self.call("sql", script)
        assert response.ok, response.text
        return response.json()

    def error(self, name, body):
        response = self.call(name, body)
        assert not response.ok
        return response.json()["error"]

    def start_endless_query(self, pool):
        """Its id is 7. Returns its future error."""
        running = pool.submit(self.error, "sql?id=7", ENDLESS_QUERY)
        while "lochan_running_queries 1" not in self.send("GET", "metrics").text:
            assert not running.done()
            time.sleep(0.02)
        return running


def admin_of(server):
    return Api(server, server.token)


@pytest.fixture
def admin(lake):
    return admin_of(Server(lake))


def test_files_need_no_token_and_every_call_does(admin):
    stranger = Api(admin.server, None)
    page = stranger.send("GET", "")
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    assert stranger.send("GET", "", **{"If-None-Match": page.headers["ETag"]}).status_code == 304
    notices = stranger.send("GET", "console/licenses.txt").text
    for name, version in json.loads((ROOT / "web/package.json").read_text())["dependencies"].items():
        assert f"{name} {version}: " in notices

    refused = [stranger.call(name, "SELECT 1") for name in ("sql", "csv", "cancel")]
    refused += [stranger.send("GET", "console/api/session"), Api(admin.server, "lochan_0").call("sql", "SELECT 1")]
    assert {response.status_code for response in refused} == {401}
    absent = [admin.send("GET", path) for path in ("console/", "console/no.js", "console/api/sql")]
    absent += [admin.call("no"), admin.send("POST", "")]
    assert {response.status_code for response in absent} == {404}

    answer = admin.call("sql", "SELECT 1")
    assert answer.headers["Cache-Control"] == "no-store"
    for response in [page, answer, *refused, *absent]:
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert "Access-Control-Allow-Origin" not in response.headers


def test_page_is_capped_without_cutting_a_script_short(admin):
    endless = admin.sql("FROM range(1000000000000)")
    assert (len(endless["rows"]), endless["isCut"]) == (1000, True)
    assert not admin.sql("FROM range(1000)")["isCut"]
    wide = admin.sql("SELECT repeat('x', 3000000) FROM range(5)")
    assert (len(wide["rows"]), wide["isCut"]) == (2, True)

    script = admin.sql("FROM range(5000); CREATE TABLE t AS SELECT 9007199254740993 AS n, NULL::INT AS m; FROM t")
    assert (script["rows"], script["isCut"]) == ([["9007199254740993", None]], False)
    assert "default.t" in script["messages"][0]["text"]

    failed = admin.call("sql", "INSERT INTO t VALUES (1, 1);\nSELECT no FROM t; DROP TABLE t").json()
    assert failed["error"]["where"].startswith("line 2, column 8")
    assert "inserted 1 row" in failed["messages"][0]["text"]
    assert "rolled back" in admin.error("sql", "BEGIN; DELETE FROM t; FROM range(5000)")["message"]
    undone = admin.call("sql", "BEGIN; DELETE FROM t; SELECT no; COMMIT").json()["messages"]
    assert undone[-1] == {"kind": "warning", "text": "the transaction was rolled back"}
    assert admin.sql("SELECT count(*) FROM t")["rows"] == [["2"]]


def test_download_is_whole_or_refused_and_never_writes(admin):
    assert admin.call("csv", "SELECT -i AS n FROM range(5000) r(i)").content.decode("utf-8-sig").split() == [
        "n",
        *(str(-n) for n in range(5000)),
    ]
    assert "64" in admin.error("csv", "SELECT repeat('x', 10000) FROM range(1000000000000)")["message"]
    assert admin.error("csv", "CREATE TABLE t (n INT); SELECT 1")["kind"] == "read-only"
    assert admin.sql("SHOW TABLES")["rows"] == []


def test_a_query_that_fails_late_gives_its_own_error_whichever_thread_meets_it(admin):
    # Wide rows fill the stream's buffer, so that about one error in 70 comes while a chunk is being fetched.
    late = f"SELECT if(i < 30000, NULL, error('late')){', NULL::HUGEINT' * 3} FROM range(30001) r(i)"
    assert {admin.error("csv", late)["message"] for _ in range(200)} == {"late"}


def test_calls_are_held_to_grants_and_audited(lake):
    lake.sql("CREATE TABLE seen AS SELECT 1 AS n; CREATE TABLE hidden (n INT); CREATE USER ana")
    lake.sql("GRANT SELECT ON TABLE seen TO USER ana")
    server = Server(lake, "--read-only", token=token_of(lake, "lake_owner"))
    assert admin_of(server).send("GET", "console/api/session").json() == {"user": "lake_owner", "readOnly": True}
    assert admin_of(server).error("sql", "DROP TABLE seen")["kind"] == "read-only"

    server = Server(lake)
    ana = Api(server, token_of(lake, "ana"))
    assert ana.sql("SELECT 'secret' FROM seen")["rows"] == [["secret"]]
    assert ana.error("sql", "DELETE FROM seen")["kind"] == "denied"
    assert (
        ana.error("csv", "FROM hidden")["kind"] == ana.error("sql", "CALL system.doctor('hidden')")["kind"] == "absent"
    )
    assert {row[0] for row in ana.sql("CALL system.doctor('seen')")["rows"]} == {"swamp"}
    server.stop()
    events = lake.sql("SELECT statement, allowed FROM system.audit WHERE user_name = 'ana' AND source = 'console'")
    assert events[:2] == [["SELECT ? FROM seen", True], ["DELETE FROM seen", False]]
    assert "secret" not in server.log_file.read_text()


def test_limits_hold_and_only_its_user_cancels_a_query(lake):
    lake.sql("CREATE USER ana")
    server = Server(lake, "--max-queries", "1")
    admin, ana = admin_of(server), Api(server, token_of(lake, "ana"))
    with ThreadPoolExecutor() as pool:
        running = admin.start_endless_query(pool)
        assert ana.error("sql", "SELECT 1")["kind"] == "busy"
        assert ana.call("cancel?id=7").json() == admin.call("cancel?id=8").json() == {"wasRunning": False}
        assert admin.call("cancel?id=7").json() == {"wasRunning": True}
        assert running.result()["kind"] == "cancelled"
    assert ana.sql("SELECT 1")["rows"] == [["1"]]

    hasty = admin_of(Server(lake, "--query-timeout", "1 second", token=server.token))
    assert "time limit" in hasty.error("sql", ENDLESS_QUERY)["message"]


@pytest.mark.full
def test_server_stops_without_waiting_for_the_time_limit(admin):
    admin.sql("SET threads = 1")
    with ThreadPoolExecutor() as pool:
        running = admin.start_endless_query(pool)
        admin.server.stop()
        assert running.result()["kind"] == "cancelled"


def test_lock_file_names_no_registry():
    assert '"resolved"' not in (ROOT / "web/package-lock.json").read_text()
