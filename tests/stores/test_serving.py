"""The server over an object store, whose clients have only the credentials that it vends."""

import base64
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl

import boto3
import pyarrow as pa
import pytest
from azure.storage.filedatalake import generate_directory_sas
from botocore.exceptions import ClientError
from deltalake import DeltaTable, write_deltalake

import catalog_mocks as mocks
from conftest import ROOT, Lake
from serving import Server, set_property, token_of

from .conftest import move_to
from .servers import KEY_ID, OFFLINE, SECRET, new_database

VEND = {"X-Iceberg-Access-Delegation": "vended-credentials"}


@pytest.fixture
def served(lake, on_s3):
    lake.sql("""CREATE TABLE t AS SELECT 1::BIGINT AS id; CREATE TABLE t2 AS SELECT 2::BIGINT AS id;
                CREATE USER writer; GRANT SELECT, MODIFY ON TABLE t TO USER writer;
                GRANT CREATE ON SCHEMA default TO USER writer;
                CREATE USER reader; GRANT SELECT ON TABLE t TO USER reader""")
    return Server(lake)


@pytest.fixture
def keyless(lake):
    """Another lake, whose processes have no keys for the store."""
    other = Lake(lake.folder / "other")
    other.folder.mkdir()
    other.env = {name: value for name, value in other.env.items() if not name.startswith("AWS_")} | OFFLINE
    return other


def client(endpoint, service, key_id, secret, token=None):
    session = boto3.Session(key_id, secret, token, "us-east-1")
    return session.client(service, endpoint_url=endpoint)


def vended_client(served, token):
    """A client for S3 with what is vended for t, and the key of that table's folder."""
    [vended] = served.rest(token).ask("GET", "namespaces/default/tables/t", headers=VEND)["storage-credentials"]
    keys = (vended["config"][f"s3.{name}"] for name in ("access-key-id", "secret-access-key", "session-token"))
    return client(vended["config"]["s3.endpoint"], "s3", *keys), vended["prefix"].removeprefix("s3://lake/")


def is_allowed(call, **arguments):
    try:
        call(Bucket="lake", **arguments)
    except ClientError as error:
        if error.response["Error"]["Code"] != "AccessDenied":
            raise
        return False
    return True


@pytest.mark.parametrize("user", ["reader", "writer"])
def test_vended_keys_reach_one_table_and_write_only_with_modify(lake, served, user):
    s3, folder = vended_client(served, token_of(lake, user))
    own, other = (lake.value(f"SELECT file_path FROM {name}.files").removeprefix("s3://lake/") for name in ("t", "t2"))
    assert other.startswith(folder)  # But not with a slash.
    assert is_allowed(s3.get_object, Key=own)
    assert is_allowed(s3.list_objects_v2, Prefix=f"{folder}/")
    assert is_allowed(s3.put_object, Key=f"{folder}/data/new") == (user == "writer")
    assert is_allowed(s3.delete_object, Key=own) == (user == "writer")
    assert not is_allowed(s3.get_object, Key=other)
    assert not is_allowed(s3.put_object, Key=f"{folder}2/data/new")
    assert not is_allowed(s3.list_objects_v2, Prefix=folder)
    assert not is_allowed(s3.list_objects_v2)


def test_no_keys_are_vended_unasked_or_logged(lake, served):
    assert served.admin.ask("GET", "namespaces/default/tables/t")["config"] == {}
    config = served.admin.ask("GET", "namespaces/default/tables/t", headers=VEND)["config"]
    assert 50 * 60 < int(config["s3.session-token-expires-at-ms"]) / 1000 - time.time() <= 60 * 60
    assert SECRET not in config.values()
    served.stop()
    assert config["s3.secret-access-key"] not in served.log_file.read_text() + str(lake.sql("FROM system.audit"))


def test_pyiceberg_works_with_vended_keys(lake, served):
    catalog = served.pyiceberg(token_of(lake, "writer"))
    rows = pa.table({"id": [3]})
    catalog.load_table("default.t").append(rows)
    with catalog.create_table_transaction("default.u", rows.schema) as staged:
        staged.append(catalog.load_table("default.t").scan().to_arrow())
    assert lake.sql("FROM u ORDER BY id") == [[1], [3]]


