"""The recipes of docs/recipes.md that need no more than mocks. Airflow, S3 and Spark have tests of their own."""

import base64
import fcntl
import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import delta_sharing
import openpyxl
import pyarrow.parquet as pq
import pytest
import requests
from adbc_driver_flightsql import DatabaseOptions

import catalog_mocks as mocks
from catalogs.test_attach import define, glue, hive  # noqa: F401
from conftest import PROGRAM, TIMEOUT_S
from recipes import blocks, first_day, land, revenue, shell
from serving import Server, make_certificate

SALES = [(date(2026, 2, 2), "heather honey", Decimal("15.00")), (date(2026, 2, 2), "tea", Decimal("7.60"))]


@pytest.fixture(autouse=True)
def _shop(lake):
    first_day(lake)


def test_the_job_can_run_again_and_for_any_day(lake):
    land(lake, "2026-02-02")
    for day in ["2026-02-02", "2026-01-05", "2026-02-02"]:
        lake.run("sql", "-f", "daily.sql", "--param", f"day={day}")
    assert revenue(lake) == {"2026-01-05": "12.30", "2026-02-02": "27.60"}


def start_as_cron(lake):
    """By crontab(5): /bin/sh runs the command in the home folder, up to the first % that has no backslash."""
    [crontab] = blocks("cron", {"/srv/shop": lake.folder, "/usr/local/bin": PROGRAM.parent})
    *settings, job = crontab.splitlines()
    command = re.split(r"(?<!\\)%", job.split(maxsplit=5)[5])[0].replace(r"\%", "%")
    home = lake.folder / "home"
    home.mkdir(exist_ok=True)
    env = {"HOME": str(home)} | dict(line.split("=", 1) for line in settings)
    mail = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    lake.started.append(subprocess.Popen(["/bin/sh", "-c", command], cwd=home, env=env, **mail))
    return lake.started[-1]


