"""ERASE ... CASCADE reaches derived tables, quarantines and raw files, takes no other row, and names the rest."""

import csv
import gzip
import hashlib
from pathlib import Path

import pytest

from table_folders import traces

CUSTOMERS = "CREATE TABLE customers {} AS FROM VALUES (48213, 'zzq@example.org'), (7, 'b@example.org') v(id, email);"
ERASE = "ERASE FROM customers WHERE id = 48213 FORCE CASCADE"


def receipt(lake, statement=ERASE, *flags):
    done = lake.run("sql", "-c", statement, *flags)
    assert not any(value in done.stdout + done.stderr for value in ("zzq", "48213"))
    erased, left = done.stdout.split("out of reach:\n")
    return erased, [line.strip() for line in left.splitlines()[:-1]]


def test_derived_tables_lose_the_rows_in_every_version(lake, using):
    lake.sql(f"""{CUSTOMERS.format(using)}
        CREATE TABLE orders AS FROM VALUES (48213, 7), (7, 48213) v(customer, amount);
        CREATE VIEW contacts AS SELECT email, id::BIGINT AS key FROM customers;
        CREATE TABLE renamed {using} AS SELECT 48213 AS id, key AS customer, email FROM contacts;
        CREATE TABLE staged AS FROM renamed; CREATE TABLE further {using} AS FROM staged; DROP TABLE staged PURGE;
        CREATE TABLE joined {using} AS SELECT o.*, email FROM orders AS o JOIN customers AS c ON o.customer = c.id;
        CREATE TABLE pairs AS SELECT a.id AS one, b.id AS other, b.email FROM customers AS a, customers AS b;
        CREATE TABLE emptied {using} AS FROM customers; INSERT OVERWRITE emptied VALUES (1, 'c@example.org');
        CREATE TABLE merged {using} AS SELECT 7 AS id, '' AS email;
        MERGE INTO merged AS m USING customers AS c ON m.id = c.id WHEN MATCHED AND c.email IS NULL THEN DELETE
          WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
    assert "main would lose 1 row" in lake.fails(ERASE.replace("FORCE", ""))
    assert len(lake.sql("FROM further")) == 2
    assert receipt(lake)[1] == []
    assert traces(lake.path, "zzq") == []
    assert lake.sql(
        "FROM renamed; FROM further; FROM joined; FROM pairs; FROM merged; SELECT count(*) FROM orders"
    ) == [
        *[[48213, 7, "b@example.org"]] * 2,
        [7, 48213, "b@example.org"],
        [7, 7, "b@example.org"],
        [7, "b@example.org"],
        [2],
    ]


def test_the_receipt_names_what_it_cannot_follow(lake):
    lake.sql(f"""{CUSTOMERS.format("").replace("customers", "origin")}
        CREATE TABLE customers AS FROM origin; CREATE TABLE suppliers AS SELECT 48213 AS id;
        CREATE TABLE emails AS SELECT email FROM customers;
        CREATE TABLE shifted AS SELECT id + 48206 AS id FROM customers;
        CREATE TABLE parties AS SELECT id FROM customers UNION ALL FROM suppliers;
        CREATE TABLE requests AS SELECT id FROM customers WHERE id > 7;
        CREATE TABLE gone AS FROM customers; DROP TABLE gone; COPY customers TO 'out.csv';
        CREATE EXPOSURE weekly DEPENDS ON (emails); CREATE SHARE s; ALTER SHARE s ADD TABLE customers""")
    _, left = receipt(lake, "ERASE FROM customers WHERE id IN (FROM requests) FORCE CASCADE")
    no_copy = "none of its columns is known to hold only copies of id"
    assert sorted(left) == [
        "its source, the table default.origin",
        f"the derived table default.emails: {no_copy}",
        f"the derived table default.parties: {no_copy}",
        "the derived table default.requests: the condition reads it",
        f"the derived table default.shifted: {no_copy}",
        f"the dropped table default.gone, whose files are in {lake.path}/default/gone",
        "the exposure weekly",
        f"the file {lake.folder}/out.csv",
        "what recipients have read of default.customers through the share s",
    ]
    assert lake.sql("SELECT count(*) FROM shifted; SELECT count(*) FROM parties") == [[2], [3]]


def test_the_receipt_names_a_table_whose_contract_refers_to_the_rows(lake):
    (lake.folder / "orders.yaml").write_text(
        "{apiVersion: v3.1.0, kind: DataContract, id: orders, version: 1.0.0, status: active,"
        " schema: [{name: orders, properties: [{name: customer, relationships: [{to: customers.id}]}]}]}"
    )
    lake.sql(f"""{CUSTOMERS.format("")} CREATE TABLE orders AS SELECT 48213 AS customer;
                 ALTER TABLE orders SET CONTRACT 'orders.yaml'""")
    assert receipt(lake)[1] == ["the rows of default.orders that refer to these, and now break its contract"]


def test_it_takes_no_row_by_a_column_that_may_mean_something_else(lake):
    (lake.folder / "reused.csv").write_text("id\n48213\n")
    lake.sql("""
        CREATE TABLE earlier AS SELECT 48213 AS id; CREATE VIEW v AS FROM earlier; CREATE TABLE by_view AS FROM v;
        CREATE TABLE customers AS FROM VALUES (48213, NULL), (7, 48213) v(id, referrer);
        ALTER VIEW v AS SELECT id FROM customers;
        CREATE VIEW w AS FROM earlier; CREATE TABLE by_name AS FROM w; DROP TABLE earlier PURGE;
        CREATE TABLE earlier AS SELECT id FROM customers WHERE false;
        CREATE TABLE updated AS FROM customers; UPDATE updated SET id = id + 48206;
        CREATE TABLE swapped AS FROM customers; INSERT OVERWRITE swapped SELECT referrer, id FROM swapped;
        CREATE TABLE anew AS FROM customers; ALTER TABLE anew DROP COLUMN id; ALTER TABLE anew ADD COLUMN id INT;
        UPDATE anew SET id = 48213;
        CREATE TABLE texts AS SELECT id::STRING AS id FROM customers; INSERT INTO texts VALUES ('zzq');
        CREATE TABLE by_file AS FROM 'reused.csv'; COPY customers TO 'reused.csv';
        CREATE TABLE referred AS SELECT a.* FROM customers AS a LEFT JOIN customers AS b ON a.referrer = b.id;
        CREATE TABLE tidied AS FROM customers; INSERT OVERWRITE tidied SELECT DISTINCT * FROM tidied;
        CREATE TABLE by_path AS FROM read_parquet('lake/default/customers/data/*.parquet')""")
    spared = ("by_view", "by_name", "updated", "swapped", "anew", "texts", "by_file")
    counts = "".join(f"SELECT count(*) FROM {table};" for table in spared)
    before = lake.sql(counts)
    left = "\n".join(receipt(lake)[1])
    assert lake.sql(counts) == before
    assert [table for table in spared if f"the derived table default.{table}: " not in left] == []
    assert "default.referred.referrer refers to these" in left
    assert lake.sql("FROM referred; FROM tidied; FROM by_path") == [[7, 48213]] * 3


def test_it_goes_no_further_than_is_asked_allowed_and_safe(lake):
    lake.sql(f"""{CUSTOMERS.format("")} CREATE USER ana; ALTER TABLE customers OWNER TO ana;
                 CREATE TABLE seen AS FROM customers; GRANT ALL ON TABLE seen TO ana;
                 CREATE TABLE unseen AS FROM seen""")
    assert "add CASCADE" in receipt(lake, ERASE.removesuffix("CASCADE"))[1][0]
    assert "NULL" in receipt(lake, "ERASE FROM customers WHERE email IS NULL FORCE CASCADE")[1][0]
    [denied, hidden] = receipt(lake, ERASE, "--as", "ana")[1]
    assert denied.startswith("the derived table default.seen: denied")
    assert hidden == "1 derived table that you may not see"
    assert lake.sql("SELECT count(*) FROM seen; SELECT count(*) FROM unseen") == [[2], [2]]


FILES = {
    "a.csv": 'ID;Email;Score\n48213;zzq@example.org;1\n7;"b;b";48213\n48213;zzq;1;extra\n8;c;1;extra\n',
    "b.jsonl": '{"id": 9, "email": "d", "score": 48213}\n{"id": 48213, "email": "zzq"}\n{"id": 48213, "email": "zzq\n',
    "c.csv": "id,email,score\n10,e,007\n",
}


@pytest.mark.parametrize("user", ["lake_owner", "ana"])
def test_quarantine_and_raw_files(lake, user):
    landing = lake.folder / "landing"
    landing.mkdir()
    for name, text in FILES.items():
        (landing / name).write_text(text)
    (landing / "d.csv.gz").write_bytes(gzip.compress(b"id,email,score\n48213,zzq,2\n11,f,007\n"))
    lake.sql(f"""CREATE USER ana; GRANT CREATE ON SCHEMA default TO ana;
                 GRANT READ FILES ON LOCATION '{landing}' TO ana;
                 COPY (FROM VALUES (48213, 'zzq', 3), (12, 'g', 3) v(id, email, score)) TO 'landing/e.parquet'""")
    lake.sql("CREATE TABLE customers (id INT, email STRING, score INT)", "--as", user)
    lake.run("ingest", landing, "--into", "customers", "--keep-raw", "--quarantine", "--as", user)
    assert "4 raw files kept for default.customers would lose 6 rows" in lake.fails(ERASE.replace("FORCE", ""))

    erased, left = receipt(lake, ERASE, "--as", user)
    assert "removed 6 rows from 4 files" in erased
    assert left == []
    assert traces(lake.path, "zzq") == []
    assert lake.sql("SELECT record FROM customers_quarantine") == [["8;c;1;extra"]]
    kept = {Path(path): sha256 for path, sha256 in lake.sql("SELECT kept_path, sha256 FROM system.raw_files")}
    assert {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in kept} == kept
    assert {path for path in (lake.path / "_raw/default.customers").rglob("*") if path.is_file()} == set(kept)
    rows = [row for path in kept if path.suffix == ".csv" for row in csv.reader(path.read_text().splitlines()[1:])]
    assert sorted(rows) == [["10", "e", "007"], ["11", "f", "007"], ["7", "b;b", "48213"]]
    lake.sql("CREATE TABLE again AS FROM customers LIMIT 0")
    lake.run("ingest", lake.path / "_raw/default.customers", "--into", "again")
    assert lake.sql("FROM again ORDER BY id") == lake.sql("FROM customers ORDER BY id")
    assert "removed 0 rows from 0 files" in receipt(lake)[0]


def test_records_and_raw_files_go_by_the_column_as_it_was_loaded(lake):
    rows = ['"x,y",k:1,k:2', "b,k:2,k:1", '"zzq,z",k:1,k:3,extra', "d,k:4,k:1,extra"]
    (lake.folder / "a.csv").write_text("\n".join(["name,key,other", *rows, *["e,k:5,k:5"] * 9]))
    for table in ("t", "twin"):
        lake.run("ingest", "a.csv", "--into", table, "--quarantine", *["--keep-raw"] * (table == "t"))
    lake.sql("""ALTER TABLE t RENAME COLUMN key TO id; ALTER TABLE t RENAME COLUMN other TO key;
                ALTER TABLE t RENAME TO u""")
    statement = "ERASE FROM u WHERE id = 'k:1' FORCE CASCADE"
    [doubtful, twin, raw] = receipt(lake, statement)[1]
    assert doubtful.startswith("1 unparsed row of default.t_quarantine that may be among them")
    assert twin == "default.twin, which was made from the same files"
    assert raw.endswith("it has rows that cannot be read")
    assert lake.sql("SELECT record FROM t_quarantine") == [[rows[3]]]
    lake.sql("ALTER TABLE t_quarantine RENAME TO u_quarantine")
    assert "removed 2 rows from 1 file" in receipt(lake, statement)[0]
    assert Path(lake.value("SELECT kept_path FROM system.raw_files")).read_text().splitlines()[1] == "k:2,b,k:1"


def test_raw_files_and_records_that_cannot_be_searched_are_named(lake):
    (lake.folder / "bare.csv").write_text("48213,zzq\n1,2,3\n")
    lake.sql("CREATE TABLE customers (id INT, email STRING)")
    options = "FORMAT_OPTIONS ('header' = 'false') COPY_OPTIONS ('keepRaw' = 'true', 'quarantine' = 'true')"
    lake.sql(f"COPY INTO customers FROM 'bare.csv' {options}")
    [records, raw] = receipt(lake, "ERASE FROM customers WHERE id > 0 FORCE CASCADE")[1]
    assert records.startswith("1 unparsed row of default.customers_quarantine")
    assert raw.startswith(f"the raw file {lake.path}/_raw/")


def test_the_tables_of_a_pipeline(lake):
    lake.sql(CUSTOMERS.format(""))
    (lake.folder / "p.sql").write_text("""
        CREATE OR REFRESH STREAMING TABLE small (CONSTRAINT small EXPECT (key < 0) ON VIOLATION DROP ROW)
          AS SELECT id AS key, email, 48213 AS other FROM STREAM customers;
        CREATE OR REFRESH MATERIALIZED VIEW counts AS SELECT id, count(*) AS n FROM customers GROUP BY id;""")
    lake.pipeline("p.sql")
    assert receipt(lake)[1] == ["the keys or totals that the step of default.counts keeps; --full-refresh drops them"]
    assert traces(lake.path, "zzq") == []
    assert lake.sql("SELECT record ->> 'key' FROM small_quarantine; FROM counts") == [["7"], [7, 1]]
    lake.sql("REFRESH MATERIALIZED VIEW counts")
    assert lake.sql("FROM counts") == [[7, 1]]
