"""`lochan demo`."""

import re

from conftest import ROOT


def run_demo(lake, *flags):
    """Returns what the demo showed, and the lake that it says to look in."""
    lake.env["TMPDIR"] = str(lake.folder)
    done = lake.run("demo", *flags)
    return done, re.search(r"--lake (\S+) sql", done.stdout)[1]


def test_tour_ends_with_a_sound_star_and_the_mistake_undone(lake):
    done, folder = run_demo(lake)
    assert done.stderr == ""
    for statement in ((ROOT / "examples/shop/shop.sql").read_text().split("\n")[1], "10 unchanged", "RESTORE TABLE"):
        assert statement in done.stdout
    dearest = "SELECT max(price) FROM silver.orders"
    assert lake.sql(f"{dearest} VERSION AS OF 2; {dearest}", "--lake", folder) == [[925], [9.25]]
    totals = "SELECT sum(revenue) FROM gold.revenue; SELECT sum(quantity * price) FROM silver.orders"
    gold, silver = lake.sql(totals, "--lake", folder)
    assert gold == silver
    orders = """SELECT count(DISTINCT order_id) FROM bronze.orders WHERE quantity > 0
                  AND order_id NOT IN (SELECT order_id FROM bronze.orders WHERE status = 'cancelled');
                SELECT count(*) FROM gold.fact_sales JOIN gold.dim_date USING (day)
                  JOIN gold.dim_product USING (product_id)"""
    placed, facts = lake.sql(orders, "--lake", folder)
    assert placed == facts


def test_demo_repeats_and_leaves_the_users_lake_alone(lake):
    lake.env |= {"LOCHAN_LAKE": "lake", "LOCHAN_CATALOG": "lake/catalog.db"}
    assert run_demo(lake)[1] != run_demo(lake)[1]
    assert not lake.path.exists()
    lake.run("ingest", ROOT / "examples/orders.csv", "--into", "bronze.orders")
    lake.sql("CREATE SCHEMA silver")


def test_named_folder_is_used_only_while_it_is_free(lake):
    assert run_demo(lake, "--lake", "lake")[1] == str(lake.path)
    before = {file: file.stat().st_mtime_ns for file in lake.path.rglob("*")}
    done, folder = run_demo(lake, "--lake", "lake")
    assert "in use" in done.stderr
    assert folder != str(lake.path)
    assert {file: file.stat().st_mtime_ns for file in lake.path.rglob("*")} == before