def test_duckdb_works_with_vended_keys(lake, served, keyless):
    settings = lake.run("serve", "--listen", served.url.split("/")[2], "--print-config", "duckdb").stdout
    script = settings.replace("YOUR_TOKEN", token_of(lake, "writer"))
    script += "INSERT INTO lochan.default.t VALUES (3); SELECT sum(id) AS total FROM lochan.default.t"
    command = [os.environ["DUCKDB_PYTHON"], ROOT / "bench/peers/duckdb_peer.py", "httpfs", "avro", "iceberg"]
    done = subprocess.run(command, input=script, capture_output=True, text=True, check=False, env=keyless.env)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"total": 4}
    assert lake.sql("FROM t ORDER BY id") == [[1], [3]]


def attach(lake, url, token):
    lake.sql(f"CREATE CREDENTIAL c (TYPE BEARER, TOKEN '{token}'); ATTACH '{url}' AS far (TYPE REST, CREDENTIAL c)")


def test_lochan_works_with_vended_keys(lake, served, keyless):
    attach(keyless, served.url, token_of(lake, "writer"))
    keyless.sql("INSERT INTO far.default.t VALUES (3); CREATE TABLE far.default.u AS FROM far.default.t")
    assert lake.sql("FROM u ORDER BY id") == [[1], [3]]


def test_a_reader_cannot_write_with_vended_keys(lake, served, keyless):
    attach(keyless, served.url, token_of(lake, "reader"))
    assert "denied" in keyless.fails("INSERT INTO far.default.t VALUES (3)").lower()
    assert keyless.sql("FROM far.default.t") == [[1]]


def test_the_keys_of_a_staged_table_serve_past_half_their_life(lake, served, keyless):
    def relay(request):
        status, body = mocks.pass_on(request, served.url)
        if b"stage-create" not in request.body:
            return status, body
        answer = json.loads(body)
        answer["storage-credentials"][0]["config"]["s3.session-token-expires-at-ms"] = str(int(time.time() + 1) * 1000)
        return status, answer

    keyless.env["AWS_ENDPOINT_URL"] = lake.env["AWS_ENDPOINT_URL"]  # Or a lost lease would lead to Amazon.
    with mocks.web(relay) as url:
        attach(keyless, url, served.token)
        keyless.sql("CREATE TABLE far.default.u AS SELECT 1 AS id FROM range(1) WHERE sleep_ms(600) IS NULL")
    assert lake.sql("FROM u") == [[1]]


@pytest.mark.parametrize(("user", "actions"), [("reader", ["Decrypt"]), ("writer", ["Decrypt", "GenerateDataKey"])])
def test_keys_from_a_role_may_use_kms_through_s3(lake, served, user, actions):
    policies = []
    served.stop()
    with mocks.web(
        lambda request: policies.append(dict(parse_qsl(request.body.decode()))["Policy"]) or (403, b"")
    ) as url:
        lake.env["AWS_ENDPOINT_URL_STS"] = url
        rest = Server(lake, "--vend-role", "arn:aws:iam::123456789012:role/lake").rest(token_of(lake, user))
        assert "STS" in rest.refusal("GET", "namespaces/default/tables/t", headers=VEND)[1]
    keys = json.loads(policies[0])["Statement"][-1]
    assert keys["Action"] == [f"kms:{action}" for action in actions]
    assert keys["Condition"] == {"StringLike": {"kms:ViaService": ["s3.*"]}}


def unity_lease(store, operation, life_s):
    statement = {"Effect": "Allow", "Action": ["s3:GetObject", "s3:ListBucket"], "Resource": ["arn:aws:s3:::lake*"]}
    if operation == "READ_WRITE":
        statement["Action"] = ["s3:*"]
    keys = client(store.endpoint, "sts", KEY_ID, SECRET).assume_role(
        RoleArn="arn:aws:iam::000000000000:role/any",
        RoleSessionName="unity",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
    )["Credentials"]
    names = {"access_key_id": "AccessKeyId", "secret_access_key": "SecretAccessKey", "session_token": "SessionToken"}
    return 200, {
        "aws_temp_credentials": {theirs: keys[ours] for theirs, ours in names.items()},
        "expiration_time": int((time.time() + life_s) * 1000),
    }


