"""Makes programs and libraries independent of the conda environment that they were built in, which runs this.

Each library that they need from there is copied beside them under a private name. So a process that has another
release of it, such as the system's libstdc++ or a Python package's DuckDB, keeps the two apart.
"""

import json
import mmap
import os
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ENVIRONMENT = Path(sys.prefix)
# What environment.yml's sysroot has, and so what any system that runs the result must have.
OLDEST_GLIBC = (2, 28)
# A process must have a single unwinder, and every system's is new enough.
_SYSTEM_LIBRARIES = {"libgcc_s.so.1"}
_PREFIX = "liblochan-"
_CONSOLE_LICENCES = Path(__file__).resolve().parent.parent / "build/console/licenses.txt"


def _run(tool: str, *arguments: str | Path) -> str:
    return subprocess.run(
        [ENVIRONMENT / "bin" / tool, *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def _needed(file: Path) -> list[str]:
    return _run("patchelf", "--print-needed", file).split()


def _closure(files: Iterable[Path]) -> list[str]:
    """The names of the environment's libraries that these need, directly or not."""
    found: list[str] = []
    waiting = list(files)
    for file in waiting:
        for name in _needed(file):
            if name not in found and name not in _SYSTEM_LIBRARIES and (ENVIRONMENT / "lib" / name).exists():
                found.append(name)
                waiting.append(ENVIRONMENT / "lib" / name)
    return found


def _unshare_symbols(file: Path) -> None:
    """The loader gives a process one copy of each STB_GNU_UNIQUE symbol, whatever the libraries' names.

    Two C++ runtimes that share the ids of some locale facets, but not the counter that gives them out, crash.
    """
    dynamic_symbols, unique, weak = 11, 10, 2
    with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as elf:
        table, header_size, count = struct.unpack_from("<Q10xHH", elf, 0x28)
        for header in range(table, table + header_size * count, header_size):
            kind, start, size, symbol_size = struct.unpack_from("<4xI16xQQ16xQ", elf, header)
            if kind != dynamic_symbols:
                continue
            for info in range(start + 4, start + size, symbol_size):
                if elf[info] >> 4 == unique:
                    elf[info] = weak << 4 | elf[info] & 0xF


def _check_glibc(file: Path) -> None:
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", _run("x86_64-conda-linux-gnu-readelf", "--version-info", file))
    if any((int(major), int(minor)) > OLDEST_GLIBC for major, minor in versions):
        sys.exit(f"{file.name} needs a newer glibc than the packages promise")


def _detach(file: Path, folder: Path, names: dict[str, str]) -> None:
    file.chmod(0o755)
    _run("x86_64-conda-linux-gnu-strip", "--strip-unneeded", file)
    _unshare_symbols(file)
    _check_glibc(file)
    if renamed := [word for name in _needed(file) if name in names for word in ("--replace-needed", name, names[name])]:
        _run("patchelf", *renamed, file)
    if file.name.startswith(_PREFIX):
        _run("patchelf", "--set-soname", file.name, file)
    # Removing the old path first wipes its text. Unlike RUNPATH, RPATH goes before LD_LIBRARY_PATH.
    _run("patchelf", "--remove-rpath", file)
    _run("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{os.path.relpath(folder, file.parent)}", file)


def _copy_licences(names: Iterable[str], folder: Path) -> None:
    """Those of the packages that the libraries come from, of those that are headers alone, and the console's."""
    files = {str((ENVIRONMENT / "lib" / name).resolve().relative_to(ENVIRONMENT.resolve())) for name in names}
    others = {"cli11", "cpp-httplib", "jwt-cpp", "libboost-headers", "nanobind", "nlohmann_json", "tzdata", "xxhash"}
    lines = []
    for record in sorted((ENVIRONMENT / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text(encoding="utf-8"))
        if package["name"] in others or files.intersection(package["files"]):
            lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
            texts = Path(package["extracted_package_dir"]) / "info/licenses"
            if texts.exists():  # Not every package has them, and a package cache may have been cleaned.
                shutil.copytree(texts, folder / package["name"], dirs_exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(_CONSOLE_LICENCES, folder / "web-console.txt")
    heading = "Lochan comes with these libraries, as conda-forge builds them. Their sources are at conda-forge.org.\n\n"
    (folder / "README.txt").write_text(heading + "".join(lines), encoding="utf-8")


def bundle(files: list[Path], folder: Path, licences: Path, shared: Collection[str] = ()) -> None:
    """Copies what `files` need into `folder`, and points them there. Those in `shared` keep their names."""
    needed = _closure(files)
    names = {name: _PREFIX + name.removeprefix("lib") for name in needed if name not in shared}
    copies = [folder / names.get(name, name) for name in needed]
    for name, copy in zip(needed, copies, strict=True):
        copy.unlink(missing_ok=True)  # A running program may have it open.
        shutil.copy(ENVIRONMENT / "lib" / name, copy)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda file: _detach(file, folder, names), [*files, *copies]))
    shutil.copytree(ENVIRONMENT / "share/zoneinfo", folder / "zoneinfo", dirs_exist_ok=True)
    _copy_licences(needed, licences)
