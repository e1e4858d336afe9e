"""What queries ask of an object store: little, once, and side by side."""

import re
import threading
import time
from urllib.parse import unquote

import pytest

from conftest import without_hudi
from delta_logs import inserts
from table_folders import TARGET_SIZE

from .proxy import Answer

COLUMNS = ", ".join(f"(hash(i + {n}) >> 1)::BIGINT AS c{n}" for n in range(4))
ROWS = f"SELECT i AS id, {COLUMNS}, {{'x': c0 // 3, 'y': c1 // 3}} AS r FROM range(600000) r(i)"


def data_bytes(requests):
    ranges = [request.headers["range"][6:].split("-") for request in requests if request.path.endswith(".parquet")]
    return sum(int(last) - int(first) + 1 for first, last in ranges)


def most_at_once(proxy, action, is_counted):
    lock, counts = threading.Lock(), [0]

    def slowly(request):
        for step in (1, -1) if is_counted(request) else ():
            with lock:
                counts.append(counts[-1] + step)
            time.sleep(0.2 * (step > 0))
        return request.forward()

    proxy.rule = slowly
    action()
    return max(counts)


@without_hudi("it also reads footers to plan")
def test_a_query_fetches_little_but_its_columns_and_the_next_one_nothing(lake, proxy, using):
    lake.sql(f"CREATE TABLE t {using} AS {ROWS}")
    size = lake.value("SELECT sum(file_size_in_bytes) FROM t.files")
    for query, share in [("SELECT max(c2) FROM t;", 0.25), ("SELECT max(r.y) FROM t;", 0.25)]:
        once = data_bytes(proxy.seen_during(lambda query=query: lake.sql(query)))
        assert size / 10 < once < size * share
        assert data_bytes(proxy.seen_during(lambda query=query: lake.sql(query * 3))) < 1.1 * once
    assert data_bytes(proxy.seen_during(lambda: lake.sql("SELECT * FROM t WHERE id = 300000"))) < size / 3


@pytest.mark.parametrize("file_bytes", [pytest.param(1 << 30, marks=pytest.mark.full), 1 << 20])
def test_one_thread_has_row_groups_and_files_fetched_ahead(lake, proxy, table_format, using, file_bytes):
    lake.sql(f"CREATE TABLE t {using} TBLPROPERTIES ('{TARGET_SIZE[table_format]}' = '{file_bytes}') AS {ROWS}")
    answers = []
    query = "SET threads = 1; SELECT sum(c1) FROM t"
    assert most_at_once(proxy, lambda: answers.extend(lake.sql(query)), lambda r: r.path.endswith(".parquet")) >= 3
    assert answers == lake.sql(f"SELECT sum(c1) FROM ({ROWS})")


def test_a_scan_needs_no_memory_for_all_that_it_fetches(lake, on_s3):
    lake.sql(f"CREATE TABLE t AS {ROWS}")
    query = "SELECT sum(hash(x)) FROM {} x;"
    limited = "SET memory_limit = '24MB'; SET threads = 2;" + query.format("t") * 2
    assert lake.sql(limited) == lake.sql(query.format(f"({ROWS})")) * 2


def test_the_tables_of_a_query_are_opened_side_by_side(lake, proxy, using):
    lake.sql("".join(f"CREATE TABLE t{n} {using} AS SELECT {n} AS n;" for n in range(6)))
    query = "SELECT sum(t0.n + t1.n + (FROM t2)) FROM t0, t1, (FROM t3 UNION ALL FROM t4) WHERE 5 IN (FROM t5)"
    answers = []
    assert most_at_once(proxy, lambda: answers.append(lake.value(query)), lambda r: ".parquet" not in r.path) >= 6
    assert answers == [6]


def test_a_broken_table_that_a_query_only_seems_to_name_does_no_harm(lake, proxy):
    lake.sql("CREATE TABLE broken AS SELECT 1 AS n; CREATE TABLE sound AS SELECT 2 AS n")
    proxy.rule = lambda request: Answer(403) if "/broken/" in request.path else request.forward()
    assert lake.value("WITH broken AS (SELECT 3 AS n) SELECT broken.n + sound.n FROM broken, sound") == 5
    assert "403" in lake.fails("SELECT * FROM broken, sound")


def test_a_sort_that_spills_fetches_its_rows_once(lake, proxy):
    lake.sql(f"CREATE TABLE t AS {ROWS.replace('600000', '2000000')}")
    size = lake.value("SELECT sum(file_size_in_bytes) FROM t.files")
    sort = "SET memory_limit = '100MB'; SET threads = 2; COPY (FROM t ORDER BY c0) TO 'sorted.parquet'"
    assert data_bytes(proxy.seen_during(lambda: lake.sql(sort))) < 1.3 * size


def test_following_a_long_delta_log_lists_all_of_it_only_once(lake, proxy):
    lake.sql("CREATE TABLE source (id INT) USING DELTA;" + inserts("source", range(300)))
    lake.sql("CREATE STREAMING TABLE copied AS FROM STREAM source")
    batches = "".join(f"INSERT INTO source VALUES ({i}); REFRESH STREAMING TABLE copied;" for i in range(300, 312))
    listings = [unquote(request.path) for request in proxy.seen_during(lambda: lake.sql(batches))]
    starts = [
        int(found[1]) for path in listings if (found := re.search(r"start-after=.*source/_delta_log/(\d+)", path))
    ]
    assert len(starts) > 10
    assert starts.count(0) <= 1
    assert lake.value("SELECT count(*) FROM copied") == 312
