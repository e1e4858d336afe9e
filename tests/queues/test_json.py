"""JSON messages, from either broker."""

from decimal import Decimal

from .brokers import Pipeline, Topic

BAD = [
    b"",
    b"plain words",
    b"[1]",
    b'[{"id": 7}]',
    b'{"id": 7',
    b'{"id": {"id": 7}',
    b'{"id": 7}}',
    b'{"id": 7}{"id": 8}',
    b'{"id": 7,}',
    b'{"id": 7]',
    b'{"id": seven}',
    b'{"id": "seven"}',
    b'{"id": 7.5}',
    b' {\n"id": 7.5}\n',
    b'{"id": 99999999999999999999}',
    b'{"id": 7, "id": 8}',
    b'{"id": 7, "unheard_of": 1}',
    b'{"id": 7, "name": "a\nb"}',
    b'{"id": 7, "name": "\\ud800"}',
    b'{"id": 7, "name": ' + b"[" * 2000 + b"]" * 2000 + b"}",
]


def test_columns_are_inferred_once_and_kept(lake, either, using):
    pipeline = Pipeline(lake, either.source(format="json"), using=using)
    assert "waiting" in pipeline.run()
    either.send(['{\r\n  "id": 1,\n  "price": 2.25,\n  "at": {"day": "2026-03-01"},\n  "tags": ["a"]\n}\n'])
    pipeline.run()
    either.send([{"id": 2, "price": 3}, b'\0\0\0\0\x07{"tags": [], "id": 3}', "null", "null\n"])
    pipeline.run()
    assert "unchanged" in pipeline.run()
    assert "does not exist" in lake.fails("FROM t_quarantine")
    assert pipeline.rows() == [
        [1, Decimal("2.25"), {"day": "2026-03-01"}, ["a"]],
        [2, 3, None, None],
        [3, None, None, []],
    ]


def test_a_new_key_widens_the_table_only_when_asked(lake, either):
    either.send([{"id": 1, "at": {"x": 1}}])
    Pipeline(lake, either.source(format="json")).run()
    either.send([{"id": 2, "name": "b"}])
    Pipeline(lake, either.source(format="json")).run()
    either.send([{"id": 3, "name": "c", "at": {"y": 2}}])
    pipeline = Pipeline(lake, either.source(format="json", mergeSchema=True))
    pipeline.run()
    assert pipeline.rows() == [[1, {"x": 1, "y": None}, None], [3, {"x": None, "y": 2}, "c"]]
    [[_, reason, record]] = pipeline.rejects()
    assert "mergeSchema" in reason
    assert record == '{"id": 2, "name": "b"}'


def test_bad_messages_go_to_the_quarantine_and_spare_their_neighbours(lake, either):
    bad = [*BAD, b'{"name": "\xff"}']
    for columns in ["id", "id, _metadata.timestamp"]:
        lake.sql("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS t_quarantine")
        if columns == "id" or not isinstance(either, Topic):
            either.send(message for i, one in enumerate(bad) for message in (one, {"id": i, "name": "good"}))
        pipeline = Pipeline(lake, either.source(format="json", schema="id BIGINT, name STRING"), columns)
        pipeline.run()
        assert pipeline.rows("id") == [[i] for i in range(len(bad))]
        records = sorted(record for _, _, record in pipeline.rejects())
        assert records == sorted([*(one.decode() for one in BAD), r"{\x22name\x22: \x22\xFF\x22}"])
        assert "unchanged" in pipeline.run()


def test_odd_keys_do_not_stop_a_stream_that_widens(lake, either):
    odd = [{}, {"": 1}, {"a b": 1, "A_B": 2}, {"empty": {}}, {"__lochan_message": "x"}, {"none": [None]}, {"q\"`'": 1}]
    pipeline = Pipeline(lake, either.source(format="json", mergeSchema=True), "*, _metadata.timestamp")
    for message in [{"id": 1}, *odd, {"id": 2}]:
        either.send([message])
        pipeline.run()
    assert lake.value("SELECT list(id ORDER BY id) FROM t WHERE id IS NOT NULL") == [1, 2]
    assert len(pipeline.rows()) + len(pipeline.rejects()) == len(odd) + 2


def test_bad_messages_wait_for_one_that_tells_the_columns(lake, either):
    first = {"partition": 0} if isinstance(either, Topic) else {}
    either.send(["<xml/>"], **first)
    pipeline = Pipeline(lake, either.source(format="json"))
    assert "no JSON object" in pipeline.run()
    either.send([{"id": 1}], **first)
    assert "give the columns" in Pipeline(lake, either.source(format="json", maxBytesPerTrigger=1)).fails()
    pipeline = Pipeline(lake, either.source(format="json"))
    pipeline.run()
    assert pipeline.rows() == [[1]]
    assert [record for _, _, record in pipeline.rejects()] == ["<xml/>"]


def test_a_reject_far_into_a_batch_names_its_own_message(lake, topic):
    wide = "x" * 1000
    topic.send(
        ({"id": "bad" if i % 3001 == 7 else i, "name": wide} if i % 5 else None for i in range(12_000)), partition=1
    )
    pipeline = Pipeline(lake, topic.source(format="json", schema="id INT, name STRING"))
    pipeline.run()
    expected = {f"{topic.name}, partition 1, offset {i}" for i in range(7, 12_000, 3001) if i % 5}
    assert {source for source, _, _ in pipeline.rejects()} == expected
