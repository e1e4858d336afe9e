"""The benchmark of upserts, at a scale too small to time."""

import os
import subprocess
import sys

import pytest

from conftest import ROOT


@pytest.mark.full
def test_both_engines_leave_the_right_rows(tmp_path):
    flags = [
        "--cache",
        tmp_path,
        "--spark-python",
        os.environ["HUDI_SPARK_PYTHON"],
        "--scale",
        "0.01",
        "--types",
        "mor",
    ]
    done = subprocess.run(
        [sys.executable, ROOT / "bench/upserts.py", *flags], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert "times as fast" in done.stdout
