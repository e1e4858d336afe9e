#!/usr/bin/env python3
"""Checks the given files, or the whole project, with clang-format, clang-tidy, ruff and mypy.

A header is checked by clang-tidy as part of the sources that include it. A source that passed is remembered by its
content, its project headers' content and its flags, beside the tools, so that no clone checks it twice.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / "build/tools"
SOURCE_FOLDERS = ("src", "include", "python", "examples", "tests", "scripts", "bench")
TARGET = "x86_64-conda-linux-gnu"
# Those of cmake/BuildTime.cmake. A file is checked on its own includes, without the precompiled header.
BUILD_TIME_FLAGS = re.compile(
    r" (--param=\S+|-O1|-munroll\S+|-mvzeroupper|-Wno-maybe-uninitialized"
    r"|-Winvalid-pch|-include \S+cmake_pch\.hxx)(?= )"
)


def passes(*command: str | Path) -> bool:
    """Runs a check, and shows its output only if it fails."""
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout, flush=True)
    return done.returncode == 0


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+)"', file.read_text(encoding="utf-8"), re.MULTILINE)
    folders = (file.parent, ROOT / "src", ROOT / "include", ROOT / "tests/unit")
    candidates = (folder / name for name in names for folder in folders)
    return [candidate.resolve() for candidate in candidates if candidate.is_file()]


def with_project_headers(source: Path) -> list[Path]:
    found = [source]
    for file in found:
        found.extend(header for header in direct_includes(file) if header not in found)
    return found


class Tidy:
    """clang-tidy, on the flags and the standard library of the real build."""

    def __init__(self) -> None:
        entries = json.loads((ROOT / "build/compile_commands.json").read_text(encoding="utf-8"))
        for entry in entries:
            entry["command"] = BUILD_TIME_FLAGS.sub("", entry["command"])
        (TOOLS / "compile_commands.json").write_text(json.dumps(entries), encoding="utf-8")
        self.compile_commands = {Path(entry["file"]).resolve(): str(entry["command"]) for entry in entries}
        compiler, clang = (TOOLS / "compiler").resolve(), (TOOLS / "clang").resolve()
        flags = [
            f"--gcc-toolchain={compiler}",
            f"--sysroot={compiler}/{TARGET}/sysroot",
            f"--target={TARGET}",
            f"-isystem{compiler}/include",
            "-w",  # Warnings are the compiler's job, and clang's differ from its.
        ]
        options = [
            "--quiet",
            "--experimental-custom-checks",
            "-p=build/tools",
            *(f"--extra-arg={flag}" for flag in flags),
        ]
        self.command = [f"{clang}/bin/clang-tidy", *options]
        self.passed = clang / "passed"
        self.passed.mkdir(exist_ok=True)

    def record_of(self, source: Path) -> Path:
        flags = self.compile_commands[source].replace(str(ROOT), "")
        digest = hashlib.sha256(" ".join([*self.command, flags]).encode())
        for file in [ROOT / ".clang-tidy", *with_project_headers(source)]:
            digest.update(file.read_bytes())
        return self.passed / digest.hexdigest()

    def check(self, source: Path) -> bool:
        if source not in self.compile_commands:
            print(f"{source}: no CMake target builds this file")
            return False
        record = self.record_of(source)
        if not record.exists() and passes(*self.command, source):
            record.touch()
        return record.exists()


def check_cpp(files: list[Path]) -> bool:
    formatted = passes(TOOLS / "clang/bin/clang-format", "--dry-run", "--Werror", *files)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        tidy = list(pool.map(Tidy().check, [file for file in files if file.suffix == ".cc"]))
    return formatted and all(tidy)


def check_python(files: list[Path]) -> bool:
    programs = TOOLS / "python/bin"
    results = [passes(programs / "ruff", "check", *files), passes(programs / "ruff", "format", "--diff", *files)]
    if typed := [file for file in files if not file.is_relative_to(ROOT / "tests")]:
        results.append(passes(programs / "mypy", *typed))
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    files = [file.resolve() for file in parser.parse_args().files]
    files = files or sorted(file for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*"))
    if subprocess.run(["make", "--silent", "tools"], cwd=ROOT, check=False).returncode != 0:
        return 1

    python = [file for file in files if file.suffix in (".py", ".pyi")]
    cpp = [file for file in files if file.suffix in (".h", ".cc")]
    clean = all([not python or check_python(python), not cpp or check_cpp(cpp)])
    print(f"lint: {len(cpp)} C++ and {len(python)} Python files: {'clean' if clean else 'FAILED'}")
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
