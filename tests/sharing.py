"""A lake that shares tables, and a recipient who reads them."""

import json

import delta_sharing
import requests

from serving import TIMEOUT_S, Server

DELTA = "responseformat=delta;readerfeatures=deletionvectors,columnmapping,timestampntz"


class Partner:
    """Holds the profile of a recipient, which is made here and granted the share s."""

    def __init__(self, lake, server, name="partner", terms=""):
        self.endpoint = server.told["Delta Sharing"]
        self.profile = lake.folder / f"{name}.share"
        lake.sql(f"""CREATE RECIPIENT {name} PROFILE '{self.profile}' ENDPOINT '{self.endpoint}' {terms};
                     GRANT SELECT ON SHARE s TO RECIPIENT {name}""")
        self.token = json.loads(self.profile.read_text())["bearerToken"]

    def rows(self, table, **options):
        """What the real client reads, sorted."""
        return sorted_rows(delta_sharing.load_as_pandas(f"{self.profile}#s.default.{table}", **options))

    def changes(self, table, **options):
        frame = delta_sharing.load_table_changes_as_pandas(f"{self.profile}#s.default.{table}", **options)
        return sorted_rows(frame.drop(columns="_commit_timestamp"))

    def send(self, path, body=None, capabilities=None, **parameters):
        headers = {"Authorization": f"Bearer {self.token}", "delta-sharing-capabilities": capabilities}
        method = "GET" if body is None else "POST"
        url = f"{self.endpoint}/{path}"
        return requests.request(method, url, json=body, params=parameters, headers=headers, timeout=TIMEOUT_S)

    def ask(self, table, route, body=None, capabilities=None, **parameters):
        return self.send(f"shares/s/schemas/default/tables/{table}/{route}", body, capabilities, **parameters)

    def lines(self, table, route, body=None, capabilities=None, **parameters):
        """Those after the protocol and the metadata."""
        response = self.ask(table, route, body, capabilities, **parameters)
        assert response.ok, response.text
        return [json.loads(line) for line in response.text.splitlines()][2:]

    def urls(self, table, **body):
        return [line["file"]["url"] for line in self.lines(table, "query", body)]

    def version(self, table, **parameters):
        response = self.ask(table, "version", **parameters)
        assert response.ok, response.text
        return int(response.headers["Delta-Table-Version"])

    def refusal(self, table, route="query", body=None, capabilities=None, **parameters):
        response = self.ask(table, route, {} if route == "query" and not body else body, capabilities, **parameters)
        assert not response.ok, response.text
        return f"{response.status_code} {response.json()['message']}"


def sorted_rows(frame):
    return sorted(frame.astype(object).where(frame.notna(), None).to_numpy().tolist(), key=repr)


def share(lake, script, *tables, flags=()):
    """Runs the script, shares the tables as s, and serves them to a partner."""
    lake.sql(f"{script}; CREATE SHARE s; " + "".join(f"ALTER SHARE s ADD TABLE {table};" for table in tables))
    lake.env["TMPDIR"] = str(lake.folder)
    return Partner(lake, Server(lake, *flags))


def fetch(url, method="GET", **headers):
    return requests.request(method, url, headers=headers, timeout=TIMEOUT_S)
