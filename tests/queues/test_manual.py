"""Runs the pipelines of docs/queues.md, with the test's brokers in place of those that it names."""

import re

from conftest import ROOT
from stores.servers import SECRET

from .brokers import USER


def test_the_examples_run(lake, kafka, rabbitmq, topic, queue):
    script = "".join(re.findall(r"^```text\n(.*?)^```", (ROOT / "docs/queues.md").read_text(), re.M | re.S))
    places = {"localhost:9092": kafka.address, "kafka.example.com:9093": kafka.secure_address}
    places |= {"localhost:5672": rabbitmq.address, "'orders'": f"'{queue.name}'"}
    places |= dict.fromkeys(["'clicks'", "'payments'"], f"'{topic.name}'")
    for shown, real in places.items():
        assert shown in script
        script = script.replace(shown, real)
    (lake.folder / "p.sql").write_text(script)
    lake.sql(f"CREATE CREDENTIAL events (TYPE PASSWORD, USER '{USER}', PASSWORD '{SECRET}')")
    lake.env["SSL_CERT_FILE"] = str(kafka.certificate)
    topic.send([{"id": 1, "page": "home"}])
    queue.send([{"id": 2}])
    lake.run("run", "p.sql")
    counts = ", ".join(f"(SELECT count(*) FROM bronze.{name}) AS {name}" for name in ["clicks", "orders", "payments"])
    assert lake.sql(f"SELECT {counts}") == [[1, 1, 1]]
