"""Other systems' catalogs. Those that hold Iceberg tables share one contract, with PyIceberg as the other writer."""

import base64
import copy
import socket
import subprocess
import time
from dataclasses import dataclass
from urllib.parse import parse_qsl

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from deltalake import DeltaTable, write_deltalake
from hive_metastore import ttypes
from pyiceberg.catalog import Catalog, load_catalog

import catalog_mocks as mocks
from conftest import Lake
from serving import Server


@dataclass
class Other:
    uri: str  # For --catalog.
    peer: Catalog
    state: object = None


@pytest.fixture
def far(lake):
    """Another lake's server."""
    other = Lake(lake.folder / "far")
    other.folder.mkdir()
    other.started = lake.started
    return Server(other)


@pytest.fixture
def rest(lake, far):
    lake.env["LOCHAN_CATALOG_TOKEN"] = far.token
    lake.sql(f"""CREATE CREDENTIAL c (TYPE OAUTH2, CLIENT_ID 'lake_owner', CLIENT_SECRET '{far.token}');
                 ATTACH '{far.url}' AS prod (TYPE REST, CREDENTIAL c); CREATE SCHEMA prod.shop""")
    return Other(far.url, far.pyiceberg())


@pytest.fixture
def glue(lake, monkeypatch):
    for name, value in mocks.OFFLINE_AWS.items():
        monkeypatch.setenv(name, value)
    with mocks.glue() as url:
        lake.env |= mocks.OFFLINE_AWS | {"AWS_ENDPOINT_URL_GLUE": url}
        lake.sql(f"ATTACH '' AS prod (TYPE GLUE); CREATE SCHEMA prod.shop LOCATION '{lake.folder}/shop'")
        peer = load_catalog("peer", type="glue", **{"glue.endpoint": url, "glue.region": "eu-west-1"})
        yield Other("glue://", peer, peer.glue)


@pytest.fixture
def hive(lake):
    state = mocks.Metastore()
    with mocks.metastore(state) as uri:
        lake.sql(f"ATTACH '{uri}' AS prod (TYPE HIVE); CREATE SCHEMA prod.shop LOCATION '{lake.folder}/shop'")
        yield Other(uri, load_catalog("peer", type="hive", uri=uri), state)
    assert not any(state.queues.values())


@pytest.fixture(params=["rest", "glue", "hive"])
def other(request):
    return request.getfixturevalue(request.param)


def ids(table):
    return sorted(table.scan().to_arrow()["id"].to_pylist())


def test_each_reads_what_the_other_writes(lake, other):
    other.peer.create_table("shop.theirs", pa.schema([("id", pa.int64())])).append(pa.table({"id": [1, 2, 3]}))
    lake.sql("""CREATE TABLE here USING DELTA AS SELECT 2 AS id, 'two' AS word;
                CREATE TABLE prod.shop.ours PARTITIONED BY (word) AS FROM prod.shop.theirs LEFT JOIN here USING (id);
                ALTER TABLE prod.shop.ours ADD COLUMN tags MAP<STRING, ARRAY<DECIMAL(9,2)>>;
                ALTER TABLE prod.shop.ours CREATE TAG first;
                DELETE FROM PROD.Shop.THEIRS WHERE id = 1; UPDATE prod.shop.ours SET id = 20 WHERE word = 'two'""")
    assert ids(other.peer.load_table("shop.theirs")) == [2, 3]
    assert ids(other.peer.load_table("shop.ours")) == [1, 3, 20]
    assert lake.value("SELECT sum(id) FROM prod.shop.ours VERSION AS OF 'first'") == 6
    assert lake.sql("SHOW TABLES IN prod.shop") == [["prod.shop", name, "iceberg"] for name in ("ours", "theirs")]
    assert ["prod.shop"] in lake.sql("SHOW SCHEMAS IN prod")
    assert lake.sql("USE prod.shop; SELECT count(*) FROM ours; SHOW SCHEMAS") == [[3], ["default"]]


