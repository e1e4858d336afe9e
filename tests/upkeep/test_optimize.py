"""OPTIMIZE: the sizes of its files, what filters then skip, and other writers beside it."""

import json
import subprocess

import pytest

from delta_logs import actions, log_file, versions
from table_folders import KINDS, TARGET_SIZE, data_files

UNIFORM = ", ".join(f"(hash(i::STRING || '{name}') % 1000000)::INT AS {name}" for name in "abcd")


def outcome(lake, statement):
    return json.loads(lake.run("sql", "--format", "jsonl", "-c", statement).stderr)


def paths(lake):
    return {path for [path] in lake.sql("SELECT file_path FROM t.files")}


def aim_for(lake, table_format, files):
    """Sets the target size so that the table's bytes make this many files, and returns it."""
    size = lake.value("SELECT sum(file_size_in_bytes) FROM t.files") // files
    key = TARGET_SIZE[table_format]
    lake.sql(f"ALTER TABLE t SET TBLPROPERTIES ('{key}' = '{size}')")
    return size


def skipped(lake, column):
    """By the stored bounds: the share of files that a filter for the value of some row skips."""
    bounds = f"readable_metrics.{column}"
    return float(
        lake.value(f"""SELECT 1 - avg(coalesce(v BETWEEN {bounds}.lower_bound AND {bounds}.upper_bound, false)::INT)
                       FROM (SELECT {column} AS v FROM t WHERE hash({column}) % 100 = 0 AND v IS NOT NULL), t.files""")
    )


def test_small_files_reach_the_target_and_good_ones_stay(lake, table_format, using):
    inserts = "".join(f"INSERT INTO t SELECT {UNIFORM} FROM range({n}000, {n + 5}000) r(i);" for n in range(0, 300, 5))
    lake.sql(f"CREATE TABLE t {using} AS SELECT {UNIFORM} FROM range(-100000, 0) r(i)")
    good = paths(lake)
    lake.sql(inserts)
    content = "SELECT count(*), sum(hash(a, b, c, d)) FROM t"
    rows, size = lake.sql(content), aim_for(lake, table_format, 6)
    before = lake.value("SELECT sum(file_size_in_bytes) FROM t.files")

    result = outcome(lake, "OPTIMIZE t")
    sizes = sorted(size for [size] in lake.sql("SELECT file_size_in_bytes FROM t.files"))
    assert (result["files_before"], result["bytes_before"], result["files_removed"]) == (61, before, 60)
    assert (result["files_after"], result["bytes_after"]) == (len(sizes), sum(sizes))
    assert all(0.75 * size <= found <= 1.8 * size for found in sizes[1:]), sizes
    assert good < paths(lake)
    assert lake.sql(content) == rows
    assert outcome(lake, "OPTIMIZE t")["files_removed"] == 0

    options = f"map('target-file-size-bytes', '{size // 3}')"
    assert outcome(lake, f"CALL system.rewrite_data_files('t', options => {options})")["added_data_files_count"] > 9


@pytest.mark.parametrize(
    "statement", ["OPTIMIZE t ZORDER BY (a, b, c, d)", "ALTER TABLE t CLUSTER BY (a, b, c, d); OPTIMIZE t"]
)
def test_a_filter_on_any_of_four_columns_skips_most_of_a_hundred_files(lake, table_format, using, statement):
    lake.sql(f"CREATE TABLE t {using} AS SELECT {UNIFORM} FROM range(200000) r(i)")
    aim_for(lake, table_format, 100)
    lake.sql(statement)
    assert len(paths(lake)) == 100
    shares = [skipped(lake, column) for column in "abcd"]
    assert min(shares) >= 0.60, shares
    assert sum(shares) / 4 >= 0.65, shares


def test_skew_common_prefixes_and_nulls_cluster_well(lake, table_format, using):
    lake.sql(f"""CREATE TABLE t {using} AS
                 SELECT exp(a / 2000) AS a, 'https://shop.example.org/customers/accounts/' || b AS b,
                        CASE WHEN c % 3 > 0 THEN DATE '2000-01-01' + c % 9000 END AS c
                 FROM (SELECT {UNIFORM} FROM range(100000) r(i))""")
    aim_for(lake, table_format, 64)
    lake.sql("OPTIMIZE t ZORDER BY (a, b, c)")
    assert min(skipped(lake, column) for column in "abc") >= 0.70


