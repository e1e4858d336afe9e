"""Counts the requests of each operation on MinIO, and times planning when each request takes 30 ms more."""

import collections
import os
import statistics
import tempfile
import time
from pathlib import Path

from conftest import Lake

from . import servers
from .conftest import move_to, reroute
from .proxy import Proxy, Request

OPERATIONS = {
    "`CREATE TABLE AS`": "CREATE TABLE {t} USING {kind} AS SELECT i AS id, i::STRING AS s FROM range(1000) r(i)",
    "A query for one row": "SELECT s FROM {t} WHERE id = 77",
    "`INSERT`": "INSERT INTO {t} VALUES (-1, 'a')",
    "`UPDATE` of one row": "UPDATE {t} SET s = 'b' WHERE id = 5",
    "`DROP TABLE ... PURGE`": "DROP TABLE {t} PURGE",
}
MANIFESTS, DELAY_S, ROUNDS = 200, 0.03, 7


def count_requests(lake, proxy):
    lake.sql("CREATE TABLE first (id INT)")
    for label, statement in OPERATIONS.items():
        cells = []
        for kind in ("iceberg", "delta", "hudi"):
            proxy.requests.clear()
            lake.sql(statement.format(t=f"{kind}_t", kind=kind))
            counts = collections.Counter(request.kind for request in proxy.requests)
            cells.append(", ".join(f"{counts[k]} {k}" for k in ("GET", "HEAD", "LIST", "PUT", "DELETE") if counts[k]))
        print(f"| {label} | {' | '.join(cells)} |")


def time_planning(lake, proxy):
    lake.sql("CREATE TABLE many (id INT) TBLPROPERTIES (commit.manifest-merge.enabled = false)")
    lake.sql("".join(f"INSERT INTO many VALUES ({i});" for i in range(MANIFESTS)))
    assert lake.value("SELECT count(*) FROM many.manifests") == MANIFESTS
    proxy.rule = lambda request: time.sleep(DELAY_S) or Request.forward(request)
    theirs = servers.iceberg_catalog(f"sqlite:///{lake.path}/catalog.db", proxy.endpoint)
    queries = {
        "Lochan": lambda: lake.sql("SELECT id FROM many WHERE id = 77")[0],
        "PyIceberg": lambda: theirs.load_table("default.many").scan("id = 77").to_arrow().to_pydict()["id"],
    }
    for name, query in queries.items():
        seconds = []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            assert query() == [77]
            seconds.append(time.perf_counter() - start)
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
        print(f"{name}, one row from {MANIFESTS} manifests: {statistics.median(seconds):.2f} s ({spread})")


def main():
    os.environ |= servers.OFFLINE | {"PYICEBERG_MAX_WORKERS": "32"}
    with tempfile.TemporaryDirectory() as folder, servers.s3(Path(folder)) as store, Proxy(store.endpoint) as proxy:
        lake = Lake(Path(folder))
        move_to(lake, store)
        reroute(lake, store, proxy)
        count_requests(lake, proxy)
        time_planning(lake, proxy)


if __name__ == "__main__":
    main()
