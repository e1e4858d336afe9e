"""The packages, installed as a user would, and run where neither the checkout nor the build environment is to be seen.

`make test-package` names the system's Python in SYSTEM_PYTHON, and the folder of the environments in BUILD_CACHE.
"""

import os
import re
import shutil
import subprocess
import tarfile

import pytest

from conftest import ROOT

# Covers each of the folders before `--` with an empty one, in a mount namespace, and then runs the rest.
HIDE = 'while [ "$1" != -- ]; do mount -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"'
PEERS = ["deltalake", "duckdb", "pandas", "polars", "pyarrow", "pyiceberg[sql-sqlite]", "pytest", "pytest-xdist"]


def run(*command, cwd=None, env=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}\n{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
    return done.stdout


def run_elsewhere(*command, cwd, **variables):
    hidden = [ROOT, os.environ["BUILD_CACHE"]]
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(cwd), "TMPDIR": str(cwd), **variables}
    return run(
        "unshare", "--map-root-user", "--mount", "sh", "-c", HIDE, "sh", *hidden, "--", *command, cwd=cwd, env=env
    )


def new_environment(folder):
    """A virtual environment on the system's Python."""
    run(os.environ["SYSTEM_PYTHON"], "-m", "venv", folder)
    return folder / "bin"


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run("make", "package", f"DIST={folder}", f"PYTHON={os.environ['SYSTEM_PYTHON']}", cwd=ROOT)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def venv(dist, tmp_path_factory):
    """The bin folder of an environment that has the wheel, and the peers at the releases that the other tests use."""
    folder = tmp_path_factory.mktemp("venv")
    programs = new_environment(folder / "with spaces")
    run(programs / "pip", "install", "--no-index", *dist.glob("*.whl"))
    pins = dict(re.findall(r"^(\S+)==(\S+)$", (ROOT / "requirements-dev.txt").read_text(), re.MULTILINE))
    run(programs / "pip", "install", "--no-compile", *(f"{peer}=={pins[peer.split('[')[0]]}" for peer in PEERS))
    yield programs
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    [archive] = dist.glob("*.tar.gz")
    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter="data")
    [top] = folder.iterdir()
    yield top.rename(folder / "moved")
    shutil.rmtree(folder)