def test_upkeep_and_dropping(lake, other):
    lake.sql("""CREATE TABLE prod.shop.t AS SELECT 1 AS id; INSERT INTO prod.shop.t VALUES (2);
                OPTIMIZE prod.shop.t; ANALYZE TABLE prod.shop.t COMPUTE STATISTICS;
                CALL system.expire_snapshots('prod.shop.t', now())""")
    table = other.peer.load_table("shop.t")
    assert (ids(table), len(table.snapshots())) == ([1, 2], 1)
    assert "not empty" in lake.fails("DROP SCHEMA prod.shop")
    lake.sql("DROP TABLE prod.shop.t; CREATE TABLE prod.shop.t AS SELECT 3 AS id")
    assert other.peer.load_table("shop.t").location() != table.location()
    lake.sql("DROP TABLE prod.shop.t PURGE; DROP SCHEMA prod.shop")
    assert ("shop",) not in other.peer.list_namespaces()
    assert ids(table) == [1, 2]


def test_writers_at_once_lose_nothing(lake, other):
    lake.sql("CREATE TABLE prod.shop.t (id BIGINT)")
    scripts = ["".join(f"INSERT INTO prod.shop.t VALUES ({w * 5 + n});" for n in range(5)) for w in range(4)]
    writers = [lake.start("sql", "-c", script, stdout=subprocess.DEVNULL) for script in scripts]
    assert [writer.wait(120) for writer in writers] == [0] * 4
    assert ids(other.peer.load_table("shop.t")) == list(range(20))


def test_it_can_take_the_place_of_the_lakes_own(lake, other):
    lake.sql("CREATE TABLE shop.t AS SELECT 1 AS id; INSERT INTO shop.t VALUES (2)", "--catalog", other.uri)
    assert ids(other.peer.load_table("shop.t")) == [1, 2]
    assert "does not exist" in lake.fails("FROM shop.t")
    script = "FROM (SEARCH 'zebra'); ALTER TABLE shop.t ADD COLUMN zebra INT; SELECT name FROM (SEARCH 'zebra')"
    assert lake.sql(script, "--catalog", other.uri) == [["shop.t"]]


def test_read_only_refuses_every_change(lake, far, rest):
    lake.sql(f"""CREATE TABLE prod.shop.t AS SELECT 1 AS id;
                 ATTACH '{far.url}' AS seen (TYPE REST, READ_ONLY, CREDENTIAL c)""")
    for statement in (
        "INSERT INTO seen.shop.t VALUES (2)",
        "ALTER TABLE seen.shop.t ADD COLUMN more INT",
        "ALTER TABLE seen.shop.t RENAME TO seen.shop.u",
        "VACUUM seen.shop.t",
        "DROP TABLE seen.shop.t PURGE",
        "CREATE TABLE seen.shop.u (id INT)",
        "CREATE SCHEMA seen.more",
        "DROP SCHEMA seen.shop CASCADE",
    ):
        assert "read-only" in lake.fails(statement), statement
    assert lake.sql("FROM seen.shop.t") == [[1]]


def test_attaching_checks_its_words_and_keeps_secrets(lake, far, rest):
    lake.sql("CREATE CREDENTIAL wrong (TYPE BEARER, TOKEN 'hunter2'); CREATE CREDENTIAL keys (TYPE GCS)")
    for words, cause in (
        (f"'{far.url}' AS prod (TYPE REST, CREDENTIAL c)", "already attached"),
        (f"'{far.url}' AS default (TYPE REST, CREDENTIAL c)", "already exists"),
        (f"'{far.url}' AS x (TYPE REST, CREDENTIAL wrong)", "401"),
        (f"'{far.url}' AS x (TYPE REST, CREDENTIAL keys)", "BEARER"),
        (f"'{far.url}' AS x (TYPE REST, CREDENTIAL none)", "does not exist"),
        (f"'{far.url}/more' AS x (TYPE REST, CREDENTIAL wrong)", "401"),
        (f"'{far.url}' AS x (TYPE REST, TOKEN 'hunter2')", "CREDENTIAL"),
        ("'http://me:hunter2@127.0.0.1' AS x (TYPE REST)", "CREDENTIAL"),
        ("'x.db' AS x (TYPE SQLITE)", "REST, GLUE, HIVE, UNITY or SHARE"),
        ("'x.db' AS x (TYPE HIVE)", "thrift://"),
    ):
        message = lake.fails(f"ATTACH {words}")
        assert cause in message, words
        assert "hunter2" not in message
    assert far.token not in str(lake.sql("SHOW CATALOGS; SHOW CREDENTIALS"))
    assert "DETACH" in lake.fails("DROP SCHEMA prod CASCADE")
    assert "another catalog" in lake.fails("CREATE TABLE t (id INT); ALTER TABLE t RENAME TO prod.shop.t")
    assert [row[0] for row in lake.sql("SHOW CATALOGS; DETACH prod; SHOW CATALOGS")] == ["lochan", "prod", "lochan"]


