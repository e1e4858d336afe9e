"""The contract suites and the SQL scripts, on real servers."""

import itertools
import subprocess

import pytest

from conftest import FORMATS, PROGRAM
from queries.test_sql_scripts import SCRIPTS, read_records, run_script

from .conftest import STORES, move_to

FEW_SCRIPTS = ("first_steps", "tables")


def run_suite(name, wanted, env):
    done = subprocess.run(
        [PROGRAM.with_name(name), f"--gtest_filter={wanted}"], env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[       OK ]" in done.stdout


def test_the_store_contract(lake, anywhere):
    run_suite("storage_tests", "*StoreContract*", lake.env | {"LOCHAN_TEST_STORE": anywhere})


def test_the_catalog_contract_on_postgresql(lake, server):
    run_suite("catalog_tests", "-Sqlite*", lake.env | {"LOCHAN_TEST_CATALOG": server("postgres")})


def every_run():
    """Each script on each store in each format. Quick are the few scripts, and every third on S3 in one format."""
    for number, script in enumerate(SCRIPTS):
        formats = (list(read_records(script))[-1].only or "").split() or FORMATS
        sample = ("s3", formats[number // 3 % len(formats)]) if number % 3 == 0 else None
        for store, table_format in itertools.product(STORES, FORMATS):
            is_quick = script.stem in FEW_SCRIPTS or (store, table_format) == sample
            marks = [] if is_quick else [pytest.mark.full]
            yield pytest.param(store, script, table_format, marks=marks, id=f"{store}-{script.stem}-{table_format}")


@pytest.mark.parametrize(("store", "script", "table_format"), list(every_run()))
def test_script(lake, server, store, script, table_format):
    run_script(lake, script, table_format, move_to(lake, server(store)))
