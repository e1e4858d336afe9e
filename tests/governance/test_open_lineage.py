"""Lineage goes out and comes in as OpenLineage events, which the standard's own client reads and writes."""

import json
import socket
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from openlineage.client import OpenLineageClient, event_v2, facet_v2
from openlineage.client.transport.http import HttpConfig, HttpTransport

from serving import TIMEOUT_S, Server

COLUMNS = facet_v2.column_lineage_dataset


@pytest.fixture
def heard(lake):
    """What a server that the lake's writes report to has been sent. It refuses a job named `refused`."""
    requests_heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests_heard.append((self.path, self.headers["Authorization"], event))
            self.send_response(500 if event["job"]["name"] == "default.refused" else 201)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        lake.env |= {"OPENLINEAGE_URL": f"http://127.0.0.1:{server.server_port}", "OPENLINEAGE_API_KEY": "k3y"}
        yield requests_heard
        server.shutdown()


def as_the_client_has_it(facet, kind):
    """The client's class takes the facet's members, and knows the schema that it names."""
    members = {key: value for key, value in facet.items() if not key.startswith("_")}
    assert facet["_schemaURL"].split("/")[-1] == kind._get_schema().split("/")[-1]
    return kind(**members)


def test_writes_are_sent(lake, heard):
    lake.sql("""CREATE TABLE s USING DELTA AS SELECT 1 AS id, 2 AS n; SELECT 1;
                CREATE TABLE t USING DELTA AS SELECT id, sum(n) + 41 AS total FROM s GROUP BY id;
                BEGIN; INSERT INTO t FROM s; ROLLBACK""")
    assert {request[:2] for request in heard} == {("/api/v1/lineage", "Bearer k3y")}
    events = [event for _, _, event in heard]
    assert [event["eventType"] for event in events] == ["START", "COMPLETE"] * 2
    start, end = events[2:]
    assert start["run"] == end["run"] != events[0]["run"]
    event_v2.RunEvent(eventTime=end["eventTime"], run=event_v2.Run(**end["run"]), job=event_v2.Job(**end["job"]))
    assert end["schemaURL"] == event_v2.RunEvent._get_schema()
    query = as_the_client_has_it(end["job"]["facets"]["sql"], facet_v2.sql_job.SQLJobFacet).query
    assert query == "CREATE TABLE t USING DELTA AS SELECT id, sum(n) + ? AS total FROM s GROUP BY id"

    [source], [target] = end["inputs"], end["outputs"]
    assert (source["namespace"], source["name"]) == ("file", f"{lake.path}/default/s")
    facets = target["facets"]
    version = as_the_client_has_it(facets["version"], facet_v2.dataset_version_dataset.DatasetVersionDatasetFacet)
    assert version.datasetVersion == "0"
    names = as_the_client_has_it(facets["symlinks"], facet_v2.symlinks_dataset.SymlinksDatasetFacet).identifiers
    assert names == [{"namespace": "lochan", "name": "default.t", "type": "TABLE"}]
    assert len(as_the_client_has_it(facets["schema"], facet_v2.schema_dataset.SchemaDatasetFacet).fields) == 2
    fields = as_the_client_has_it(facets["columnLineage"], COLUMNS.ColumnLineageDatasetFacet).fields
    [origin] = [COLUMNS.InputField(**origin) for origin in fields["total"]["inputFields"]]
    assert (origin.name, origin.field) == (source["name"], "n")
    assert origin.transformations == [{"type": "DIRECT", "subtype": "AGGREGATION"}]


def test_a_server_that_fails_costs_one_warning(lake, heard):
    done = lake.run("sql", "-c", "CREATE TABLE refused AS SELECT 1 AS id; CREATE TABLE t AS FROM refused")
    assert done.stderr.count("OPENLINEAGE_URL") == len(heard) == 1
    assert "k3y" not in done.stderr
    assert lake.value("SELECT name FROM (SHOW LINEAGE OF t)") == "default.refused"


