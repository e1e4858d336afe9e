"""Offsets, transactions, losses and sign-in."""

import contextlib
import signal

import confluent_kafka
import pytest
from confluent_kafka.admin import NewPartitions

from interop.java.jvm import output_of
from stores.servers import SECRET, free_port

from . import brokers
from .brokers import USER, WAIT_S, Pipeline, Topic, until
from .mocks import saying

TEXT = "decode(value)"


def test_with_no_format_the_rows_are_the_messages(lake, topic, using):
    topic.send([b"\xff", None, b""], key=b"k", partition=2, timestamp=86_400_000)
    Pipeline(lake, topic.source(), using=using).run()
    same = {"key": "6b", "topic": topic.name, "partition": 2, "timestamp": "1970-01-02T00:00:00Z"}
    records = lake.records("FROM t ORDER BY `offset`")
    assert records == [same | {"value": value, "offset": i} for i, value in enumerate(["ff", None, ""])]
    assert list(records[0]) == ["key", "value", "topic", "partition", "offset", "timestamp"]


def test_metadata_tells_where_a_row_came_from(lake, topic):
    topic.send([None, {"id": 1}], key=b"k", partition=1, timestamp=1000)
    pipeline = Pipeline(lake, topic.source(format="json"), "*, _metadata")
    pipeline.run()
    place = {"topic": topic.name, "partition": 1, "offset": 1, "timestamp": "1970-01-01T00:00:01Z", "key": "6b"}
    assert pipeline.rows() == [[1, place]]


def test_latest_passes_over_what_was_there_at_the_first_run_only(lake, topic):
    topic.send([{"id": 1}])
    assert "schema" in Pipeline(lake, topic.source(format="json", startingOffsets="latest")).fails()
    pipeline = Pipeline(lake, topic.source(format="json", schema="id INT", startingOffsets="latest"))
    pipeline.run()
    topic.send([{"id": 2}])
    pipeline.run()
    assert pipeline.rows() == [[2]]


def test_several_topics_and_small_batches(lake, kafka, topic):
    with contextlib.closing(Topic(kafka, 1)) as other:
        topic.send("abc")
        other.send("def")
        pipeline = Pipeline(lake, topic.source(subscribe=f"{topic.name}, {other.name}", maxOffsetsPerTrigger=2), TEXT)
        pipeline.run()
    assert pipeline.rows() == [[letter] for letter in "abcdef"]
    assert lake.value("SELECT count(*) FROM default.t.snapshots") == 3


def test_only_committed_transactions_are_read(lake, topic):
    producer = confluent_kafka.Producer(topic.client | {"transactional.id": topic.name})
    producer.init_transactions(WAIT_S)

    def begin(value):
        producer.begin_transaction()
        producer.produce(topic.name, value, partition=0)
        producer.flush(WAIT_S)

    pipeline = Pipeline(lake, topic.source(), TEXT)
    begin("committed")
    producer.commit_transaction()
    begin("aborted")
    producer.abort_transaction()
    begin("open")
    topic.send(["behind"], partition=0)
    pipeline.run()
    assert pipeline.rows() == [["committed"]]
    assert "unchanged" in pipeline.run()
    producer.commit_transaction()
    begin("aborted")
    producer.abort_transaction()
    pipeline.run()
    assert pipeline.rows() == [["behind"], ["committed"], ["open"]]
    until(lambda: "unchanged" in pipeline.run())


def test_the_gaps_of_compaction_are_no_loss(lake, kafka):
    settings = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    with contextlib.closing(Topic(kafka, 1, settings)) as topic:
        topic.send(["first"], key="a")
        pipeline = Pipeline(lake, topic.source(), TEXT)
        pipeline.run()
        topic.send(["old"] * 5, key="b")
        topic.send(["new"], key="b")
        (lake.folder / "probe.sql").write_text(f"CREATE OR REFRESH STREAMING TABLE probe AS FROM {topic.source()}")

        def is_compacted():
            topic.send(["filler"], key="c")
            lake.run("run", "probe.sql")
            return lake.value(f"SELECT count(*) FROM probe WHERE {TEXT} = 'old'; DROP TABLE probe") == 0

        until(is_compacted)
        pipeline.run()
    assert [row for row in pipeline.rows() if row != ["filler"]] == [["first"], ["new"]]


def test_following_finds_new_partitions_and_ends_on_ctrl_c(lake, topic):
    topic.send("a")
    pipeline = Pipeline(lake, topic.source(), "`partition`")
    run = pipeline.start("--follow")
    pipeline.await_rows(1)
    topic.admin.create_partitions([NewPartitions(topic.name, 4)])[topic.name].result()
    topic.reconnect(4)
    topic.send("b", partition=3)
    pipeline.await_rows(2)
    run.send_signal(signal.SIGINT)
    assert run.wait(WAIT_S) == 0


def test_offsets_lost_to_retention_are_an_error(lake, topic):
    topic.send("a", partition=0)
    Pipeline(lake, topic.source(), TEXT).run()
    topic.send("bcd", partition=0)
    [deletion] = topic.admin.delete_records([confluent_kafka.TopicPartition(topic.name, 0, 3)]).values()
    deletion.result()
    message = Pipeline(lake, topic.source(), TEXT).fails()
    assert "offsets 1 to 2" in message
    assert "failOnDataLoss => false" in message
    pipeline = Pipeline(lake, topic.source(failOnDataLoss=False), TEXT)
    assert "offsets 1 to 2" in pipeline.run()
    assert pipeline.rows() == [["a"], ["d"]]
    assert "offsets" not in pipeline.run()