@pytest.mark.parametrize("usual", ["NULL", "0", "500000"])
def test_a_sparse_column_clusters_well(lake, table_format, using, usual):
    lake.sql(f"""CREATE TABLE t {using} AS SELECT a, b, c, CASE WHEN a % 20 = 0 THEN d ELSE {usual} END AS d
                 FROM (SELECT {UNIFORM} FROM range(50000) r(i))""")
    aim_for(lake, table_format, 16)
    lake.sql("OPTIMIZE t ZORDER BY (a, b, c, d)")
    assert lake.value("SELECT count(*) FROM t.files WHERE readable_metrics.d.upper_bound > 500000") <= 2


@pytest.mark.parametrize("kind", ["iceberg-positions", "delta-vectors"])
def test_folding_deletes_keeps_a_clustering(lake, kind):
    lake.sql(f"CREATE TABLE t {KINDS[kind].format('')} AS SELECT {UNIFORM} FROM range(50000) r(i)")
    aim_for(lake, kind.split("-")[0], 25)
    lake.sql("OPTIMIZE t ZORDER BY (a, b); DELETE FROM t WHERE c % 50 = 0")
    assert outcome(lake, "OPTIMIZE t")["delete_files_removed"] > 0
    assert min(skipped(lake, column) for column in "ab") > 0.75
    assert outcome(lake, "OPTIMIZE t ZORDER BY (a, b)")["files_removed"] == 0


