"""The server as a process: signing in, TLS, limits, what it tells, and how it ends."""

import contextlib
import http.server
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest
import requests
import yaml
from cryptography.hazmat.primitives.asymmetric import rsa

import catalog_mocks as mocks
from serving import Server, make_certificate, set_property, token_of


def test_the_admin_token_is_shown_once_and_stored_nowhere(lake):
    first = Server(lake)
    first.admin.create("t")
    first.stop()
    second = Server(lake)
    assert second.token is None
    second.rest(first.token).ask("GET", "namespaces/default/tables/t")
    second.stop()
    assert not any(first.token.encode() in file.read_bytes() for file in lake.folder.rglob("*") if file.is_file())


def test_a_token_ends_when_it_is_revoked_or_expires_or_loses_its_user(lake):
    server = Server(lake)
    lake.sql("CREATE USER ana; CREATE USER bo")
    revoked, orphaned = server.rest(token_of(lake, "ana")), server.rest(token_of(lake, "bo"))
    [name] = [row["name"] for row in lake.records("SHOW TOKENS") if row["user_name"] == "ana"]
    brief = server.rest(token_of(lake, "ana EXPIRES IN 3 SECONDS"))
    assert [client.send("GET", "config").status_code for client in (brief, revoked, orphaned)] == [200] * 3
    lake.sql(f"DROP TOKEN '{name}'; DROP USER bo; CREATE USER bo")
    time.sleep(3)
    assert [client.send("GET", "config").status_code for client in (brief, revoked, orphaned)] == [401] * 3


def test_oauth_takes_a_user_and_that_users_token(lake):
    server = Server(lake)

    def ask(**form):
        return server.rest(None).send("POST", "oauth/tokens", data={"grant_type": "client_credentials"} | form)

    given = ask(client_id="lake_owner", client_secret=server.token).json()["access_token"]
    server.rest(given).ask("GET", "config")
    assert ask(client_id="ana", client_secret=server.token).status_code == 401
    assert ask(client_id="lake_owner", client_secret="guess").json()["error"] == "invalid_client"
    assert ask(grant_type="password").json()["error"] == "unsupported_grant_type"


@pytest.fixture
def issuer():
    """An identity provider's address, and the key that it signs with."""
    key = rsa.generate_private_key(65537, 2048)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            public = jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "one"}
            answer = {"keys": [public]} if self.path == "/keys" else {"issuer": url, "jwks_uri": f"{url}/keys"}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield url, key
        server.shutdown()


def test_an_oidc_token_must_be_right_in_every_part(lake, issuer):
    url, key = issuer
    lake.sql("CREATE USER ana")
    server = Server(lake, "--oidc-issuer", url, "--oidc-audience", "lake")

    def status(key=key, algorithm="RS256", **claims):
        claims = {"iss": url, "aud": "lake", "sub": "ana", "exp": int(time.time()) + 600} | claims
        token = jwt.encode({name: value for name, value in claims.items() if value}, key, algorithm, {"kid": "one"})
        return server.rest(token).send("GET", "config").status_code

    assert status() == status(aud=["other", "lake"]) == 200
    for wrong in (
        {"iss": "http://127.0.0.1:1"},
        {"aud": "other"},
        {"aud": None},
        {"exp": int(time.time()) - 600},
        {"exp": None},
        {"nbf": int(time.time()) + 600},
        {"sub": "nobody"},
        {"sub": "lake_owner"},
        {"sub": None},
        {"key": rsa.generate_private_key(65537, 2048)},
        {"key": None, "algorithm": "none"},
        {"key": "k" * 32, "algorithm": "HS256"},
    ):
        assert status(**wrong) == 401, wrong


def test_a_provider_that_hangs_holds_up_no_token_whose_key_is_known(lake, issuer):
    url, key = issuer
    lake.sql("CREATE USER ana")
    asked, goes_on = threading.Semaphore(0), threading.Event()

    def keys(request):
        asked.release()
        goes_on.wait()
        return mocks.pass_on(request, url)

    def status(key_id):
        claims = {"iss": url, "aud": "lake", "sub": "ana", "exp": int(time.time()) + 600}
        return server.rest(jwt.encode(claims, key, "RS256", {"kid": key_id})).send("GET", "config").status_code

    with mocks.web(keys) as slow, ThreadPoolExecutor() as pool:
        server = Server(lake, "--oidc-issuer", url, "--oidc-audience", "lake", "--oidc-jwks", f"{slow}/keys")
        goes_on.set()
        assert status("one") == 200
        asked.acquire()
        goes_on.clear()
        time.sleep(2.1)  # It asks no sooner.
        unknown = pool.submit(status, "two")
        assert asked.acquire(timeout=60)
        known = status("one")
        was_waiting = not unknown.done()
        goes_on.set()
        assert (known, was_waiting, unknown.result()) == (200, True, 401)


