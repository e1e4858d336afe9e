"""Airflow runs the DAG of docs/recipes.md, with no scheduler and no web server."""

import os
import socket

import pytest

from conftest import PROGRAM
from recipes import blocks, first_day, land, revenue, shell

pytestmark = pytest.mark.full

TIMEOUT_S = 600


@pytest.fixture
def run_day(lake):
    """Gives a function that runs the DAG for a day, and tells the exit status of each `lochan` that it started.

    The first after a file `outage` appears is given the catalog that the file names.
    """
    assert "AIRFLOW_ENV" in os.environ, "this test needs Airflow: run make interop-full"
    first_day(lake)
    dag, commands = blocks("Airflow", {"/srv/shop": lake.folder})
    programs, statuses = lake.folder / "bin", lake.folder / "statuses"
    programs.mkdir()
    (programs / "lochan").write_text(f"""#!/bin/sh
        if [ -e outage ]; then export LOCHAN_CATALOG="$(cat outage)"; rm outage; fi
        '{PROGRAM}' "$@"; status=$?; echo $status >> '{statuses}'; exit $status""")
    (programs / "lochan").chmod(0o755)
    lake.env |= {
        "AIRFLOW_HOME": str(lake.folder / "airflow"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "1",
    }
    path = f"PATH='{programs}:{os.environ['AIRFLOW_ENV']}/bin':$PATH\n"
    shell(lake, f"{path}mkdir -p airflow/dags; cd airflow/dags\n{dag}airflow db migrate", timeout_s=TIMEOUT_S)

    def run(day, status=0):
        statuses.write_text("")
        shell(lake, path + commands.splitlines()[0].replace("2026-02-02", day), status, TIMEOUT_S)
        return [int(line) for line in statuses.read_text().split()]

    return run


def test_the_dag_reruns_backfills_retries_and_fails(lake, run_day):
    assert run_day("2026-02-02") == [0]
    assert revenue(lake) == {"2026-02-02": "22.60"}

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        (lake.folder / "outage").write_text(f"postgresql://etl@127.0.0.1:{deaf.getsockname()[1]}/lake")
        land(lake, "2026-01-05")
        assert run_day("2026-01-05") == [75, 0]
    assert revenue(lake) == {"2026-01-05": "17.30", "2026-02-02": "22.60"}

    lake.sql("ALTER TABLE bronze.orders DROP COLUMN price CASCADE")
    assert run_day("2026-02-09", status=1) == [1]
