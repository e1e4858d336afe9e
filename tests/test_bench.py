"""The benchmark, at a scale too small to time."""

import subprocess
import sys

from conftest import ROOT, without_hudi


@without_hudi("the benchmark of queries has no such table")
def test_tpch_answers_equal_duckdbs(tmp_path, table_format):
    flags = ["--cache", tmp_path, "--scales", "0.01", "--formats", table_format, "--rounds", "1"]
    done = subprocess.run([sys.executable, ROOT / "bench/tpch.py", *flags], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "query 22" in done.stdout


def test_commits_are_all_there():
    command = [sys.executable, ROOT / "bench/commits.py", "--commits", "200", "--rounds", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "commit 200" in done.stdout


def test_upkeep_keeps_the_rows(tmp_path):
    command = [sys.executable, ROOT / "bench/upkeep.py", "--cache", tmp_path, "--scale", "0.01"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("delta-rs") == 3


def test_mirrors_have_every_commit():
    command = [sys.executable, ROOT / "bench/mirrors.py", "--commits", "5", "--rounds", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "with a mirror in iceberg" in done.stdout


def test_frames_come_back_as_they_were_written():
    command = [sys.executable, ROOT / "bench/frames.py", "--rows", "1000", "--rounds", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("of the peer") == 9