def test_tls_serves_both_protocols(lake):
    certificate, key = make_certificate(lake.folder)
    server = Server(lake, "--tls-cert", certificate, "--tls-key", key, "--flight", "127.0.0.1:0")
    server.rest(server.token, verify=str(certificate)).ask("GET", "config")
    with pytest.raises(requests.exceptions.SSLError):
        server.admin.ask("GET", "config")
    options = {
        "adbc.flight.sql.authorization_header": f"Bearer {server.token}",
        "adbc.flight.sql.client_option.tls_root_certs": certificate.read_text(),
    }
    with server.flight(**options) as cursor:
        assert cursor.execute("SELECT 1").fetchall() == [(1,)]


def test_a_start_that_cannot_work_says_why(lake):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        for flags, cause in (
            (["--listen", address], address),
            (["--listen", "127.0.0.1:0", "--flight", address], address),
            (["--listen", "127.0.0.1:0", "--tls-cert", "none.pem", "--tls-key", "none.pem"], "none.pem"),
            (["--listen", "127.0.0.1:99999"], "--listen"),
        ):
            done = lake.run("serve", *flags, status=None)
            assert done.returncode in (1, 2)
            assert cause in done.stderr
    assert Server(lake).token


def test_an_address_beyond_loopback_needs_tls(lake):
    # With --print-config nothing listens, whatever the outcome.
    flags = ["serve", "--listen", "lake.invalid:8181", "--print-config", "pyiceberg"]
    assert "--tls-cert" in lake.run(*flags, status=2).stderr
    settings = yaml.safe_load(lake.run(*flags, "--allow-plaintext").stdout)
    assert settings["catalog"]["lochan"]["uri"] == "http://lake.invalid:8181/iceberg"


@pytest.mark.parametrize("everywhere", ["0.0.0.0", "[::]"])
def test_settings_give_no_client_an_address_that_stands_for_all(lake, everywhere):
    flags = ["serve", "--listen", f"{everywhere}:8181", "--allow-plaintext", "--print-config", "pyiceberg"]
    assert "http://YOUR_HOST:8181/iceberg" in lake.run(*flags).stdout


def test_a_body_past_the_limit_is_refused(lake):
    server = Server(lake, "--max-body", "10KB")
    assert server.admin.refusal("POST", "namespaces", {"namespace": ["a" * 20_000]})[0] == 413
    server.admin.ask("POST", "namespaces", {"namespace": ["a"]})


def test_a_lake_that_is_served_read_only_takes_no_change(lake):
    first = Server(lake)
    first.admin.create("t")
    server = Server(lake, "--read-only", token=first.token)
    server.admin.ask("GET", "namespaces/default/tables/t")
    assert server.admin.refusal("DELETE", "namespaces/default/tables/t")[0] == 403


def test_logs_and_metrics_count_requests(lake):
    server = Server(lake)
    server.admin.create("t")
    server.admin.send("GET", "namespaces/default/tables/none")
    root = server.url.removesuffix("/iceberg")
    assert [server.rest(None).session.get(f"{root}/{path}").status_code for path in ("healthz", "metrics")] == [
        200,
        401,
    ]
    assert (
        'lochan_requests_total{route="loadTable",status="404"} 1\n' in server.admin.session.get(f"{root}/metrics").text
    )
    server.stop()
    assert {"route": "createTable", "status": 200, "user": "lake_owner"}.items() <= server.log()[0].items()


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_no_acknowledged_commit_is_lost_when_the_server_ends(lake, ending):
    server, acknowledged = Server(lake), []
    for number in range(4):
        server.admin.create(f"t{number}")

    def write(writer):
        client = server.rest(server.token)
        with contextlib.suppress(requests.RequestException):
            for number in range(1_000_000):
                table, key = f"namespaces/default/tables/t{writer % 4}", f"{writer}-{number}"
                client.ask("POST", table, set_property(key, "set"))
                acknowledged.append((table, key))

    with ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(write, writer) for writer in range(8)]
        while len(acknowledged) < 100 and not any(writer.done() for writer in writers):
            time.sleep(0.01)
        getattr(server.process, ending)()
    assert [writer.result() for writer in writers] == [None] * 8
    assert server.process.wait(60) == (0 if ending == "terminate" else -9)
    admin = Server(lake, token=server.token).admin
    kept = {table: admin.ask("GET", table)["metadata"]["properties"] for table in dict(acknowledged)}
    assert all(key in kept[table] for table, key in acknowledged)
    if ending == "terminate":
        assert sum(list(properties.values()).count("set") for properties in kept.values()) == len(acknowledged)
