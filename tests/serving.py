"""`lochan serve` on loopback, with clients for it."""

import contextlib
import json
import signal
import subprocess
import uuid

import requests
from adbc_driver_flightsql import dbapi
from pyiceberg.catalog.rest import RestCatalog

TIMEOUT_S = 60
SCHEMA = {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": False}]}


class Rest:
    """The catalog's routes, as one user. Paths are below /v1/."""

    def __init__(self, url, token, verify=True):
        self.url, self.session, self.verify = url, requests.Session(), verify
        self.session.trust_env = False
        if token:
            self.session.headers["Authorization"] = f"Bearer {token}"

    def send(self, method, path, body=None, **options):
        url = f"{self.url}/v1/{path}"
        return self.session.request(method, url, json=body, timeout=TIMEOUT_S, verify=self.verify, **options)

    def ask(self, method, path, body=None, **options):
        """The answer to a request that must succeed."""
        response = self.send(method, path, body, **options)
        assert response.ok, response.text
        return response.json() if response.content else None

    def refusal(self, method, path, body=None, **options):
        """The status and the message of a request that must fail."""
        response = self.send(method, path, body, **options)
        assert not response.ok, response.text
        error = response.json()["error"]
        assert error["code"] == response.status_code
        return error["code"], error["message"]

    def create(self, name, space="default", **fields):
        return self.ask("POST", f"namespaces/{space}/tables", {"name": name, "schema": SCHEMA} | fields)


class Server:
    """A running server. `token` is the admin's, which only a lake's first server prints."""

    def __init__(self, lake, *flags, token=None):
        self.log_file = lake.folder / f"serve-{uuid.uuid4().hex}.log"
        with self.log_file.open("w") as log:
            self.process = lake.start(
                "serve", "--listen", "127.0.0.1:0", *flags, stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.told = {}
        while "Iceberg REST catalog" not in self.told:
            line = self.process.stdout.readline()
            assert line, self.log_file.read_text()
            key, value = line.strip().split(": ")
            self.told[key] = value
        self.url, self.flight_url = self.told["Iceberg REST catalog"], self.told.get("Flight SQL")
        self.token = self.told.get("Admin token, shown only now", token)
        self.admin = self.rest(self.token)

    def rest(self, token, **options):
        return Rest(self.url, token, **options)

    def pyiceberg(self, token=None, **properties):
        return RestCatalog("lochan", uri=self.url, **(properties or {"token": token or self.token}))

    @contextlib.contextmanager
    def flight(self, token=None, **options):
        """An ADBC cursor."""
        signed = {"adbc.flight.sql.authorization_header": f"Bearer {token or self.token}"}
        with (
            dbapi.connect(self.flight_url, db_kwargs=options or signed, autocommit=True) as link,
            link.cursor() as rows,
        ):
            yield rows

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(TIMEOUT_S) == 0, self.log_file.read_text()

    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().splitlines()]


def token_of(lake, user):
    return lake.records(f"CREATE TOKEN FOR USER {user}")[0]["token"]


def set_property(key, value, *requirements):
    """The body of a commit."""
    return {"requirements": list(requirements), "updates": [{"action": "set-properties", "updates": {key: value}}]}


def named(name, space="default"):
    return {"namespace": [space], "name": name}


def view_body(name, query):
    version = {
        "version-id": 1,
        "timestamp-ms": 1,
        "schema-id": 0,
        "summary": {},
        "representations": [{"type": "sql", "sql": query, "dialect": "spark"}],
        "default-namespace": ["default"],
    }
    return {"name": name, "schema": SCHEMA | {"schema-id": 0}, "view-version": version, "properties": {}}


def make_certificate(folder):
    """A certificate for 127.0.0.1 that signs itself, and its key."""
    files = folder / "certificate.pem", folder / "key.pem"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", *subject]
    subprocess.run([*command, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
    return files
