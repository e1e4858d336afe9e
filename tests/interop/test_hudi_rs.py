"""hudi-rs reads the Hudi tables that Lochan writes."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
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


def test_decimals_take_the_bytes_that_their_avro_type_has(lake, kind):
    codec = {"cow": "snappy", "mor": "gzip"}[kind]
    lengths = {2: 1, 4: 2, 6: 3, 9: 4, 15: 7, 18: 8, 19: 9, 38: 16}
    columns = ", ".join(f"(nullif(i - 70000, 3) % 1{'0' * (p - 1)})::DECIMAL({p},1) AS d{p}" for p in lengths)
    query = f"SELECT i AS id, {columns} FROM range(140000) r(i)"
    lake.sql(f"""CREATE TABLE t USING HUDI TBLPROPERTIES (type = '{kind}', primaryKey = 'id',
                 hoodie.parquet.compression.codec = '{codec}') AS {query}""")
    assert lake.sql(f"SELECT * FROM t EXCEPT {query}") == []
    [path] = lake.path.glob("default/t/*.parquet")
    file = pq.ParquetFile(path)
    assert [column.length for column in file.schema][6:] == list(lengths.values())
    for number in range(file.num_row_groups):
        for place, values in list(enumerate(file.read_row_group(number).columns))[6:]:
            bounds = file.metadata.row_group(number).column(place).statistics
            assert {"min": bounds.min, "max": bounds.max} == pc.min_max(values).as_py()
    theirs = pa.Table.from_batches(HudiTable(str(path.parent)).read())
    assert pc.sum(theirs["d15"]).as_py() == lake.value(f"SELECT sum(d15) FROM ({query})")
