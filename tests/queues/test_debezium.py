"""Real Debezium follows PostgreSQL, through Kafka, and APPLY CHANGES keeps a copy of its table."""

import contextlib
import random
import uuid
from urllib.parse import urlsplit

import psycopg2
import pytest

from interop.java.jvm import java_command, piped
from stores import servers

from .brokers import until

pytestmark = pytest.mark.full

IDS = 300
ROW = "md5(random()::text), CASE WHEN random() < 0.8 THEN (random() * 1000)::int END, random() < 0.5, random() * 100"


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with servers.postgres(tmp_path_factory.mktemp("postgres"), "-c", "wal_level=logical") as uri:
        yield uri


def capturing(folder, uri, topic, has_schemas):
    parts = urlsplit(uri)
    settings = {
        "name": "shop",
        "topic.prefix": "shop",
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "plugin.name": "pgoutput",
        "slot.name": f"s{uuid.uuid4().hex}",
        "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
        "database.hostname": parts.hostname,
        "database.port": parts.port,
        "database.user": parts.username,
        "database.password": parts.password,
        "database.dbname": parts.path[1:],
        "decimal.handling.mode": "string",
        "converter.schemas.enable": str(has_schemas).lower(),
    }
    (folder / "capture.properties").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    return piped(
        java_command("debezium", "Capture.java", "capture.properties", topic.broker.address, topic.name), folder
    )


def random_change(chance):
    one, other = chance.randrange(IDS), chance.randrange(IDS)
    return chance.choice(
        [
            f"INSERT INTO customers SELECT {one}, {ROW} ON CONFLICT DO NOTHING",
            f"INSERT INTO customers SELECT {other}, {ROW} ON CONFLICT DO NOTHING",
            f"UPDATE customers SET (name, visits, is_active, balance) = ({ROW}) WHERE id BETWEEN {one} AND {one + 2}",
            f"DELETE FROM customers WHERE id = {one}",
            f"UPDATE customers SET id = {other} WHERE id = {one} AND {other} NOT IN (SELECT id FROM customers)",
            # Several changes to one key, in one transaction.
            (
                f"DELETE FROM customers WHERE id = {one}; INSERT INTO customers SELECT {one}, {ROW};"
                f"UPDATE customers SET visits = NULL WHERE id = {one}"
            ),
        ]
    )


@pytest.mark.parametrize(
    ("table_format", "has_schemas", "identity"),
    [("iceberg", True, "DEFAULT"), ("delta", False, "DEFAULT"), ("hudi", False, "FULL")],
)
def test_the_lake_table_equals_the_source(lake, postgres, topic, using, has_schemas, identity):
    seed = random.randrange(1 << 32)
    print("seed", seed)
    chance = random.Random(seed)
    (lake.folder / "p.sql").write_text(f"""
        CREATE OR REFRESH STREAMING TABLE bronze.changes {using} AS FROM {topic.source(format="json")};
        CREATE OR REFRESH STREAMING TABLE customers {using};
        APPLY CHANGES INTO customers FROM STREAM bronze.changes FORMAT DEBEZIUM KEYS (id)""")
    uri = servers.new_database(postgres)
    with contextlib.closing(psycopg2.connect(uri)) as connection, connection.cursor() as source:
        connection.autocommit = True
        source.execute(f"""
            CREATE TABLE customers (id INT PRIMARY KEY, name TEXT, visits INT, is_active BOOL, balance NUMERIC(9, 2));
            ALTER TABLE customers REPLICA IDENTITY {identity};
            INSERT INTO customers SELECT id, {ROW} FROM generate_series(0, {IDS}, 2) id""")

        def is_equal():
            assert (lake.folder / "stderr.log").read_text().count("Exception") == 0
            if "waiting" in lake.run("run", "p.sql").stdout:
                return False
            source.execute("SELECT id, name, visits, is_active, balance::text FROM customers ORDER BY id")
            return lake.sql("FROM customers ORDER BY id") == [list(row) for row in source]

        with capturing(lake.folder, uri, topic, has_schemas):
            until(is_equal)
            for _ in range(4):
                for _ in range(300):
                    source.execute(random_change(chance))
                until(is_equal)
    operation = "payload.op" if has_schemas else "op"
    assert lake.value(f"SELECT list(DISTINCT {operation} ORDER BY {operation}) FROM bronze.changes") == list("cdru")
    assert "quarantine" not in str(lake.sql("SHOW TABLES; SHOW TABLES IN bronze"))