def test_a_topic_that_is_gone_or_made_anew_is_an_error(lake, topic):
    topic.send("a", partition=0)
    pipeline = Pipeline(lake, topic.source(), TEXT)
    pipeline.run()
    topic.close()
    until(lambda: topic.name not in topic.admin.list_topics().topics)
    assert f"has no topic {topic.name}" in pipeline.fails()
    topic.create(1)
    topic.send("bc")
    assert "made anew" in pipeline.fails()
    Pipeline(lake, topic.source(failOnDataLoss=False), TEXT).run()
    assert pipeline.rows() == [["a"], ["b"], ["c"]]


def test_a_broker_that_is_down_is_worth_retrying(lake, topic):
    pipeline = Pipeline(lake, topic.source(bootstrapServers=f"127.0.0.1:{free_port()}"))
    run = pipeline.start("--follow")
    assert "refused" in pipeline.fails(75)
    until(lambda: "will be tried again" in pipeline.log())
    assert run.poll() is None


def test_ctrl_c_ends_the_wait_for_a_silent_broker(lake, topic):
    with saying(b"") as silent:
        silent.verify_request = lambda *_: not run.send_signal(signal.SIGINT)
        pipeline = Pipeline(lake, topic.source(bootstrapServers=silent.address))
        run = pipeline.start()
        assert run.wait(WAIT_S) not in (0, 75)
    assert "cancelled" in pipeline.log()


def test_tls_and_sasl(lake, kafka, topic):
    topic.send("a")
    lake.sql(f"CREATE CREDENTIAL k (TYPE PASSWORD, USER '{USER}', PASSWORD_ENV 'KAFKA_PASSWORD')")
    secure = {"bootstrapServers": kafka.secure_address, "kafka.security.protocol": "SASL_SSL", "credential": "k"}
    lake.env["KAFKA_PASSWORD"] = "not-the-one"
    assert "certificate verify failed" in Pipeline(lake, topic.source(**secure)).fails()
    pipeline = Pipeline(lake, topic.source(**secure, **{"kafka.ssl.ca.location": kafka.certificate}), TEXT)
    message = pipeline.fails()
    assert "Authentication failed" in message
    assert "not-the-one" not in message
    lake.env["KAFKA_PASSWORD"] = SECRET
    pipeline.run()
    assert pipeline.rows() == [["a"]]
    assert not any(SECRET.encode() in file.read_bytes() for file in lake.path.rglob("*") if file.is_file())


def test_scram_and_a_locked_key(lake, kafka, topic):
    topic.send("a")
    key = kafka.certificate.with_name("key.pem")
    output_of(["openssl", "pkey", "-in", key, "-aes256", "-passout", "pass:sesame", "-out", "key.pem"], lake.folder)
    lake.sql(f"""CREATE CREDENTIAL k (TYPE PASSWORD, USER '{USER}', PASSWORD '{SECRET}');
                 CREATE CREDENTIAL unlock (TYPE PASSWORD, PASSWORD 'sesame')""")
    settings = {"security.protocol": "SASL_SSL", "sasl.mechanism": "SCRAM-SHA-256", "ssl.key.location": "key.pem"}
    settings |= dict.fromkeys(["ssl.ca.location", "ssl.certificate.location"], kafka.certificate)
    secure = {f"kafka.{name}": value for name, value in settings.items()}
    secure |= {"bootstrapServers": kafka.secure_address, "credential": "k"}
    assert "ssl.key.location" in Pipeline(lake, topic.source(**secure, sslKeyCredential="k")).fails()
    pipeline = Pipeline(lake, topic.source(**secure, sslKeyCredential="unlock"), TEXT)
    pipeline.run()
    assert pipeline.rows() == [["a"]]


def test_each_compression(lake, topic):
    codecs = ["gzip", "lz4", "snappy", "zstd"]
    for codec in codecs:
        topic.producer = confluent_kafka.Producer(topic.client | {"compression.type": codec})
        topic.send([codec * 100])
    pipeline = Pipeline(lake, topic.source(), TEXT)
    pipeline.run()
    assert pipeline.rows() == [[codec * 100] for codec in codecs]


def test_a_step_cannot_change_its_kind_of_source(lake, topic, queue):
    Pipeline(lake, topic.source(), "value").run()
    assert "has been reading Kafka" in Pipeline(lake, queue.source(), "value").fails()


@pytest.mark.full
def test_following_outlasts_a_broker_that_hangs_in_the_middle(lake, tmp_path_factory):
    with brokers.kafka(tmp_path_factory.mktemp("kafka")) as broker:
        topic = Topic(broker)
        topic.send(map(str, range(600_000)))
        pipeline = Pipeline(lake, topic.source(maxOffsetsPerTrigger=5000), TEXT + " AS n")
        run = pipeline.start("--follow")
        until((lake.path / "default/t/metadata").exists)
        broker.process.send_signal(signal.SIGSTOP)
        until(lambda: "will be tried again" in pipeline.log())
        assert lake.value("SELECT count(*) FROM t") < 600_000
        broker.process.send_signal(signal.SIGCONT)
        pipeline.await_rows(600_000)
        assert run.poll() is None
    assert lake.value("SELECT count(DISTINCT n) FROM t") == 600_000
