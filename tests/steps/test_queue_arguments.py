"""What read_kafka and read_amqp refuse before they reach for a broker. tests/queues has the rest."""

import pytest

KAFKA = "read_kafka(bootstrapServers => '127.0.0.1:1', subscribe => 'events'"
AMQP = "read_amqp(url => 'amqp://127.0.0.1:1', queue => 'events'"


def refusal(lake, source, *flags):
    (lake.folder / "p.sql").write_text(f"CREATE OR REFRESH STREAMING TABLE t AS FROM STREAM {source})")
    return lake.run(*flags, "run", "p.sql", status=1).stderr


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("read_kafka('127.0.0.1:1'", "needs a name"),
        ("read_kafka(subscribe => 'events'", "needs bootstrapServers"),
        (f"{KAFKA}, startingOffsets => 'middle'", "'earliest' or 'latest'"),
        (f"{KAFKA}, maxBytesPerTrigger => 0", "above zero"),
        (f"{KAFKA}, schema => 'id INT'", "no use for schema"),
        (f"{KAFKA}, `kafka.plugin.library.paths` => 'x.so'", "no use for kafka.plugin"),
        (f"{KAFKA}, `kafka.security.protocol` => 'smoke'", "a Kafka option is wrong"),
        (f"{KAFKA}, credential => 'c'", "only with SASL"),
        (f"{AMQP}, credential => 'c'", "no credential c"),
        (f"{AMQP}, format => 'xml'", "'json' or 'avro'"),
        (f"{AMQP}, format => 'json', schema => 'id'", "no list of columns"),
        (f"{AMQP}, format => 'avro'", "either avroSchema or schemaRegistry"),
        (f"{AMQP}, format => 'avro', schemaRegistry => 'file:///schemas'", "must start with http"),
        ("read_amqp(url => 'ftp://127.0.0.1:1', queue => 'events'", "no address of an AMQP broker"),
    ],
)
def test_a_bad_argument_is_named(lake, source, problem):
    assert problem in refusal(lake, source)


@pytest.mark.parametrize(
    "source",
    [
        f"{KAFKA}, `kafka.sasl.password` => 'sesame'",
        f"{KAFKA}, `kafka.sasl.jaas.config` => 'Module required password=sesame;'",
        f"{KAFKA}, format => 'avro', schemaRegistry => 'http://me:sesame@127.0.0.1:1'",
        "read_amqp(url => 'amqp://me:sesame@127.0.0.1:1', queue => 'events'",
    ],
)
def test_a_secret_is_refused_and_neither_shown_nor_stored(lake, source):
    lake.sql("CREATE USER ann")  # From now on there is an audit log.
    message = refusal(lake, source)
    assert "CREATE CREDENTIAL" in message
    assert "sesame" not in message
    assert not any(b"sesame" in file.read_bytes() for file in lake.path.rglob("*") if file.is_file())


@pytest.mark.parametrize("source", [KAFKA, AMQP])
def test_only_an_admin_reads_a_queue(lake, source):
    lake.sql("CREATE USER ann; GRANT ALL PRIVILEGES ON SCHEMA default TO ann")
    assert "reading a queue" in refusal(lake, source, "--as", "ann")
