"""Lets pip build Lochan from source (PEP 517). The Makefile does the work, with conda-forge's compiler."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    is_plain = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
    if not is_plain or sys.version_info < (3, 10) or (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit("Lochan needs CPython 3.10 or later, with the GIL, on Linux on x86-64.")
    # pip's isolation is meant for this Python, not for that of the build environment.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as folder:
        release = f"PYTHON_RELEASE={sysconfig.get_python_version()}"
        if subprocess.run(["make", "wheel", release, f"DIST={folder}"], env=variables, check=False).returncode != 0:
            sys.exit("Lochan could not be built: see the messages above.")
        [wheel] = Path(folder).iterdir()
        return Path(shutil.copy(wheel, wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    [version] = re.findall(r"project\(Lochan VERSION (\S+)", Path("CMakeLists.txt").read_text(encoding="utf-8"))
    name = f"lochan-{version}"
    about = f"--add-virtual-file={name}/PKG-INFO:Metadata-Version: 2.2\nName: lochan\nVersion: {version}\n"
    archive = Path(sdist_directory, f"{name}.tar.gz")
    subprocess.run(["git", "archive", f"--prefix={name}/", about, f"--output={archive}", "HEAD"], check=True)
    return archive.name
