"""ATTACH ... (TYPE SHARE), with Lochan's own server and with a mock of another's."""

import json
import struct
import time
import zlib

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from conftest import Lake
from share_mock import TOKEN, ShareMock
from sharing import share


@pytest.fixture
def reader(lake):
    """The recipient's own lake."""
    other = Lake(lake.folder / "recipient")
    other.folder.mkdir()
    return other


@pytest.fixture
def mock(lake, reader):
    """It shares a table of three versions that delta-rs wrote, and is attached as x."""
    folder = lake.folder / "theirs"
    rows = pa.table({"id": [1, 2, 3, 4], "region": ["north", "north", "a b/c", None]})
    write_deltalake(folder, rows, partition_by=["region"], configuration={"delta.enableChangeDataFeed": "true"})
    write_deltalake(folder, pa.table({"id": [5], "region": ["south"]}), mode="append")
    DeltaTable(folder).update({"id": "10"}, predicate="id = 1")
    with ShareMock(folder) as mock:
        profile = {"shareCredentialsVersion": 1, "endpoint": mock.endpoint + "/", "bearerToken": TOKEN}
        (reader.folder / "x.share").write_text(json.dumps(profile))
        reader.sql("ATTACH 'x.share' AS x (TYPE SHARE)")
        yield mock


def test_lochan_reads_lochan(lake, reader):
    partner = share(
        lake,
        """CREATE TABLE t (id BIGINT, at TIMESTAMP, p STRING) PARTITIONED BY (p)
             TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
           INSERT INTO t VALUES (1, '2026-01-01 10:00', 'a'), (2, NULL, 'a'), (3, NULL, '');
           DELETE FROM t WHERE id = 2; ALTER TABLE t RENAME COLUMN id TO key;
           CREATE TABLE big USING DELTA AS SELECT i, md5(i::STRING) AS text FROM range(200000) r(i)""",
        "t WITH HISTORY",
        "big",
    )
    reader.sql(
        f"ATTACH '{partner.profile}' AS x (TYPE SHARE); ATTACH '{partner.profile}' AS one (TYPE SHARE, SHARE 's')"
    )
    partner.profile.unlink()
    assert reader.sql("SHOW SCHEMAS IN x; SHOW TABLES IN one.default") == [
        ["x.s"],
        ["x.s.default"],
        ["one.default", "big", "share"],
        ["one.default", "t", "share"],
    ]
    for query in [
        "SELECT * FROM {}t ORDER BY key",
        "SELECT count(*), max(text) FROM {}big WHERE i % 7 = 0",
        "SELECT key FROM {}t WHERE p NOT IN ('b', 'a') OR key < 0",
    ]:
        names = ("x.s.default.", "X.DEFAULT.", "one.default.")
        assert reader.sql(";".join(query.format(name) for name in names)) == lake.sql(query.format("")) * 3
    assert reader.sql("""SELECT id FROM x.default.t VERSION AS OF 1 ORDER BY id;
                         SELECT key, _change_type, _commit_version FROM table_changes('x.default.t', 2)""") == [
        [1],
        [2],
        [3],
        [2, "delete", 2],
    ]
    assert "shared without its history" in reader.fails("FROM x.default.big VERSION AS OF 0")
    assert "does not list" in reader.fails("DESCRIBE HISTORY x.default.t")
    for write in ("DELETE FROM x.default.t", "DROP TABLE x.default.t", "CREATE TABLE x.s.default.n (id INT)"):
        assert "read-only" in reader.fails(write)

    reader.sql("CREATE USER ana; CREATE USER bo; GRANT SELECT ON SCHEMA x TO ana; CREATE TABLE c AS FROM x.default.t")
    assert reader.value("SELECT sum(key) FROM x.s.default.t", "--as", "ana") == 4
    assert "is not a schema" in reader.fails("FROM x.s.default.t", "--as", "bo")
    assert partner.token not in str(reader.sql("SHOW CATALOGS; SHOW CREDENTIALS; FROM system.audit"))
    lake.sql("DROP RECIPIENT partner")
    assert "denied" in reader.fails("FROM x.default.t")
    assert reader.sql("DETACH x; DETACH one; SHOW CREDENTIALS") == []


@pytest.mark.parametrize("response_format", ["parquet", "delta"])
def test_reads_another_server(reader, mock, response_format):
    mock.response_format = response_format
    first = [[1, "north"], [2, "north"], [3, "a b/c"], [4, None]]
    assert reader.sql("SHOW TABLES IN x.Sales.EU") == [["x.sales.eu", name, "share"] for name in ("orders", "others")]
    assert reader.sql("FROM x.sales.eu.orders ORDER BY id") == [*first[1:], [5, "south"], [10, "north"]]
    assert reader.sql("FROM x.eu.orders VERSION AS OF 0 ORDER BY id") == first
    assert reader.sql("FROM x.eu.orders TIMESTAMP AS OF '1970-01-01 00:00:00.5' ORDER BY id") == first
    assert reader.sql("SELECT id, region, _change_type FROM table_changes('x.eu.orders', 1, 2) ORDER BY id") == [
        [1, "north", "update_preimage"],
        [5, "south", "insert"],
        [10, "north", "update_postimage"],
    ]
    mock.fetched.clear()
    assert reader.sql("SELECT id FROM x.eu.orders WHERE region = 'south' AND id % 2 = 1") == [[5]]
    assert json.loads(mock.hints[-1])["children"][1] == {"op": "literal", "value": "south", "valueType": "string"}
    assert len(set(mock.fetched)) == 1
    assert not mock.has_leaked_token


