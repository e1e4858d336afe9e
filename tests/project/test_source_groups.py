"""Sources are compiled as one unit only where that cannot change what they mean."""

import subprocess
import sys

import pytest

from conftest import ROOT

SCRIPT = ROOT / "scripts/group_sources.py"


def are_grouped(folder, private, later):
    (folder / "a.cc").write_text(f"namespace x {{\nnamespace {{\n{private}\n}}  // namespace\n}}  // namespace x\n")
    (folder / "b.cc").write_text(later + "\n")
    return subprocess.check_output([sys.executable, SCRIPT, "a.cc", "b.cc"], cwd=folder) != b""


@pytest.mark.parametrize(
    ("private", "later"),
    [
        ("Error Damaged(const std::string& why) {\n}", "Error Damaged(std::string_view why);"),
        ("std::function<void(int)> Visitor() { return {}; }", "void F() { Visitor(); }"),
        ("[[noreturn]] void Refuse() {\n}", "void F() { Refuse(); }"),
        ("std::unique_ptr<Data>\nBind(\n    int x) {\n}", "auto f = &Bind;"),
        ("template <typename T>\nT Load(const char* bytes) {\n}", "int i = Load<int>(p);"),
        ("constexpr int kMax = 3;", "int i = kMax;"),
        ("constexpr int kSizes[] = {3};", "int i = kSizes[0];"),
        ("std::mutex lock;", "int lock;"),
        ("class Reader final : public Base {\n};", "Reader r;"),
        ("enum class Mode : char { kOn };", "Mode m;"),
        ("using duckdb::Value;", "Value v;"),
        ("using duckdb::Value;", "using other::Value;"),
        ("using Json = nlohmann::json;", "using Json = nlohmann::ordered_json;"),
        ("namespace fs = std::filesystem;", "fs::File f;"),
        ("using enum Kind;", "int i;"),
        ("using namespace parquet;", "int i;"),
        ("#define INLINE_ALL", "int i;"),
        ("enum { kOn };", "int i;"),
    ],
)
def test_a_source_never_sees_a_private_name_that_it_uses(tmp_path, private, later):
    assert not are_grouped(tmp_path, private, later)


@pytest.mark.parametrize(
    ("private", "later"),
    [
        ("int Count() {\n  int rows;\n}", "int rows = a.Count() + b->Count() + C::Count();"),
        ("using duckdb::Value;", "using duckdb::Value;\nValue v;"),
        ("constexpr int kMax = 3;", "// Unlike kMax.\nint i;"),
    ],
)
def test_sources_that_do_not_meet_are_grouped(tmp_path, private, later):
    assert are_grouped(tmp_path, private, later)
