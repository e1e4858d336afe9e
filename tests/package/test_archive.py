"""The archive, which is what `cmake --install` makes."""

import shutil

import pytest

from conftest import ROOT

from .conftest import run, run_elsewhere


def test_it_runs_the_demo_through_a_link(unpacked, tmp_path):
    (tmp_path / "lochan").symlink_to(unpacked / "bin/lochan")
    assert "gold" in run_elsewhere(tmp_path / "lochan", "demo", cwd=tmp_path)


@pytest.mark.parametrize("module", sorted(folder.name for folder in (ROOT / "src/modules").iterdir()))
def test_each_module_finds_all_that_it_needs(unpacked, tmp_path, module):
    report = run_elsewhere("ldd", "-r", unpacked / f"lib/lochan/lochan_{module}.so", cwd=tmp_path)
    assert "libstdc++" in report
    assert [line for line in report.split("\n") if "not found" in line or "undefined" in line] == []


def test_it_brings_time_zones_for_a_system_that_has_none(unpacked, tmp_path):
    script = "COPY (SELECT TIMESTAMP '2026-02-01' AS t) TO 'a.orc'; SELECT year(t) AS y FROM orc.`a.orc`"
    without = 'mount -t tmpfs none /usr/share; exec "$0" sql --format jsonl -c "$1"'
    assert run_elsewhere("sh", "-c", without, unpacked / "bin/lochan", script, cwd=tmp_path) == '{"y":2026}\n'


def test_the_cpp_example_builds_with_the_systems_own_tools(unpacked, tmp_path):
    cmake = shutil.which("cmake", path="/usr/local/bin:/usr/bin")
    assert cmake, "this test needs the system's cmake and g++"
    example = unpacked / "share/doc/lochan/examples/cpp"
    run_elsewhere(cmake, "-S", example, "-B", "build", f"-DCMAKE_PREFIX_PATH={unpacked}", cwd=tmp_path)
    run_elsewhere(cmake, "--build", "build", cwd=tmp_path)
    assert run_elsewhere("build/trips", cwd=tmp_path) == "Oban: 12.5 km\n"
    exported = run("nm", "--dynamic", "--defined-only", "--demangle", unpacked / "lib/liblochan.so").strip()
    assert [line for line in exported.split("\n") if "lochan::" not in line or "duckdb" in line] == []


def test_it_has_the_completions(unpacked):
    assert len([file for file in (unpacked / "share").rglob("*lochan*") if "__complete" in text_of(file)]) == 3


def text_of(file):
    return file.read_text() if file.is_file() else ""