def with_vector(line, kind, path):
    if "file" in line:
        vector = {"storageType": kind, "pathOrInlineDv": path, "offset": 1, "sizeInBytes": 34, "cardinality": 1}
        line["file"]["deltaSingleAction"]["add"]["deletionVector"] = vector
    return line


def test_a_deletion_vector_comes_by_its_own_url(lake, reader, mock):
    # A Roaring bitmap of one container, which holds the position 0.
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, 0)
    framed = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (lake.folder / "theirs/vector.bin").write_bytes(framed)
    mock.response_format = "delta"
    mock.edit = lambda line: with_vector(line, "p", f"{mock.address}/store/vector.bin?signature=good")
    assert reader.sql("FROM x.eu.orders VERSION AS OF 0; SELECT count(*) FROM x.eu.orders") == [[2, "north"], [1]]


def test_expired_urls_and_busy_servers_are_tried_again(reader, mock):
    mock.spent_answers, mock.busy_answers, mock.ignores_ranges = 2, 2, True
    assert reader.value("SELECT sum(id) FROM x.eu.orders") == 24
    mock.spent_answers = 1000
    message = reader.fails("SELECT sum(id) FROM x.eu.orders")
    assert "answered 403" in message
    assert "signature" not in message


def test_a_server_cannot_lead_the_reader_astray(lake, reader, mock):
    local = next((lake.folder / "theirs").glob("**/*.parquet"))
    for url in (str(local), f"file://{local}", "s3://bucket/key"):
        mock.edit = lambda line, url=url: {"file": line["file"] | {"url": url}} if "file" in line else line
        assert "other than an https URL" in reader.fails("FROM x.eu.orders")

    mock.response_format = "delta"

    future = {
        "deltaProtocol": {
            "minReaderVersion": 3,
            "minWriterVersion": 7,
            "readerFeatures": ["future"],
            "writerFeatures": [],
        }
    }
    for edit, message in [
        (lambda line: with_vector(line, "p", str(local)), "other than an https URL"),
        (lambda line: with_vector(line, "u", "../" + "a" * 20), "makes no sense"),
        (lambda line: {"protocol": future} if "protocol" in line else line, "future"),
        (lambda line: {} if "endStreamAction" in line else line, "cut short"),
        (lambda line: {"endStreamAction": {"errorMessage": "boom"}} if "file" in line else line, "broke off: boom"),
        (lambda line: {"endStreamAction": {"nextPageToken": "0"}} if "endStreamAction" in line else line, "circle"),
    ]:
        mock.edit = edit
        assert message in reader.fails("FROM x.eu.orders")
    mock.edit, mock.redirects = lambda line: line, True
    assert "307" in reader.fails("FROM x.eu.orders")
    assert not mock.has_leaked_token


def test_profiles_and_credentials(reader, mock):
    oauth = {"type": "oauth_client_credentials", "tokenEndpoint": mock.endpoint + "/token", "clientId": "i"}
    good = {"shareCredentialsVersion": 2, "endpoint": mock.endpoint}
    (reader.folder / "oauth.share").write_text(json.dumps(good | oauth | {"clientSecret": "secret"}))
    assert reader.sql(f"""ATTACH 'oauth.share' AS o (TYPE SHARE); CREATE CREDENTIAL c (TYPE BEARER, TOKEN '{TOKEN}');
                          ATTACH '{mock.endpoint}' AS e (TYPE SHARE, CREDENTIAL c, SHARE 'sales');
                          SELECT count(*) FROM o.eu.orders JOIN e.eu.orders USING (id)""") == [[5]]
    for text, message in [
        (TOKEN, "no profile of Delta Sharing"),
        (json.dumps(good | {"shareCredentialsVersion": 9}), "not 1 or 2"),
        (json.dumps(good), "has no token"),
        (json.dumps(good | {"bearerToken": TOKEN, "endpoint": "/etc"}), "no web address"),
        (json.dumps(good | {"bearerToken": TOKEN, "expirationTime": "2021-11-12T00:12:29.0Z"}), "expired at 2021"),
        (json.dumps(good | {"bearerToken": "wrong"}), "401"),
    ]:
        (reader.folder / "bad.share").write_text(text)
        failure = reader.fails("ATTACH 'bad.share' AS bad (TYPE SHARE)")
        assert message in failure
        assert TOKEN not in failure
    assert "attached already" in reader.fails("ATTACH 'bad.share' AS x (TYPE SHARE)")
    assert [row[0] for row in reader.sql("SHOW CREDENTIALS")] == ["c", "profile of o", "profile of x"]


def test_changes_have_the_newest_columns_of_any_page(reader, mock):
    versions = iter([0, 2, 1])

    def edit(line):
        if "metaData" in line:
            about = line["metaData"]
            about["version"] = next(versions, 0) if asked else 0
            asked.append(line)
            if about["version"] == 2:
                schema = json.loads(about["schemaString"])
                schema["fields"].append({"name": "late", "type": "long", "nullable": True, "metadata": {}})
                about["schemaString"] = json.dumps(schema)
        return line

    asked, mock.edit = [], edit
    assert "late" in reader.records("FROM table_changes('x.eu.orders', 0)")[0]


@pytest.mark.full
def test_a_server_may_be_silent_for_longer_than_a_store(reader, mock):
    mock.edit = lambda line: time.sleep(40) or line if "endStreamAction" in line and len(mock.hints) == 1 else line
    assert reader.value("SELECT sum(id) FROM x.eu.orders") == 24
    assert len(mock.hints) == 2  # One request for each page.
