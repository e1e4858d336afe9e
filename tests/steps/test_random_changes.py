"""APPLY CHANGES against a model, with events shuffled, repeated and cut into batches at random."""

import itertools
import random

import pytest

PIPELINE = """
CREATE OR REFRESH STREAMING TABLE ever {using};
APPLY CHANGES INTO ever FROM STREAM log KEYS (a, b) APPLY AS DELETE WHEN gone SEQUENCE BY seq
  COLUMNS * EXCEPT (seq, gone) STORED AS SCD TYPE 2;
APPLY CHANGES INTO now {using} FROM STREAM log KEYS (a, b) APPLY AS DELETE WHEN gone SEQUENCE BY seq COLUMNS a, b, v;
APPLY CHANGES INTO copy {using} FROM STREAM table_changes('now') KEYS (a, b);
"""


def history(events):
    rows = []
    for key, own in itertools.groupby(sorted(set(events), key=lambda e: (str(e[:2]), e[3])), lambda e: e[:2]):
        runs = [next(run) for _, run in itertools.groupby(own, lambda e: "gone" if e[4] else e[2])]
        ends = [event[3] for event in runs[1:]] + [None]
        rows += [[*key, event[2], event[3], end] for event, end in zip(runs, ends, strict=True) if not event[4]]
    return rows


@pytest.mark.parametrize("seed", range(2))
def test_order_batches_and_repeats_make_no_difference(lake, using, seed):
    rng = random.Random(f"{using}{seed}")
    events = [
        (rng.randrange(3), rng.choice([None, 1]), rng.choice([None, 1, 2]), seq, rng.random() < 0.25)
        for seq in range(50)
    ]
    events += rng.sample(events, 20)
    rng.shuffle(events)
    lake.sql(f"CREATE TABLE log (a INT, b INT, v INT, seq INT, gone BOOLEAN) {using}")
    (lake.folder / "p.sql").write_text(PIPELINE.format(using=using))
    for start, end in itertools.pairwise([0, *sorted(rng.sample(range(1, len(events)), 5)), len(events)]):
        lake.sql(f"INSERT INTO log VALUES {str(events[start:end])[1:-1].replace('None', 'NULL')}")
        lake.pipeline("p.sql")
        expected = history(events[:end])
        current = sorted((row[:3] for row in expected if row[4] is None), key=str)
        assert sorted(lake.sql("FROM ever"), key=str) == sorted(expected, key=str)
        assert sorted(lake.sql("FROM now"), key=str) == current
        assert sorted(lake.sql("FROM copy"), key=str) == current
