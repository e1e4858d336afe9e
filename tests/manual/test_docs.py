"""Runs the examples of the README and of each page in docs/, in order, in a new lake.

The folder holds a copy of examples/. Every ```sql block must succeed. So must each line of a ```sh block that runs
`lochan` or `build/bin/lochan`, alone or in a pipeline; a line may go on after a backslash or inside quotes. A block
that starts with `cat >` runs whole. A page's ```python blocks share one interpreter, and a comment after a `print`
is what that prints. Grammar and statements that are not meant to run belong in ```text blocks.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from conftest import PROGRAM, ROOT, TIMEOUT_S

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("examples/*/README.md"), *ROOT.glob("docs/**/*.md")])
# Runs the code on each line of its input, and answers with a line of what that printed. sqlite3 is as in conftest.py.
INTERPRETER = """
import contextlib, io, json, sqlite3, sys, warnings
warnings.simplefilter("error", DeprecationWarning)
scope = {"__name__": "__main__"}
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(json.loads(line), scope)
    print(json.dumps(printed.getvalue()), flush=True)
"""


def is_whole(command):
    try:
        shlex.split(command, comments=True)
    except ValueError:  # An open quote, or a backslash at the end.
        return False
    return True


def lochan_commands(block):
    if block.startswith("cat >"):
        yield f"set -e\n{block}"
        return
    command = ""
    for line in block.split("\n"):
        command += line
        if not is_whole(command):
            command += "\n"
            continue
        if re.search(r"(^|\| *)(\w+=\S+ )*(build/bin/)?lochan ", command):
            yield command
        command = ""


def run_command(lake, command):
    env = lake.env | {"PATH": f"{lake.folder}/build/bin:{lake.env['PATH']}", "TMPDIR": str(lake.folder)}
    shell = ["bash", "-o", "pipefail", "-c", command]
    done = subprocess.run(
        shell, cwd=lake.folder, env=env, input="", capture_output=True, text=True, timeout=TIMEOUT_S, check=False
    )
    assert done.returncode == 0, f"{command}\n{done.stderr}"


def run_python(interpreter, block):
    print(json.dumps(block), file=interpreter.stdin, flush=True)
    answer = interpreter.stdout.readline()
    assert answer, f"this failed:\n{block}"
    for shown in re.findall(r"^ *print\(.*\)  # (.*)$", block, re.MULTILINE):
        assert shown in json.loads(answer).split("\n")


@pytest.fixture
def interpreter(lake):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", INTERPRETER], cwd=lake.folder, env=lake.env, **pipes) as process:
        yield process


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(lake, interpreter, page):
    shutil.copytree(ROOT / "examples", lake.folder / "examples")
    (lake.folder / "build/bin").mkdir(parents=True)
    (lake.folder / "build/bin/lochan").symlink_to(PROGRAM)
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        if language == "sql":
            lake.sql(block)
        elif language == "python":
            run_python(interpreter, block)
        elif language == "sh":
            for command in lochan_commands(block):
                run_command(lake, command)


def test_the_cpp_page_shows_the_example_that_is_built():
    [shown] = re.findall(r"^```cpp\n(.*?)^```", (ROOT / "docs/cpp.md").read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert shown in (ROOT / "examples/cpp/trips.cc").read_text("utf-8")


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"](docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