def test_a_server_that_is_silent_does_not_hold_up_the_write(lake):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        lake.env["OPENLINEAGE_URL"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "no answer came" in lake.run("sql", "-c", "CREATE TABLE t AS SELECT 1 AS id").stderr


class Job:
    """Reports as Spark's listener does: it names tables by their folders."""

    def __init__(self, server, token=None):
        auth = {"type": "api_key", "apiKey": token or server.token}
        config = HttpConfig.from_dict({"url": server.url.removesuffix("/iceberg"), "auth": auth})
        self.client = OpenLineageClient(transport=HttpTransport(config))
        self.run = event_v2.Run(runId=str(uuid.uuid4()))

    def report(self, stage, inputs=(), outputs=(), **facets):
        job = event_v2.Job(namespace="spark", name="nightly")
        event = event_v2.RunEvent(
            eventType=event_v2.RunState[stage],
            eventTime="2026-02-01T00:00:00Z",
            run=self.run,
            job=job,
            inputs=[event_v2.InputDataset(*names) for names in inputs],
            outputs=[event_v2.OutputDataset(*names, facets=facets) for names in outputs],
        )
        self.client.emit(event)


def test_other_engines_jobs_appear(lake):
    lake.sql("CREATE TABLE s (id INT, n INT); CREATE TABLE t USING DELTA AS SELECT 1 AS total; CREATE USER ana")
    server = Server(lake)
    source, target = ("file", f"{lake.path}/default/s"), ("file", f"{lake.path}/default/t")
    ways = [COLUMNS.Transformation(type="DIRECT", subtype="AGGREGATION")]
    tested = COLUMNS.InputField(*source, "id", [COLUMNS.Transformation(type="INDIRECT", subtype="FILTER")])
    fields = {"total": COLUMNS.Fields([COLUMNS.InputField(*source, "n", ways), tested])}
    job = Job(server)
    job.report("START", [source, ("postgres://me:s3cret@db:5432", "shop.rates")])
    job.report("RUNNING", outputs=[target], columnLineage=COLUMNS.ColumnLineageDatasetFacet(fields))
    assert lake.sql("SHOW LINEAGE OF t") == []
    job.report("COMPLETE")
    assert lake.sql("SELECT name, type, statement FROM (SHOW LINEAGE OF t)") == [
        ["default.s", "table", "job spark/nightly"],
        ["postgres://db:5432/shop.rates", "external", "job spark/nightly"],
    ]
    assert lake.sql("SELECT name FROM (SHOW LINEAGE OF t.total)") == [["default.s.n"]]

    failed = Job(server)
    failed.report("START", [("lochan", "default.t")], [("s3://bucket", "lost")])
    failed.report("FAIL")
    Job(server).report("COMPLETE", [("lochan", "default.t")], [("s3://bucket", "exports/t")])
    assert lake.sql("SELECT name FROM (SHOW LINEAGE DOWNSTREAM OF t.total)") == [["s3://bucket/exports/t"]]

    token = lake.value("GRANT SELECT ON TABLE s TO ana; CREATE TOKEN FOR USER ana")
    with pytest.raises(Exception, match="403"):
        Job(server, token).report("COMPLETE", [target], [source])
    # A table that she may not see is a place like any other.
    Job(server, token).report("COMPLETE", [("kafka://broker:9092", "forged")], [target])
    assert len(lake.sql("SHOW LINEAGE UPSTREAM OF t")) == 2


def test_what_is_no_event_is_refused(lake):
    server = Server(lake)
    url = server.url.replace("/iceberg", "/api/v1/lineage")
    job = {"namespace": "n", "name": "j"}
    output = {"namespace": "n", "name": "o"}
    amiss = [
        "",
        "[]",
        "[" * 100_000,
        {},
        {"job": {"name": "j"}},
        {"job": job, "run": 5},
        {"job": job, "inputs": 5},
        {"job": job, "inputs": [{"namespace": "n", "name": "a\0"}]},
        {"job": job, "outputs": [output | {"facets": {"columnLineage": {"fields": {"c": {"inputFields": [1]}}}}}]},
        {"job": job, "inputs": [{"namespace": "n", "name": str(number)} for number in range(1001)]},
    ]
    for event in amiss:
        body = event if isinstance(event, str) else json.dumps(event)
        assert server.admin.session.post(url, data=body, timeout=TIMEOUT_S).status_code == 400, body[:200]
    assert server.admin.session.post(url, json={"dataset": output}, timeout=TIMEOUT_S).status_code == 201
    assert server.rest(None).session.post(url, json={"job": job}, timeout=TIMEOUT_S).status_code == 401