@pytest.mark.parametrize(("life_s", "is_renewed"), [(3600, False), (1, True)])
def test_unitys_temporary_credentials_are_used_and_renewed(server, on_s3, keyless, life_s, is_renewed):
    store, asked = server("s3"), []
    options = store.env | {"AWS_ALLOW_HTTP": "true"}
    write_deltalake(f"{on_s3}/d", pa.table({"id": [1]}), storage_options=options)
    keyless.env |= {name: store.env[name] for name in ("AWS_ENDPOINT_URL", "AWS_REGION")}

    def lease(operation):
        asked.append(operation)
        return unity_lease(store, operation, life_s)

    with mocks.unity({"d": {"data_source_format": "DELTA", "storage_location": f"{on_s3}/d"}}, lease) as url:
        keyless.sql(f"""CREATE CREDENTIAL c (TYPE BEARER, TOKEN 'unity-token');
                        ATTACH '{url}' AS main (TYPE UNITY, CREDENTIAL c)""")
        keyless.sql("INSERT INTO main.shop.d SELECT max(id) + 1 FROM main.shop.d WHERE sleep_ms(600) IS NULL")
    assert (len(asked) > 1) == is_renewed
    assert sorted(DeltaTable(f"{on_s3}/d", storage_options=options).to_pyarrow_table()["id"].to_pylist()) == [1, 2]


@pytest.mark.parametrize("code", ["FAILED_PRECONDITION", "PERMISSION_DENIED"])
def test_the_lakes_keys_apply_if_unity_has_none_but_not_if_it_denies_them(lake, server, on_s3, code):
    options = server("s3").env | {"AWS_ALLOW_HTTP": "true"}
    write_deltalake(f"{on_s3}/d", pa.table({"id": [1]}), storage_options=options)
    answer = 400, {"error_code": code, "message": "S3 bucket configuration not found."}
    with mocks.unity({"d": {"data_source_format": "DELTA", "storage_location": f"{on_s3}/d"}}, lambda _: answer) as url:
        lake.sql(f"""CREATE CREDENTIAL c (TYPE BEARER, TOKEN 'unity-token');
                     ATTACH '{url}' AS main (TYPE UNITY, CREDENTIAL c)""")
        if code == "PERMISSION_DENIED":
            assert "configuration not found" in lake.fails("FROM main.shop.d")
        else:
            assert lake.sql("FROM main.shop.d") == [[1]]


@pytest.mark.parametrize(("rights", "permission"), [("SELECT", "rl"), ("ALL", "racwdl")])
def test_a_vended_sas_is_what_azures_library_signs(lake, server, monkeypatch, rights, permission):
    """Azurite has no directories, so it cannot try one."""
    folder = move_to(lake, server("azure")).partition(".net/")[2] + "/lake/default/t"
    lake.sql(f"CREATE TABLE t (id INT); CREATE USER ana; GRANT {rights} ON TABLE t TO USER ana")
    config = Server(lake).rest(token_of(lake, "ana")).ask("GET", "namespaces/default/tables/t", headers=VEND)["config"]
    ours = dict(parse_qsl(config["adls.sas-token.account.dfs.core.windows.net"]))
    monkeypatch.setattr("azure.storage.blob._shared_access_signature.X_MS_VERSION", ours["sv"])
    key = base64.b64encode(SECRET.encode()).decode()
    assert ours == dict(parse_qsl(generate_directory_sas("account", "lake", folder, key, permission, ours["se"])))


def test_two_servers_share_a_catalog_in_postgresql(lake, server, on_s3):
    lake.env["LOCHAN_CATALOG"] = new_database(server("postgres"))
    first = Server(lake)
    servers = [first, Server(lake, token=first.token)]
    assert servers[1].token == first.token
    first.admin.create("t")

    def commit(number):
        rest = servers[number % 2].rest(first.token)
        rest.ask("POST", "namespaces/default/tables/t", set_property(f"key{number}", "set"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(commit, range(40)))
    for one in servers:
        properties = one.admin.ask("GET", "namespaces/default/tables/t")["metadata"]["properties"]
        assert sum(key.startswith("key") for key in properties) == 40

    once = {"Idempotency-Key": "0190b5a4-7c00-7000-8000-000000000001"}
    for one in servers:
        one.admin.ask("POST", "namespaces", {"namespace": ["made"]}, headers=once)

    lake.sql("CREATE USER ana; GRANT SELECT ON TABLE t TO USER ana")
    token = token_of(lake, "ana")
    for change, status in [("SELECT 1", 200), ("REVOKE SELECT ON TABLE t FROM USER ana", 404), ("DROP USER ana", 401)]:
        lake.sql(change)
        assert [one.rest(token).send("GET", "namespaces/default/tables/t").status_code for one in servers] == [
            status
        ] * 2