def test_a_column_of_few_values_makes_files_near_the_target(lake, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT i % 2 AS flag, {UNIFORM} FROM range(1500000) r(i)")
    size = lake.value("SELECT sum(file_size_in_bytes) FROM t.files") // 8
    statement = f"SET spark.databricks.delta.optimize.maxFileSize = {size}; OPTIMIZE t ZORDER BY (flag)"
    lake.sql(statement)
    clustered = paths(lake)
    assert lake.value("SELECT max(file_size_in_bytes) FROM t.files") < 1.8 * size
    lake.sql(statement)
    assert paths(lake) == clustered


def test_clustering_under_a_new_partitioning_makes_no_tiny_files(lake):
    lake.sql(f"CREATE TABLE t AS SELECT i % 20 AS p, {UNIFORM} FROM range(50000) r(i)")
    aim_for(lake, "iceberg", 10)
    lake.sql("ALTER TABLE t ADD PARTITION FIELD p; OPTIMIZE t ZORDER BY (a, b)")
    assert len(paths(lake)) == 20


def test_cluster_by_rewrites_only_what_is_not_clustered(lake, table_format, using):
    lake.sql(f"CREATE TABLE t {using} CLUSTER BY (a, b) AS SELECT {UNIFORM} FROM range(50000) r(i)")
    aim_for(lake, table_format, 9)
    lake.sql("OPTIMIZE t")
    clustered = paths(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1, 1); INSERT INTO t VALUES (2, 2, 2, 2)")
    assert outcome(lake, "OPTIMIZE t")["files_removed"] == 2
    assert clustered < paths(lake)
    lake.sql("ALTER TABLE t CLUSTER BY (c); OPTIMIZE t")
    assert not clustered & paths(lake)
    assert skipped(lake, "c") > 0.8


def test_what_another_engine_clustered_stays(lake):
    lake.sql("CREATE TABLE t USING DELTA CLUSTER BY (a) AS SELECT 1 AS a; OPTIMIZE t")
    place = lake.path / "default/t"
    assert [add["clusteringProvider"] for add in actions(place, 1, "add")] == ["lochan"]
    log_file(place, 1).write_text(log_file(place, 1).read_text().replace('"lochan"', '"liquid"'))
    theirs = paths(lake)
    lake.sql("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); OPTIMIZE t")
    assert theirs < paths(lake)
    assert len(paths(lake)) == 2


@pytest.mark.parametrize("kind", ["iceberg-vectors", "delta-vectors"])
def test_rows_keep_their_lineage(lake, kind):
    lake.sql(f"""CREATE TABLE t (id INT, n INT) {KINDS[kind].format("")}; INSERT INTO t SELECT i, 0 FROM range(9) r(i);
                 UPDATE t SET n = 1 WHERE id = 2; DELETE FROM t WHERE id = 3""")
    lineage = "SELECT id, _row_id, _last_updated_sequence_number FROM t WHERE id <> 5 ORDER BY id"
    before = lake.sql(lineage)
    assert outcome(lake, "OPTIMIZE t")["delete_files_removed"] == 1
    for statement in ("", "OPTIMIZE t ZORDER BY (n, id);", "ERASE FROM t WHERE id = 5 FORCE;"):
        assert lake.sql(statement + lineage) == before


def test_a_file_with_other_rows_than_its_metadata_says_stops_it(lake, using):
    lake.sql(f"CREATE TABLE t (id INT) {using}; INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (3)")
    smaller, larger = sorted(data_files(lake.path), key=lambda path: path.stat().st_size)
    larger.write_bytes(smaller.read_bytes())
    assert lake.fails("OPTIMIZE t")
    assert data_files(lake.path) == {smaller, larger}


def test_rewrite_manifests_shortens_what_a_scan_reads(lake):
    inserts = "INSERT INTO t VALUES (1);" * 5
    lake.sql(f"CREATE TABLE t (id INT); {inserts}")
    counts = outcome(lake, "CALL system.rewrite_manifests('t')")
    assert counts == {"rewritten_manifests_count": 5, "added_manifests_count": 1}
    assert lake.sql("SELECT count(*) FROM t.manifests; SELECT count(*) FROM t") == [[1], [5]]
    assert outcome(lake, "CALL system.rewrite_manifests('t')")["added_manifests_count"] == 0
    lake.sql(f"DROP TABLE t PURGE; CREATE TABLE t (id INT) USING DELTA; {inserts} CALL system.rewrite_manifests('t')")
    assert versions(lake.path / "default/t", "checkpoint.parquet") == [6]


@pytest.mark.parametrize("kind", KINDS)
def test_racing_writers_lose_no_row_and_get_none_back(lake, kind):
    lake.sql(f"""CREATE TABLE t (id INT, p INT) {KINDS[kind].format("PARTITIONED BY (p)")};
                 INSERT INTO t SELECT i, i % 3 FROM range(30) r(i)""")
    scripts = [
        "".join(f"INSERT INTO t VALUES ({i}, {i % 3});" for i in range(100, 130)),
        "".join(f"DELETE FROM t WHERE id = {i};" for i in range(15)),
    ]
    writers = [lake.start("sql", "-c", script, stdout=subprocess.DEVNULL) for script in scripts]
    rounds = 0
    while rounds < 3 or any(writer.poll() is None for writer in writers):
        lake.sql("OPTIMIZE t ZORDER BY (id)" if rounds % 2 else "OPTIMIZE t; VACUUM t RETAIN 0 HOURS FORCE")
        rounds += 1
    assert [writer.returncode for writer in writers] == [0, 0]
    assert lake.value("SELECT list(id ORDER BY id) FROM t") == [*range(15, 30), *range(100, 130)]
    lake.run("verify", "t", "--deep")


@pytest.mark.parametrize("columns", ["i, day", "s, f"])
def test_clustering_keeps_every_value_through_the_temporary_folder(lake, using, columns):
    lake.sql(f"""CREATE TABLE t {using} AS
                 SELECT nullif(h::BIGINT - 500000, 3) AS i, DATE '1960-01-01' + (n % 9000)::INT AS day,
                        CASE WHEN n % 7 > 0 THEN repeat('é', (h % 20 + if(n % 999 = 0, 117, 0))::INT) END AS s,
                        ['0', '-0.0', 'NaN', '1e300', NULL, h::STRING][n % 6 + 1]::DOUBLE AS f,
                        nullif(n % 3, 2) = 0 AS b,
                        (n % 200 - 100)::DECIMAL(4,1) AS small, -h::DECIMAL(30,3) AS wide, -1 - n AS negative,
                        if(n = 5, repeat('x', 400000), 'padding ' || md5(n::STRING))::BLOB AS bytes
                 FROM (SELECT n, (hash(n) % 1000000)::BIGINT AS h FROM range(400000) r(n))""")
    content = "SELECT count(*), sum(hash(x::STRING)) FROM t x"
    rows = lake.sql(content)
    lake.sql(f"SET memory_limit = '64MB'; SET threads = 1; OPTIMIZE t ZORDER BY ({columns})")
    assert lake.sql(content) == rows


def test_row_groups_of_a_clustered_file_are_boxes_too(lake):
    lake.sql(f"CREATE TABLE t USING DELTA AS SELECT {UNIFORM} FROM range(2000000) r(i); OPTIMIZE t ZORDER BY (a, b)")
    [path] = paths(lake)
    for column in "ab":
        widths = f"SELECT avg(stats_max_value::INT - stats_min_value::INT) FROM parquet_metadata('{path}')"
        assert lake.value(f"{widths} WHERE path_in_schema = '{column}'") < 500000
