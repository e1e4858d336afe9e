"""The contract suites and the SQL scripts, on real servers."""

import subprocess

from conftest import PROGRAM
from test_sql_scripts import SCRIPTS, run_script

from .conftest import STORES, move_to

# On the stores other than S3, unless all are asked for.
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


def pytest_generate_tests(metafunc):
    if "script" in metafunc.fixturenames:
        everywhere = metafunc.config.getoption("every_store")
        pairs = [
            (s, script) for s in STORES for script in SCRIPTS if everywhere or s == "s3" or script.stem in FEW_SCRIPTS
        ]
        metafunc.parametrize(("store", "script"), pairs, ids=lambda value: getattr(value, "stem", value))


def test_script(lake, server, store, script, table_format):
    run_script(lake, script, table_format, move_to(lake, server(store)))
