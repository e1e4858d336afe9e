"""The Makefile's set-up, with a stand-in for the package manager."""

import shutil
import subprocess

import pytest

from conftest import ROOT

BASIC_TOOLS = ("make", "cat", "cksum", "cut", "nproc", "dirname", "mkdir", "flock", "rm", "sed", "xargs", "touch")
# Notes its arguments, makes half an environment, and then fails if it was told to.
STAND_IN = """#!/bin/sh
echo "$@" >> "$HOME/calls"
mkdir "$4" && touch "$4/part" && test -z "$FAIL"
"""


@pytest.fixture
def home(tmp_path):
    """A home folder whose bin/ has the system's basic tools, and no package manager."""
    (tmp_path / "bin").mkdir()
    for tool in BASIC_TOOLS:
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    return tmp_path


def run(home, *command, **variables):
    env = {"HOME": str(home), "PATH": str(home / "bin"), **variables}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("target", ["build", "demo", "test", "interop", "lint", "bench"])
def test_missing_package_manager_is_explained(home, target):
    done = run(home, "make", target)
    assert done.returncode != 0
    assert "Install micromamba, mamba or conda" in done.stderr


@pytest.mark.parametrize("manager", ["micromamba", "mamba", "conda"])
def test_interrupted_setup_starts_again_and_a_finished_one_does_not(home, manager):
    (home / "bin" / manager).write_text(STAND_IN)
    (home / "bin" / manager).chmod(0o755)
    command = ["scripts/setup.sh", "clang", home / "cache/clang"]
    assert run(home, *command, FAIL="yes").returncode != 0
    assert run(home, *command).returncode == 0
    assert run(home, *command).returncode == 0

    failed, finished = (home / "calls").read_text().splitlines()
    assert failed == finished
    assert "--override-channels --channel conda-forge clang-tools=" in finished
