"""Acknowledgements, repeated messages, and connections that fail."""

import contextlib
import signal
import struct

import pytest

from stores.servers import free_port

from .brokers import WAIT_S, Pipeline, Queue, until
from .mocks import relay, saying

TEXT = "decode(value)"
ACK = struct.pack(">HH", 60, 80)


def test_with_no_format_the_rows_are_the_messages(lake, queue, using):
    others = {"content_type": "a", "content_encoding": "b", "headers": {"c": [1]}, "delivery_mode": 2, "priority": 1}
    queue.send([b"\xff"], timestamp=86_400, correlation_id="d", reply_to="e", expiration="600000", **others)
    queue.send([b""], [None])
    Pipeline(lake, queue.source(), using=using).run()
    same = {"queue": queue.name, "exchange": "", "routing_key": queue.name}
    assert lake.records("FROM t ORDER BY value") == [
        same | {"value": "", "message_id": None, "timestamp": None},
        same | {"value": "ff", "message_id": "m0", "timestamp": "1970-01-02T00:00:00Z"},
    ]
    assert queue.waiting() == 0


def test_an_id_is_taken_once_within_the_window_and_no_id_every_time(lake, queue):
    pipeline = Pipeline(lake, queue.source(deduplicationWindow=4), TEXT)
    for values, ids in [("abc", "112"), ("de", "23"), ("ff", [None, None]), ("gh", "12")]:
        queue.send(values, ids)
        pipeline.run()
        assert queue.waiting() == 0
    assert pipeline.rows() == [[letter] for letter in "aceffg"]


def test_a_run_that_fails_or_is_dry_leaves_the_messages(lake, queue):
    queue.send("ab")
    assert (
        "no good" in Pipeline(lake, queue.source(), "CASE WHEN value = 'b' THEN error('no good') END::INT AS v").fails()
    )
    Pipeline(lake, queue.source()).run("--dry-run")
    until(lambda: queue.waiting() == 2)


def test_a_quorum_queue_and_messages_of_many_frames(lake, rabbitmq):
    with contextlib.closing(Queue(rabbitmq, "quorum")) as queue:
        queue.send([b"x" * 5_000_000] * 20)
        until(lambda: queue.waiting() == 20)
        pipeline = Pipeline(lake, queue.source(maxBytesPerTrigger="8mb"), "octet_length(value) AS size")
        pipeline.run()
        assert pipeline.rows() == [[5_000_000]] * 20
        assert queue.waiting() == 0


def test_a_stream_is_refused(lake, rabbitmq):
    with contextlib.closing(Queue(rabbitmq, "stream")) as stream:
        stream.send("ab")
        until(lambda: stream.waiting() == 2)
        assert "is a RabbitMQ stream" in Pipeline(lake, stream.source()).fails()


def test_a_connection_that_drops_before_the_acknowledgement_repeats_no_row(lake, rabbitmq, queue):
    acknowledgements = []

    def passes(data):
        acknowledgements.extend([data] if ACK in data else [])
        return ACK not in data or len(acknowledgements) > 2

    queue.send(str(i) for i in range(100))
    with relay(rabbitmq.address, passes) as flaky:
        pipeline = Pipeline(lake, queue.source(url=None, host=flaky.address, maxMessagesPerTrigger=30), TEXT)
        run = pipeline.start("--follow")
        pipeline.await_rows(100)
        run.send_signal(signal.SIGINT)
        assert run.wait(WAIT_S) == 0
        pipeline.run()
    assert len(acknowledgements) > 2
    assert pipeline.rows() == sorted([str(i)] for i in range(100))
    assert queue.waiting() == 0


def test_heartbeats_go_on_during_a_long_commit(lake, queue):
    queue.send("a", [None])
    # The broker gives up after three silent heartbeats of two seconds.
    Pipeline(lake, queue.source(), "sleep_ms(8000 * octet_length(value))::INT AS nothing").run()
    assert queue.waiting() == 0


@pytest.mark.full
def test_a_long_commit_before_a_large_backlog_keeps_its_connection(lake, queue):
    queue.send([b"a"] + [b"x" * 1_000_000] * 150, [None] * 151)
    columns = "octet_length(value) AS size, sleep_ms(if(octet_length(value) = 1, 40000, 0))::INT AS nothing"
    pipeline = Pipeline(lake, queue.source(maxBytesPerTrigger="8mb"), columns)
    assert pipeline.start().wait(WAIT_S) == 0
    assert pipeline.rows("size") == [[1]] + [[1_000_000]] * 150


def test_tls_and_sign_in(lake, rabbitmq, queue):
    queue.send("a")
    lake.sql("CREATE CREDENTIAL r (TYPE PASSWORD, USER 'guest', PASSWORD_ENV 'RABBIT_PASSWORD')")
    lake.env["RABBIT_PASSWORD"] = "not-the-one"
    pipeline = Pipeline(lake, queue.source(url=f"amqps://{rabbitmq.secure_address}/%2F", credential="r"), TEXT)
    assert "cannot trust" in pipeline.fails()
    lake.env["SSL_CERT_FILE"] = str(rabbitmq.certificate)
    assert "ACCESS_REFUSED" in pipeline.fails()
    lake.env["RABBIT_PASSWORD"] = "guest"
    pipeline.run()
    assert pipeline.rows() == [["a"]]


def test_what_is_missing_is_named(lake, rabbitmq, queue):
    assert "no queue 'absent'" in Pipeline(lake, queue.source(queue="absent")).fails()
    assert "vhost absent" in Pipeline(lake, queue.source(url=f"amqp://{rabbitmq.address}/absent")).fails()
    assert "cannot reach" in Pipeline(lake, queue.source(url=f"amqp://127.0.0.1:{free_port()}")).fails(75)


def frame(kind, payload):
    return struct.pack(">BHI", kind, 1, len(payload)) + payload + b"\xce"


DELIVERY = frame(1, struct.pack(">HHBQBBB", 60, 60, 0, 1, 0, 0, 0))


def header(size, flags=0, properties=b""):
    return frame(2, struct.pack(">HHQH", 60, 0, size, flags) + properties)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n", "too large"),
        (frame(1, b"\0\x0a"), "runs past"),
        (frame(1, b"\0\x0a\0\x0a")[:-1] + b"!", "no end"),
        (frame(9, b""), "no known type"),
        (frame(3, b"body"), "longer than its header"),
        (header(1), "belongs to no message"),
        (DELIVERY + DELIVERY, "cut short"),
        (DELIVERY + header(1 << 60), "at most 512 MB"),
        (DELIVERY + header(1, 1 << 13, b"\xff\xff\xff\xff"), "runs past"),
        (DELIVERY + header(1) + frame(3, b"two"), "longer than its header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_garbled_answer_is_an_error(lake, answer, problem):
    with saying(answer) as server:
        assert problem in Pipeline(lake, f"STREAM read_amqp(host => '{server.address}', queue => 'q')").fails()


def test_ctrl_c_ends_the_wait_for_a_silent_broker(lake):
    with saying(b"") as silent:
        silent.verify_request = lambda *_: not run.send_signal(signal.SIGINT)
        pipeline = Pipeline(lake, f"STREAM read_amqp(host => '{silent.address}', queue => 'q')")
        run = pipeline.start()
        assert run.wait(WAIT_S) not in (0, 75)
    assert "cancelled" in pipeline.log()
