"""Starts the brokers, and gives a test a topic or a queue of its own."""

import contextlib
import itertools
import json
import socket
import subprocess
import time
import uuid
import warnings
from dataclasses import dataclass
from pathlib import Path

import confluent_kafka
import pika
from confluent_kafka.admin import AdminClient, NewTopic

from interop.java.jvm import jars, java_home, output_of, setting
from stores.servers import SECRET, free_port, running

USER = "tester"
WAIT_S = 120


@dataclass
class Broker:
    address: str
    secure_address: str  # With TLS, and for Kafka with SASL.
    certificate: Path
    process: subprocess.Popen


def until(condition):
    deadline = time.monotonic() + WAIT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_listening(port):
    with socket.create_connection(("127.0.0.1", port)):
        return True


def certify(folder):
    """Writes key.pem and certificate.pem, for 127.0.0.1."""
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
    files = ["-keyout", "key.pem", "-out", "certificate.pem"]
    output_of(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files], folder)
    return folder / "certificate.pem"


@contextlib.contextmanager
def kafka(folder):
    plain, secure, controller = free_port(), free_port(), free_port()
    certificate = certify(folder)
    (folder / "both.pem").write_text((folder / "key.pem").read_text() + certificate.read_text())
    modules = "org.apache.kafka.common.security"
    login = f'{modules}.plain.PlainLoginModule required user_{USER}="{SECRET}";'
    settings = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@127.0.0.1:{controller}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://127.0.0.1:{plain},SASL_SSL://127.0.0.1:{secure},CONTROLLER://127.0.0.1:{controller}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256",
        "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "both.pem",
        "log.dirs": folder / "data",
        "log.cleaner.backoff.ms": 200,
        "log.cleaner.dedupe.buffer.size": 2 << 20,
        "offsets.topic.replication.factor": 1,
        "transaction.state.log.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
    }
    (folder / "kafka.properties").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    java = [
        java_home() / "bin/java",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-Xmx1g",
        "-cp",
        jars("kafka") / "*",
    ]
    scram = ["--add-scram", f"SCRAM-SHA-256=[name={USER},password={SECRET}]"]
    output_of(
        [*java, "kafka.tools.StorageTool", "format", "-t", "A" * 21 + "Q", "-c", "kafka.properties", *scram], folder
    )
    with running([*java, "kafka.Kafka", "kafka.properties"], folder, lambda: is_listening(plain)) as process:
        yield Broker(f"127.0.0.1:{plain}", f"127.0.0.1:{secure}", certificate, process)


@contextlib.contextmanager
def rabbitmq(folder):
    plain, secure, mapper = free_port(), free_port(), free_port()
    certificate = certify(folder)
    home = setting("QUEUE_ENV")
    settings = {
        "listeners.tcp.default": f"127.0.0.1:{plain}",
        "listeners.ssl.default": f"127.0.0.1:{secure}",
        "ssl_options.certfile": certificate,
        "ssl_options.keyfile": folder / "key.pem",
        "ssl_options.verify": "verify_none",
        "ssl_options.fail_if_no_peer_cert": "false",
        "distribution.listener.interface": "127.0.0.1",
        "heartbeat": 2,
    }
    (folder / "rabbitmq.conf").write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
    (folder / "plugins").write_text("[].")
    env = {
        "PATH": f"{home}/bin:/usr/bin:/bin",
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": str(mapper),
        "RABBITMQ_NODENAME": "rabbit@localhost",
        "RABBITMQ_DIST_PORT": str(free_port()),
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-kernel inet_dist_use_interface {127,0,0,1} +sbwt none",
        "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
        "RABBITMQ_MNESIA_BASE": str(folder / "data"),
        "RABBITMQ_LOG_BASE": str(folder),
        # The script then becomes the server, and leaves no child behind.
        "RUNNING_UNDER_SYSTEMD": "true",
    }
    with (
        running([home / "bin/epmd"], folder, lambda: is_listening(mapper), **env),
        running([home / "lib/rabbitmq/sbin/rabbitmq-server"], folder, lambda: is_listening(secure), **env) as process,
    ):
        yield Broker(f"127.0.0.1:{plain}", f"127.0.0.1:{secure}", certificate, process)


