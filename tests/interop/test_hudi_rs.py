"""hudi-rs reads the Hudi tables that Lochan writes."""

import pytest

from hudi import HudiReadOptions, HudiTable
from hudi_tables import CREATE, STEPS, in_order, run_steps

pytestmark = pytest.mark.parametrize("kind", ["cow", "mor"])


def read(lake, options=None):
    rows = [row for batch in HudiTable(str(lake.path / "default/t")).read(options) for row in batch.to_pylist()]
    return in_order({name: value for name, value in row.items() if not name.startswith("_hoodie_")} for row in rows)


def test_every_kind_of_write(lake, kind):
    for statement, rows in run_steps(lake, kind):
        assert read(lake) == rows, statement


def test_time_travel(lake, kind):
    first = lake.records(f"{CREATE.format(kind=kind)}; {STEPS[0][0]}; SELECT * FROM t")
    instant = str(lake.version("default.t"))
    lake.sql("UPDATE t SET v = 'new'; DELETE FROM t WHERE id = 1")
    assert read(lake, HudiReadOptions().with_as_of_timestamp(instant)) == in_order(first)


def test_an_archived_timeline(lake, kind):
    lake.sql(f"{CREATE.format(kind=kind)}; {STEPS[0][0]}; INSERT OVERWRITE t PARTITION (p = 'x') VALUES (6, 'f', 1)")
    lake.sql("UPDATE t SET ts = ts + 1 WHERE id = 3;" * 60 + "OPTIMIZE t; VACUUM t RETAIN 0 HOURS FORCE")
    lake.sql("UPDATE t SET ts = ts + 1 WHERE id = 3")
    assert list(lake.path.glob("default/t/.hoodie/timeline/history/*.parquet"))
    assert [(row["id"], row["ts"]) for row in read(lake)] == [(3, 70), (4, 9), (6, 1)]
