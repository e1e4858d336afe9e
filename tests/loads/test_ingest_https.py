"""Loads from a web site, which is a TLS server on loopback."""

import gzip
import http.server
import ssl
import threading
from pathlib import Path

import pytest

from loading import assert_mentions, ingest, rows
from serving import make_certificate


class Handler(http.server.BaseHTTPRequestHandler):
    """Answers from `pages`: a status, headers and a body for each path. A header that is None is left out."""

    def do_GET(self):
        status, headers, body = self.server.pages.get(self.path, (404, {}, f"no {self.path}".encode()))
        tags = {self.headers["If-None-Match"], self.headers["If-Modified-Since"]} - {None}
        if tags & set(headers.values()):
            status, body = 304, b""
        self.server.seen.append((status, self.headers["Authorization"]))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def serve(lake, certificate):
    lake.env["SSL_CERT_FILE"] = str(certificate[0])
    servers = []

    def start(scheme="https"):
        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        if scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.pages, server.seen, server.url = {}, [], f"{scheme}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("header", ["ETag", "Last-Modified", "Unrelated"])
def test_each_file_once(lake, serve, header):
    site = serve()
    url = f"{site.url}/a.csv.gz"
    site.pages["/a.csv.gz"] = 200, {header: '"1"'}, gzip.compress(b"id;n\n1;2\n")
    ingest(lake, url, url)
    assert "nothing new" in ingest(lake, url)
    assert site.seen[-1][0] == (200 if header == "Unrelated" else 304)
    site.pages["/a.csv.gz"] = 200, {header: '"2"'}, b"id;n\n1;2\n"
    assert "nothing new" in ingest(lake, url)
    site.pages["/a.csv.gz"] = 200, {header: '"3"'}, b"id;n\n3;4\n"
    assert_mentions(ingest(lake, url, status=1), "has changed", "--force")
    lake.sql(f"COPY INTO t FROM '{site.url}' FILES = ('a.csv.gz') COPY_OPTIONS ('force' = 'true')")
    assert rows(lake) == [[1, 2], [3, 4]]


def test_secrets_are_neither_shown_nor_stored(lake, serve):
    site, other = serve(), serve()
    lake.sql("CREATE USER una")  # Starts the audit log.
    url = site.url.replace("//", "//me:hunter2@") + "/export?key=hunter"
    site.pages["/export?key=hunter2"] = 302, {"Location": f"{other.url}/x?sig=hunter2"}, b"moved"
    other.pages["/x?sig=hunter2"] = site.pages["/export?key=hunter3"] = 200, {}, b'{"id": 1}'
    site.pages["/export?key=hunter4"] = 200, {}, b'{"id": 2}'
    shown = "".join(ingest(lake, f"{url}{i}", "--keep-raw", "--source-columns") for i in (2, 3, 4))
    assert [row[:2] for row in rows(lake)] == [[1, f"{site.url}/export"], [2, f"{site.url}/export"]]
    assert (site.seen[0][1], other.seen) == ("Basic bWU6aHVudGVyMg==", [(200, None)])
    assert Path(lake.sql("SELECT kept_path FROM system.raw_files")[0][0]).read_text() == '{"id": 1}'
    shown += ingest(lake, url, status=1) + ingest(lake, url + " x", status=1)
    shown += lake.fails(f"COPY INTO t FROM '{url}'") + lake.fails(f"COPY INTO t FROM '{url}' OOPS")
    assert "404" in shown
    assert "hunter" not in shown
    assert not [path for path in lake.path.rglob("*") if path.is_file() and b"hunter" in path.read_bytes()]


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ((200, {"Content-Length": 99}, b"id\n1\n"), "cut off"),
        ((200, {"Content-Length": None, "Transfer-Encoding": "chunked"}, b"5\r\nid\n1\n\r\n"), "cut off"),
        ((200, {"Content-Length": None}, b"id\n1\n"), "cut off"),  # TLS is not closed in good order.
        ((206, {}, b"id\n1\n"), "status 206"),
        ((403, {}, b""), "status 403"),
        ((302, {"Location": "/a.csv"}, b""), "more than 10 times"),
        ((302, {"Location": "file://localhost/none.csv"}, b""), "not https"),
        ((200, {"Content-Type": "text/html"}, b"<p>Sign in"), "web page"),
    ],
)
def test_a_bad_answer_loads_nothing(lake, serve, page, words):
    site = serve()
    site.pages["/a.csv"] = page
    status = 75 if words == "cut off" else 1
    assert_mentions(ingest(lake, f"{site.url}/a.csv", status=status), words, f"{site.url}/a.csv")
    assert lake.sql("SHOW TABLES") == []


def test_trust(lake, serve):
    site, plain = serve(), serve("http")
    plain.pages["/a.csv"] = 200, {}, b"id\n1\n"
    site.pages["/near"] = 301, {"Location": f"{plain.url}/a.csv"}, b""
    # The same server, under a spelling that does not count as loopback.
    site.pages["/far"] = 301, {"Location": f"http://[::ffff:127.0.0.1]:{plain.server_port}/a.csv"}, b""
    assert "not https" in ingest(lake, f"{site.url}/far", status=1)
    assert plain.seen == []
    ingest(lake, f"{site.url}/near")
    lake.env["SSL_CERT_FILE"] = str(make_certificate(lake.folder)[0])
    assert "cannot trust" in ingest(lake, f"{site.url}/near", status=1)


def test_a_user_needs_a_grant_on_each_place(lake, serve):
    site = serve()
    site.pages["/open/a.csv"] = site.pages["/shut/a.csv"] = 200, {}, b"id\n1\n"
    site.pages["/open/b.csv"] = 302, {"Location": "/shut/a.csv"}, b""
    lake.sql("CREATE USER una; GRANT ALL PRIVILEGES ON SCHEMA default TO una")
    assert "READ FILES" in ingest(lake, f"{site.url}/open/a.csv", "--as", "una", status=1)
    assert site.seen == []
    lake.sql(f"GRANT READ FILES ON LOCATION '{site.url}/open/' TO una")
    ingest(lake, f"{site.url}/open/a.csv", "--as", "una")
    for path in ("open/b.csv", "open/../shut/a.csv", "open/..%2fshut/a.csv", "opener"):
        assert "denied" in ingest(lake, f"{site.url}/{path}", "--as", "una", status=1)
    assert "no user, password or query" in lake.fails("GRANT READ FILES ON LOCATION 'https://me:pw@127.0.0.1' TO una")