def test_a_user_needs_grants_on_the_schema_and_the_location(lake, rest):
    lake.sql("CREATE TABLE prod.shop.t AS SELECT 1 AS id; CREATE USER ana")
    assert "is not a schema" in lake.fails("FROM prod.shop.t", "--as", "ana")
    lake.sql("GRANT SELECT ON SCHEMA prod TO USER ana")
    assert "READ FILES" in lake.fails("FROM prod.shop.t", "--as", "ana")
    lake.sql("GRANT READ FILES ON LOCATION 'far' TO USER ana")
    assert lake.sql("FROM prod.shop.t", "--as", "ana") == [[1]]
    assert "denied" in lake.fails("DELETE FROM prod.shop.t", "--as", "ana")
    assert "its schema" in lake.fails("GRANT SELECT ON TABLE prod.shop.t TO USER ana")


def test_a_transaction_spans_the_tables_of_one_catalog(lake, rest):
    lake.sql("CREATE TABLE prod.shop.a (id INT); CREATE TABLE prod.shop.b (id INT); CREATE TABLE c (id INT)")
    lake.sql("BEGIN; INSERT INTO prod.shop.a VALUES (1); INSERT INTO prod.shop.b VALUES (2); COMMIT")
    lake.fails("BEGIN; INSERT INTO prod.shop.a VALUES (3); INSERT INTO c VALUES (4); COMMIT")
    lake.sql("ALTER TABLE prod.shop.b RENAME TO prod.shop.z")
    assert lake.sql("FROM prod.shop.a; FROM prod.shop.z; FROM c") == [[1], [2]]


@pytest.mark.parametrize("fault", ["answer lost", "request lost", "sent twice", "bad gateway", "throttled"])
def test_a_commit_lands_once_whatever_happens_on_the_way(lake, far, rest, fault):
    lake.sql("CREATE TABLE prod.shop.t (id INT)")
    faults = [fault]

    def relay(request):
        now = faults.pop() if faults and request.command == "POST" and request.path.endswith("/t") else None
        if now in ("request lost", "throttled"):
            return (429, {}) if now == "throttled" else None
        answers = [mocks.pass_on(request, far.url) for _ in range(2 if now == "sent twice" else 1)]
        return {"answer lost": None, "bad gateway": (502, b"<html>")}.get(now, answers[-1])

    with mocks.web(relay) as url:
        done = lake.run("sql", "--catalog", url, stdin="INSERT INTO shop.t VALUES (1)", status=None)
    assert not faults
    assert done.returncode == 0 or fault == "request lost", done.stderr
    assert ids(rest.peer.load_table("shop.t")) == ([1] if done.returncode == 0 else [])


@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_a_question_is_asked_again(lake, status):
    answers = [(200, {"namespaces": []}), (200, {}), (status, {})]
    with mocks.web(lambda _: answers.pop()) as url:
        lake.sql(f"ATTACH '{url}' AS x (TYPE REST)")
    assert not answers


def test_a_catalog_is_left_alone_for_as_long_as_it_asks(lake):
    times, waits = [], [3600, 1]

    def answer(_):
        times.append(time.monotonic())
        return 429, {}, ("Retry-After", waits.pop())

    with mocks.web(answer) as url:
        assert "tried 2 times" in lake.run("sql", "-c", f"ATTACH '{url}' AS x (TYPE REST)", status=75).stderr
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(("below", "status"), [((400, {}), 0), ((501, {}), 0), ((200, b"<html>"), 1)])
def test_only_a_refusal_means_that_namespaces_do_not_nest(lake, below, status):
    with mocks.web(lambda request: below if "parent=" in request.path else (200, {"namespaces": [["a"]]})) as url:
        lake.run("sql", "-c", f"ATTACH '{url}' AS x (TYPE REST)", status=status)