def as_bytes(value):
    if isinstance(value, dict):
        return json.dumps(value).encode()
    return value.encode() if isinstance(value, str) else value


def call(function, arguments):
    def literal(value):
        return "'" + str(value).replace("'", "''") + "'"

    given = (f"`{name}` => {literal(value)}" for name, value in arguments.items() if value is not None)
    return f"STREAM {function}({', '.join(given)})"


class Topic:
    def __init__(self, broker, partitions=3, settings=None):
        self.broker, self.name = broker, f"t{uuid.uuid4().hex}"
        self.client = {"bootstrap.servers": broker.address, "log_level": 0}
        self.admin = AdminClient(self.client)
        self.create(partitions, settings)

    def create(self, partitions, settings=None):
        self.admin.create_topics([NewTopic(self.name, partitions, config=settings or {})])[self.name].result()
        self.reconnect(partitions)

    def reconnect(self, partitions):
        until(lambda: len(self.admin.list_topics().topics.get(self.name, NO_TOPIC).partitions) == partitions)
        self.producer = confluent_kafka.Producer(
            self.client | {"queue.buffering.max.messages": 0, "enable.idempotence": True}
        )

    def send(self, values, **options):
        for value in values:
            self.producer.produce(self.name, as_bytes(value), **options)
        assert self.producer.flush(WAIT_S) == 0

    def source(self, **arguments):
        return call("read_kafka", {"bootstrapServers": self.broker.address, "subscribe": self.name} | arguments)

    def close(self):
        self.admin.delete_topics([self.name])[self.name].result()


NO_TOPIC = confluent_kafka.admin.TopicMetadata()


class Queue:
    def __init__(self, broker, kind="classic"):
        self.broker, self.name = broker, f"q{uuid.uuid4().hex}"
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.connection = pika.BlockingConnection(pika.URLParameters(f"amqp://{broker.address}?heartbeat=0"))
        self.channel = self.connection.channel()
        self.channel.queue_declare(self.name, durable=True, arguments={"x-queue-type": kind})
        self.ids = (f"m{number}" for number in itertools.count())

    def send(self, values, ids=None, **properties):
        for value, message_id in zip(values, ids or self.ids, strict=False):
            self.channel.basic_publish(
                "", self.name, as_bytes(value), pika.BasicProperties(message_id=message_id, **properties)
            )
        self.waiting()

    def waiting(self):
        """How many messages it has, once no consumer holds any."""
        return self.channel.queue_declare(self.name, passive=True).method.message_count

    def await_no_consumer(self):
        until(lambda: self.channel.queue_declare(self.name, passive=True).method.consumer_count == 0)

    def source(self, **arguments):
        return call("read_amqp", {"url": f"amqp://{self.broker.address}", "queue": self.name} | arguments)

    def close(self):
        self.channel.queue_delete(self.name)
        self.connection.close()


class Pipeline:
    """One that streams into the table t."""

    def __init__(self, lake, source, columns="*", using=""):
        self.lake = lake
        (lake.folder / "p.sql").write_text(
            f"CREATE OR REFRESH STREAMING TABLE t {using} AS SELECT {columns} FROM {source}"
        )

    def run(self, *flags):
        done = self.lake.run("run", "p.sql", *flags)
        return done.stdout + done.stderr

    def fails(self, status=1):
        return self.lake.run("run", "p.sql", status=status).stderr

    def start(self, *flags):
        with (self.lake.folder / "runs.log").open("a") as log:
            return self.lake.start("run", "p.sql", *flags, stdout=subprocess.DEVNULL, stderr=log)

    def log(self):
        return (self.lake.folder / "runs.log").read_text()

    def rows(self, columns="*"):
        return self.lake.sql(f"SELECT {columns} FROM t ORDER BY ALL")

    def rejects(self):
        return self.lake.sql("SELECT source, reason, record FROM t_quarantine ORDER BY ALL")

    def await_rows(self, count):
        query = ["sql", "--format", "csv", "-c", "SELECT count(*) FROM t"]
        until(lambda: self.lake.run(*query, status=None).stdout.split()[-1:] == [str(count)])
