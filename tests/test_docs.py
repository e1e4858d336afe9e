"""Runs the examples of the README and of each page in docs/, in order, in a new lake.

The folder holds a copy of examples/. Every ```sql block must succeed. So must each line of a ```sh block that runs
`lochan` or `build/bin/lochan`, alone or in a pipeline; a line may go on after a backslash or inside quotes. Grammar
and statements that are not meant to run belong in ```text blocks.
"""

import re
import shlex
import shutil
import subprocess

import pytest

from conftest import PROGRAM, ROOT, TIMEOUT_S

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])


def is_whole(command):
    try:
        shlex.split(command, comments=True)
    except ValueError:  # An open quote, or a backslash at the end.
        return False
    return True


def lochan_commands(block):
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(lake, page):
    shutil.copytree(ROOT / "examples", lake.folder / "examples")
    (lake.folder / "build/bin").mkdir(parents=True)
    (lake.folder / "build/bin/lochan").symlink_to(PROGRAM)
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        if language == "sql":
            lake.sql(block)
        elif language == "sh":
            for command in lochan_commands(block):
                run_command(lake, command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