@pytest.mark.full
def test_a_conflict_that_nobody_caused_is_not_retried_forever(lake, far, rest):
    lake.sql("CREATE TABLE prod.shop.t (id INT)")
    refusal = 409, {"error": {"message": "the branch is frozen"}}
    with mocks.web(lambda request: refusal if request.command == "POST" else mocks.pass_on(request, far.url)) as url:
        assert "frozen" in lake.run("sql", "--catalog", url, stdin="INSERT INTO shop.t VALUES (1)", status=75).stderr


@pytest.mark.parametrize(
    ("kind", "lands"),
    [
        ("OperationTimeoutException", "before"),
        ("OperationTimeoutException", "afterwards"),
        ("InternalServiceException", "afterwards"),
        ("ExpiredTokenException", "before"),  # To a request that something on the way sent again.
    ],
)
def test_a_commit_that_glue_says_has_failed_may_have_landed(lake, glue, kind, lands):
    lake.sql("CREATE TABLE prod.shop.t (id INT)")
    real, held, struck = lake.env["AWS_ENDPOINT_URL_GLUE"], [], []

    def relay(request):
        is_update = request.headers["X-Amz-Target"].endswith("UpdateTable")
        if is_update and not struck:
            struck.append(request)
            mocks.pass_on(request, real) if lands == "before" else held.append(request)
            return 400, {"__type": kind}
        answer = mocks.pass_on(request, real)
        if held:
            mocks.pass_on(held.pop(), real)
        return answer

    with mocks.web(relay) as lake.env["AWS_ENDPOINT_URL_GLUE"]:
        lake.sql("INSERT INTO prod.shop.t VALUES (1)")
    assert struck
    assert ids(glue.peer.load_table("shop.t")) == [1]


def test_a_metastore_that_fails_after_making_a_table_has_made_it(lake, hive):
    create = hive.state.create_table

    def create_and_fail(table):
        create(table)
        raise ttypes.MetaException("a listener failed")

    hive.state.create_table = create_and_fail
    lake.sql("CREATE TABLE prod.shop.t AS SELECT 1 AS id")
    assert ids(hive.peer.load_table("shop.t")) == [1]


def test_a_writer_that_takes_no_lock_in_the_metastore_is_not_overwritten(lake, hive):
    state = hive.state
    lake.sql("CREATE TABLE prod.shop.t (id INT)")
    before = copy.deepcopy(state.tables)
    lake.sql("INSERT INTO prod.shop.t VALUES (1)")
    rivals, state.tables, alter = [state.tables], before, state.alter_table_with_environment_context

    def alter_as_hive_4(database, name, table, context):
        state.tables = rivals.pop() if rivals else state.tables
        key, expected = (context.properties.get(f"expected_parameter_{part}") for part in ("key", "value"))
        if key and state.tables[database, name].parameters[key] != expected:
            raise ttypes.MetaException(f"The table has been modified. The parameter value for key '{key}' differs")
        alter(database, name, table, context)

    state.alter_table_with_environment_context = alter_as_hive_4
    assert lake.sql("INSERT INTO prod.shop.t VALUES (2); FROM prod.shop.t ORDER BY id") == [[1], [2]]


def test_a_metastore_may_close_connections_and_have_a_twin_that_is_down(lake, hive):
    hive.state.hangs_up = True
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        both = f"thrift://127.0.0.1:{down.getsockname()[1]},{hive.uri}"
        assert lake.sql("CREATE TABLE shop.t AS SELECT 1 AS id; FROM shop.t; DROP TABLE shop.t", "--catalog", both) == [
            [1]
        ]