def test_cron_builds_yesterday_in_its_turn_and_mails_only_a_failure(lake):
    days = [str(date.today() - timedelta(1)), str(date.today())]  # Midnight may pass meanwhile.
    for day in days:
        land(lake, day)
    with (lake.folder / "daily.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        job = start_as_cron(lake)
        with pytest.raises(subprocess.TimeoutExpired):
            job.wait(1)
    assert job.communicate(timeout=TIMEOUT_S)[0] == ""
    possible = {days[0], str(date.today() - timedelta(1))}
    assert revenue(lake) in [{"2026-02-02": "22.60", day: "5.00"} for day in possible]

    (lake.folder / "daily.sql").write_text("FROM absent")
    assert start_as_cron(lake).communicate(timeout=TIMEOUT_S)[0] == f"status 1: see {lake.folder}/daily.log\n"
    assert "absent" in (lake.folder / "daily.log").read_text()


def as_power_bi(profile):
    """The rows of the one shared table, by the requests of release 1.0.4 of Power BI's connector."""
    signed = {"Authorization": f"Bearer {profile['bearerToken']}"}

    def lines(url, body=None, **headers):
        method = "POST" if body else "GET"
        response = requests.request(method, url, json=body, headers=signed | headers, timeout=TIMEOUT_S)
        assert response.ok, response.text
        return [json.loads(line) for line in response.text.splitlines()]

    url = profile["endpoint"]
    for level in ["shares", "schemas", "tables"]:
        [item] = lines(f"{url}/{level}")[0]["items"]
        url += f"/{level}/{item['name']}"
    offer = {"delta-sharing-capabilities": "responseformat=parquet,delta;readerfeatures=deletionvectors,columnmapping"}
    assert lines(f"{url}/metadata", **offer)[0] == {"protocol": {"minReaderVersion": 1}}
    files = [line["file"]["url"] for line in lines(f"{url}/query", {"limitHint": 1000000})[2:]]
    tables = [pq.read_table(io.BytesIO(requests.get(file, timeout=TIMEOUT_S).content)) for file in files]
    return sorted(tuple(row.values()) for table in tables for row in table.to_pylist())


def test_power_bi_and_excel_are_served(lake, monkeypatch):
    certificate, _ = make_certificate(lake.folder)
    for name in ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"]:
        monkeypatch.setenv(name, str(certificate))
    heading = "Power BI and Excel"
    _, serve, _ = blocks(heading, {"--listen 0.0.0.0:8181": "", "0.0.0.0:8182": "127.0.0.1:0"})
    server = Server(lake, *shlex.split(serve)[2:])
    places = {"https://lake.example.com:8181": server.told["Web console"].rstrip("/")}
    places |= {"lake.example.com;port=8182": server.flight_url.partition("//")[2].replace(":", ";port=")}
    script, _, odbc = blocks(heading, places)
    [token] = [record["token"] for record in lake.records(script) if "token" in record]
    lake.run("sql", "-f", "daily.sql", "--param", "day=2026-02-02")

    profile = lake.folder / "power_bi.share"
    assert as_power_bi(json.loads(profile.read_text())) == SALES
    shared = delta_sharing.load_as_pandas(f"{profile}#reports.gold.sales")
    assert sorted(shared.itertuples(index=False, name=None)) == SALES

    settings = dict(pair.split("=") for pair in odbc.strip().split(";"))
    assert settings["useEncryption"] == "true"
    assert server.flight_url == f"grpc+tls://{settings['host']}:{settings['port']}"
    trust = {DatabaseOptions.TLS_ROOT_CERTS.value: certificate.read_text()}
    with server.flight(username="ana", password=token, **trust) as rows:
        rows.execute("SELECT * FROM gold.sales ORDER BY ALL")
        assert rows.fetchall() == SALES

    assert list(openpyxl.load_workbook(lake.folder / "sales.xlsx")["Sales"].values) == [
        ("day", "product", "revenue"),
        (datetime(2026, 2, 2), "heather honey", 15),
        (datetime(2026, 2, 2), "tea", 7.6),
    ]


# From Atlas's base and Hive models: the attributes that a type requires, and others that it has, beyond an Asset's.
ATLAS_TYPES = {
    "hive_db": ({"clusterName"}, set()),
    "hive_table": (set(), {"tableType", "db", "columns"}),
    "hive_column": ({"type", "table"}, {"position"}),
    "DataSet": (set(), set()),
    "Process": (set(), {"inputs", "outputs"}),
}


class Atlas:
    """The bulk API of entities."""

    def __init__(self):
        self.entities = {}  # By type and qualified name. In their attributes, a reference is the qualified name.

    def __call__(self, request):
        if request.headers["Authorization"] != f"Basic {base64.b64encode(b'admin:secret').decode()}":
            return 401, {"errorMessage": "who are you"}
        assert (request.path, request.headers["Content-Type"]) == ("/api/atlas/v2/entity/bulk", "application/json")
        sent = json.loads(request.body)["entities"]
        for entity in sent:
            kind, given = entity["typeName"], entity["attributes"] | entity.get("relationshipAttributes", {})
            required, optional = ATLAS_TYPES[kind]
            assert all(given[name] for name in {"qualifiedName", "name", *required})
            assert set(given) <= {"qualifiedName", "name", "description", "owner", *required, *optional}
            self.entities[kind, given["qualifiedName"]] = {name: self.resolve(given[name], sent) for name in given}
        return 200, {"mutatedEntities": {}}

    def resolve(self, value, sent):
        if isinstance(value, list):
            return [self.resolve(item, sent) for item in value]
        if not isinstance(value, dict):
            return value
        if "guid" not in value:
            return self.entities[value["typeName"], value["uniqueAttributes"]["qualifiedName"]]["qualifiedName"]
        [found] = [other for other in sent if (other["typeName"], other["guid"]) == (value["typeName"], value["guid"])]
        return found["attributes"]["qualifiedName"]


def test_atlas_gets_the_tables_and_their_lineage(lake):
    lake.sql("""CREATE SCHEMA "a b"; CREATE TABLE gold.gone AS FROM gold.sales;
                CREATE TABLE "a b"."it's é" AS SELECT day AS "x.y" FROM gold.gone UNION SELECT day FROM gold.sales;
                DROP TABLE gold.gone; CREATE VIEW gold.best AS SELECT product FROM gold.sales;
                CREATE EXPOSURE weekly DEPENDS ON (gold.best); CREATE TABLE gold.broken USING DELTA AS SELECT 1 AS n""")
    shutil.rmtree(lake.path / "gold/broken")
    lake.env |= {"ATLAS_PASSWORD": "wrong", "PATH": f"{Path(sys.executable).parent}:{lake.env['PATH']}"}
    atlas = Atlas()
    with mocks.web(atlas) as url:
        commands, _ = blocks("Purview and Atlas", {"https://atlas.example.com": url})
        assert "who are you" in shell(lake, commands, status=1).stderr
        lake.env["ATLAS_PASSWORD"] = "secret"
        shell(lake, commands)

    assert atlas.entities["hive_table", "gold.sales@shop"] == {
        "qualifiedName": "gold.sales@shop",
        "name": "sales",
        "tableType": "iceberg",
        "owner": "lake_owner",
        "description": "By day and product",
        "db": "gold@shop",
        "columns": ["gold.sales.day@shop", "gold.sales.product@shop", "gold.sales.revenue@shop"],
    }
    assert atlas.entities["hive_column", "gold.sales.revenue@shop"]["type"] == "DECIMAL(12,2)"
    assert "columns" not in atlas.entities["hive_table", "gold.broken@shop"]
    steps = [step for (kind, _), step in atlas.entities.items() if kind == "Process"]
    assert {output: step["inputs"] for step in steps for output in step["outputs"]} == {
        "bronze.orders@shop": [f"file:{lake.folder}/landing/orders.csv@shop"],
        "gold.sales@shop": ["bronze.orders@shop"],
        "gold.best@shop": ["gold.sales@shop"],
        "`a b`.`it's é`@shop": ["gold.sales@shop"],
        "exposure:weekly@shop": ["gold.best@shop"],
    }


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def name_in_catalog(lake, request, kind, attach, places):
    """Puts hive/orders in a mock catalog with those partitions, and attaches it as the recipe does."""
    other = request.getfixturevalue(kind)
    columns = {"order_id": "bigint", "product": "string", "quantity": "bigint"}
    define(other, "orders", lake.folder / "hive/orders", columns=columns, places=places)
    shown = "'thrift://metastore.example.com:9083' AS hive (TYPE HIVE)"
    assert shown in attach
    lake.sql(
        attach.replace(shown, "'' AS hive (TYPE GLUE)" if kind == "glue" else f"'{other.uri}' AS hive (TYPE HIVE)")
    )


def partitions(lake):
    return {folder.name.removeprefix("day="): folder for folder in (lake.folder / "hive/orders").iterdir()}


@pytest.mark.parametrize("source", ["folder", "hive", "glue"])
def test_a_hive_table_moves_and_its_files_are_left_alone(lake, request, source):
    make, register, attach, add, compare, go_back, let_go = blocks("Moving from a Hive lake")
    lake.sql(make)
    before = contents(lake.folder / "hive/orders")
    if source == "folder":
        lake.sql(register)
    else:
        name_in_catalog(lake, request, source, attach, partitions(lake))
    lake.sql(add)
    assert not list((lake.path / "shop").rglob("*.parquet"))
    assert lake.sql(compare) == [[10, 10, 0]]

    lake.sql("DELETE FROM shop.orders WHERE order_id = 1; INSERT INTO shop.orders VALUES (11, 'tea', 1, '2026-03-01')")
    rows = lake.sql("FROM shop.orders ORDER BY ALL")
    assert [row[0] for row in rows] == list(range(2, 12))
    lake.sql(go_back)
    assert lake.sql("FROM parquet.`hive/orders_back` ORDER BY ALL") == rows

    lake.sql(let_go)
    (lake.folder / "hive").rename(lake.folder / "away")
    assert lake.sql("FROM shop.orders ORDER BY ALL") == rows
    (lake.folder / "away").rename(lake.folder / "hive")
    lake.sql("VACUUM shop.orders RETAIN 0 HOURS FORCE; DROP TABLE shop.orders PURGE")
    assert contents(lake.folder / "hive/orders") == before


def test_the_comparison_finds_a_partition_that_lies_elsewhere(lake, request):
    make, _, attach, add, compare, *_ = blocks("Moving from a Hive lake")
    lake.sql(make)
    places = partitions(lake)
    places["2026-01-05"] = places["2026-01-05"].rename(lake.folder / "archive")
    name_in_catalog(lake, request, "hive", attach, places)
    lake.sql(add)
    assert lake.sql(compare) == [[10, 8, 2]]
    lake.sql("INSERT OVERWRITE shop.orders FROM hive_orders")
    assert lake.sql(compare) == [[10, 10, 0]]
