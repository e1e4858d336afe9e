"""The benchmarks, at a scale too small to time."""

import subprocess
import sys

import pytest

from conftest import ROOT

sys.path.append(str(ROOT / "bench"))
from contest import Entry, Figure, Job, Setting, Target, Trial, hold
from report import Outcome, chart, tables

SLOW_JOBS = ["load", "deletes", "planning", "merge", "merge-on-read", "commits", "compact", "z-order"]


@pytest.mark.parametrize("job", ["start", *(pytest.param(job, marks=pytest.mark.full) for job in SLOW_JOBS)])
def test_every_engine_gives_the_same_answer(tmp_path, job):
    flags = ["--cache", tmp_path, "--size", "0.01", "--rounds", "1", "--growth", "0", "--jobs", job]
    command = [sys.executable, ROOT / "bench/compare.py", *flags, "--peers", "delta-rs", "PyIceberg", "DuckDB"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert f"{job} x0.01, Lochan, delta" in done.stdout


@pytest.mark.parametrize(("ours", "theirs"), [([[[1]]], [[[2]]]), ([[[1]]], [[[1]], [[1]]]), ([[]], [[]])])
def test_an_answer_that_differs_or_is_empty_stops_it(tmp_path, ours, theirs):
    entries = [
        Entry("Lochan", "delta", lambda: Trial(1, 1, lambda: ours)),
        Entry("DuckDB", "delta", lambda: Trial(1, 1, lambda: theirs)),
    ]
    with pytest.raises(SystemExit, match="gave"):
        hold(Job("job", "", lambda _: entries, []), Setting(1, 1, ["delta"], ["DuckDB"], tmp_path, tmp_path, None))


@pytest.mark.parametrize(
    ("seconds", "peak", "cell"), [(1, 50, "**3.00x**<br>"), (2, 50, "**1.50x**, missed"), (1, 51, "**3.00x**, missed")]
)
def test_a_target_is_judged_against_the_best_peer(seconds, peak, cell):
    peers = [Figure("slow", "delta", [9], 900), Figure("best", "iceberg", [2, 3, 8], 100)]
    outcome = Outcome(
        Job("job", "A & B", list, [Target(2, memory=0.5)]), [Figure("Lochan", "delta", [seconds], peak), *peers]
    )
    assert cell in tables([outcome])
    assert "A &amp; B" in "".join(chart([outcome]))


@pytest.mark.full
def test_commits_are_all_there():
    command = [sys.executable, ROOT / "bench/commits.py", "--commits", "200", "--rounds", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "commit 200" in done.stdout


def test_clustering_keeps_the_rows():
    command = [sys.executable, ROOT / "bench/clustering.py", "--rows", "10000"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("skips") == 2


def test_mirrors_have_every_commit():
    command = [sys.executable, ROOT / "bench/mirrors.py", "--commits", "5", "--rounds", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "with a mirror in iceberg" in done.stdout


@pytest.mark.full
def test_frames_come_back_as_they_were_written():
    command = [sys.executable, ROOT / "bench/frames.py", "--rows", "1000", "--rounds", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("of the peer") == 9


def test_a_killed_server_has_every_commit_that_it_answered():
    command = [sys.executable, ROOT / "bench/serving.py", "--connections", "4", "--seconds", "0.2"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "lost to kill -9: 0 of" in done.stdout


def test_a_search_finds_every_table(tmp_path):
    command = [sys.executable, ROOT / "bench/search.py", "--cache", tmp_path, "--tables", "30", "--rounds", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "30 found" in done.stdout