@pytest.mark.parametrize(("kind", "scope"), [("REST", "catalog"), ("UNITY", "all-apis"), ("SHARE", None)])
def test_each_kind_of_catalog_is_asked_for_a_token_in_its_own_way(lake, kind, scope):
    asked = []

    def answer(request):
        if request.path != "/token":
            return (200, {}) if request.headers["Authorization"] == "Bearer good" else (401, {})
        asked.append((request.headers["Authorization"], dict(parse_qsl(request.body.decode()))))
        return 200, {"access_token": "good", "expires_in": "3600"}

    with mocks.web(answer) as url:
        lake.sql(f"""CREATE CREDENTIAL c (TYPE OAUTH2, CLIENT_ID 'i', CLIENT_SECRET 's', ENDPOINT '{url}/token');
                     ATTACH '{url}' AS x (TYPE {kind}, CREDENTIAL c)""")
    [(header, form)] = asked
    assert form.get("scope") == scope
    if kind == "REST":
        assert (header, form["client_id"], form["client_secret"]) == (None, "i", "s")
    else:
        assert (header, form.get("client_secret")) == (f"Basic {base64.b64encode(b'i:s').decode()}", None)


@pytest.mark.parametrize("name", ["glue.ap-south-1", "vpce-0a1-b2.glue.ap-south-1.vpce"])
def test_an_endpoints_name_gives_the_region_to_sign_for(lake, name):
    signed = []
    lake.env |= mocks.OFFLINE_AWS | {"no_proxy": "*"}
    with mocks.web(lambda request: signed.append(request.headers["Authorization"]) or (200, {})) as url:
        # libcurl takes any name under localhost for the loopback address.
        lake.sql(f"ATTACH '{url.replace('127.0.0.1', f'{name}.amazonaws.com.localhost')}' AS x (TYPE GLUE)")
    assert "/ap-south-1/glue/" in signed[0]


def test_s3_tables_gets_botocores_signatures_and_drops_only_with_purge(lake, far):
    prefix, signed = "arn%3Aaws%3As3tables%3Aeu-west-1%3A1%3Abucket%2Fb", []

    def s3_tables(request):
        names = request.headers["Authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
        again = AWSRequest(
            request.command, url + request.path, {name: request.headers[name] for name in names}, request.body
        )
        again.context["timestamp"] = request.headers["X-Amz-Date"]
        signer = SigV4Auth(Credentials("id", "secret", "session"), "s3tables", "eu-west-1")
        signature = signer.signature(signer.string_to_sign(again, signer.canonical_request(again)), again)
        signed.append(request.headers["Authorization"].endswith(signature) and "x-amz-security-token" in names)
        if request.path.startswith("/v1/config?warehouse=arn%3A"):
            return 200, {"defaults": {"prefix": prefix}, "overrides": {}}
        if b'"stage-create":true' in request.body or request.path.endswith("purgeRequested=false"):
            return 400, {"error": {"message": "Amazon does not allow that", "type": "BadRequestException", "code": 400}}
        request.path = "/v1/" + request.path.split(f"/v1/{prefix}/")[1]
        return mocks.pass_on(request, far.url, Authorization=f"Bearer {far.token}")

    lake.env |= mocks.OFFLINE_AWS
    far.pyiceberg().create_table("default.a b", pa.schema({"id": pa.int32()}))
    with mocks.web(s3_tables) as url:
        rows = lake.sql(f"""
            CREATE CREDENTIAL c (TYPE S3, KEY_ID 'id', SECRET 'secret', SESSION_TOKEN 'session');
            ATTACH '{url}' AS aws (TYPE REST, CREDENTIAL c, WAREHOUSE 'arn:aws:s3tables:eu-west-1:1:bucket/b');
            INSERT INTO aws.default.`a b` VALUES (1); FROM aws.default.`a b`""")
        assert "does not allow" in lake.fails("CREATE TABLE aws.default.other (id INT)")
        assert "does not allow" in lake.fails("DROP TABLE aws.default.`a b`")
        assert lake.sql("DROP TABLE aws.default.`a b` PURGE; SHOW TABLES IN aws.default") == []
    assert rows == [[1]]
    assert set(signed) == {True}


def test_a_plain_drop_tells_the_catalog_to_keep_the_files(lake, far):
    drops = []

    def relay(request):
        drops.extend([request.path] if request.command == "DELETE" else [])
        return mocks.pass_on(request, far.url, Authorization=f"Bearer {far.token}")

    with mocks.web(relay) as url:
        lake.sql("CREATE TABLE t (id INT); DROP TABLE t", "--catalog", url)
    assert drops == ["/v1/namespaces/default/tables/t?purgeRequested=false"]


def test_glue_has_the_current_columns(lake, glue):
    lake.sql("""CREATE TABLE prod.shop.t (id INT COMMENT 'key', old STRING, odd INT COMMENT 'a\rb');
                ALTER TABLE prod.shop.t DROP COLUMN old; ALTER TABLE prod.shop.t ADD COLUMN s STRUCT<a: ARRAY<DATE>>""")
    columns = glue.state.get_table(DatabaseName="shop", Name="t")["Table"]["StorageDescriptor"]["Columns"]
    assert [(c["Name"], c["Type"], c.get("Comment")) for c in columns] == [
        ("id", "int", "key"),
        ("odd", "int", None),
        ("s", "struct<a:array<date>>", None),
    ]


PARQUET = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"


def define(other, name, location, *, columns=None, places=None, kind=PARQUET, serde="any", buckets=(), **parameters):
    """Makes a Hive table, partitioned by day if it has `places`."""
    columns, keys = columns or {"id": "bigint"}, {} if places is None else {"day": "date"}
    if isinstance(other.state, mocks.Metastore):

        def fields(types):
            return [ttypes.FieldSchema(*item) for item in types.items()]

        def stored(place):
            return ttypes.StorageDescriptor(
                fields(columns), str(place), kind, serdeInfo=ttypes.SerDeInfo("", serde, {}), bucketCols=list(buckets)
            )

        other.state.create_table(
            ttypes.Table(name, "shop", sd=stored(location), partitionKeys=fields(keys), parameters=parameters)
        )
        for day, place in (places or {}).items():
            other.state.add_partition(
                ttypes.Partition([day], "shop", name, sd=stored(place), parameters=dict(parameters))
            )
        return

    def fields(types):
        return [{"Name": column, "Type": spelled} for column, spelled in types.items()]

    def stored(place):
        return {
            "Columns": fields(columns),
            "Location": str(place),
            "InputFormat": kind,
            "SerdeInfo": {"SerializationLibrary": serde},
            "BucketColumns": list(buckets),
        }

    table = {
        "Name": name,
        "StorageDescriptor": stored(location),
        "PartitionKeys": fields(keys),
        "Parameters": parameters,
    }
    other.state.create_table(DatabaseName="shop", TableInput=table)
    for day, place in (places or {}).items():
        other.state.create_partition(
            DatabaseName="shop", TableName=name, PartitionInput={"Values": [day], "StorageDescriptor": stored(place)}
        )


def put(folder, **columns):
    folder.mkdir(parents=True)
    pq.write_table(pa.table(columns), folder / "000000_0")
    return folder


metastores = pytest.mark.parametrize("other", ["glue", "hive"], indirect=True)


@metastores
def test_a_hive_table_is_its_listed_partitions_wherever_they_lie(lake, other):
    home = lake.folder / "t"
    put(home / "day=2026-01-09", id=[9])
    places = {
        "2026-01-01": put(home / "day=2026-01-01", id=[1]),
        "2026-01-02": put(lake.folder / "archive/old", id=[2]),
        "2026-01-03": lake.folder / "gone",
        "__HIVE_DEFAULT_PARTITION__": put(lake.folder / "rest", id=[0]),
    }
    define(other, "t", home, places=places, COLUMN_STATS_ACCURATE="true")
    assert lake.sql("FROM prod.shop.t ORDER BY id") == [[0, None], [1, "2026-01-01"], [2, "2026-01-02"]]
    lake.sql("INSERT INTO prod.shop.t VALUES (3, '2026-01-02'), (4, '2026-01-04')")
    assert sorted(pq.read_table(places["2026-01-02"])["id"].to_pylist()) == [2, 3]
    assert not list(lake.folder.rglob("_staged*"))
    (places["2026-01-01"] / "000000_0").write_text("not read")
    assert lake.sql("SELECT id FROM prod.shop.t WHERE day > '2026-01-01' ORDER BY id") == [[2], [3], [4]]
    if isinstance(other.state, mocks.Metastore):
        assert other.state.get_partition("shop", "t", ["2026-01-02"]).parameters == {}


@metastores
def test_hive_types_and_text(lake, other):
    nested = {"s": [{"a": [1], "m": [("k", "v")]}]}
    kinds = pa.schema([("s", pa.struct([("a", pa.list_(pa.int32())), ("m", pa.map_(pa.string(), pa.string()))]))])
    folder = put(lake.folder / "n", **dict(zip(["s"], pa.table(nested, kinds).columns, strict=True)))
    define(other, "n", folder, columns={"s": "struct<a:array<int>, m:map<varchar(9),string>>", "more": "decimal(9,2)"})
    assert lake.sql("FROM prod.shop.n") == [[{"a": [1], "m": [["k", "v"]]}, None]]
    (lake.folder / "text").mkdir()
    (lake.folder / "text/000000_0").write_text('1\x01"a,b\n\\N\x01c"\n3\x01\n')
    text = {
        "kind": "org.apache.hadoop.mapred.TextInputFormat",
        "serde": "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
    }
    define(other, "text", lake.folder / "text", columns={"id": "int", "note": "string"}, **text)
    assert lake.sql("FROM prod.shop.text") == [[1, '"a,b'], [None, 'c"'], [3, ""]]


@metastores
def test_what_hive_alone_can_do_is_refused_by_name(lake, other):
    folder = put(lake.folder / "t", id=[1])
    define(other, "acid", folder, transactional="true")
    define(other, "bucketed", folder, buckets=["id"])
    define(other, "plain", folder)
    define(other, "odd", folder, columns={"u": "uniontype<int>"})
    define(other, "seq", folder, kind="org.apache.hadoop.mapred.SequenceFileInputFormat")
    assert lake.sql("FROM prod.shop.bucketed") == [[1]]
    for statement, cause in (
        ("FROM prod.shop.acid", "Hive ACID"),
        ("INSERT INTO prod.shop.bucketed VALUES (2)", "bucketed Hive table"),
        ("INSERT OVERWRITE prod.shop.plain VALUES (2)", "only INSERT INTO"),
        ("DELETE FROM prod.shop.plain", "only INSERT INTO"),
        ("FROM prod.shop.odd", "uniontype"),
        ("FROM prod.shop.seq", "SequenceFile"),
    ):
        assert cause in lake.fails(statement), statement
    assert [file.name for file in folder.iterdir()] == ["000000_0"]


@metastores
def test_a_delta_table_in_a_metastore_is_read_by_its_log(lake, other):
    for value in (1, 2):
        write_deltalake(lake.folder / "d", pa.table({"id": [value]}), mode="overwrite")
    define(other, "d", lake.folder / "d", **{"spark.sql.sources.provider": "DELTA"})
    define(other, "mislabelled", lake.folder / "d")
    assert lake.sql("INSERT INTO prod.shop.d VALUES (3); FROM prod.shop.d ORDER BY id") == [[2], [3]]
    assert "delta format" in lake.fails("FROM prod.shop.mislabelled")


def test_unity_gives_delta_tables(lake):
    write_deltalake(lake.folder / "d", pa.table({"id": [1]}))
    tables = {
        "plain": {"data_source_format": "CSV", "storage_location": "file:///none"},
        "d": {"data_source_format": "DELTA", "storage_location": f"file://{lake.folder}/d"},
    }
    with mocks.unity(tables) as url:
        lake.sql(f"""CREATE CREDENTIAL c (TYPE BEARER, TOKEN 'unity-token');
                     ATTACH '{url}' AS main (TYPE UNITY, CREDENTIAL c); INSERT INTO main.shop.d VALUES (2)""")
        assert lake.sql("SHOW TABLES IN main.shop") == [["main.shop", "d", "delta"]]
        assert lake.value("SELECT sum(id) FROM shop.d", "--catalog", f"unity+{url}?catalog=main&credential=c") == 3
        assert "no Delta table" in lake.fails("FROM main.shop.plain")
    assert sorted(DeltaTable(lake.folder / "d").to_pyarrow_table()["id"].to_pylist()) == [1, 2]


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"namespaces": [7]}', b"[" * 200_000], ids=lambda body: body[:20])
def test_an_answer_that_makes_no_sense_is_an_error_or_empty(lake, body):
    with mocks.web(lambda _: (200, body)) as url:
        assert "shop" not in lake.run("sql", "--catalog", url, stdin="SHOW SCHEMAS", status=None).stdout
        lake.fails("FROM shop.t", "--catalog", url)
