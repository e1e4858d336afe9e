"""Completing lochan's command line, in the shells themselves."""

import os
import shutil

import pexpect
import pytest

from conftest import PROGRAM, TIMEOUT_S

SET_UP = {
    "bash": (["--norc"], "source <(lochan completion bash)"),
    "zsh": (["--no-rcs"], "autoload compinit; compinit -u; source <(lochan completion zsh)"),
    "fish": (["--no-config"], "lochan completion fish | source"),
}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["d"], ["doctor", "demo"]),
        (["--lake", "sql", "i"], ["ingest"]),
        (["--read-only", "sql", "--f"], ["--format"]),
        (["ingest", "--format", "t"], ["tsv", "text"]),
        (["ingest", "a.csv", "--d"], ["--delimiter", "--decimal", "--date-format"]),
        (["ingest", "--using", ""], ["iceberg", "delta", "hudi"]),
        (["sql", "--format", "=", "j"], ["jsonl"]),
        (
            ["verify", "--"],
            ["--help", "--deep", "--version", "--lake", "--warehouse", "--catalog", "--as", "--read-only"],
        ),
        (["completion", "z"], ["zsh"]),
        (["sql", "-f", ""], []),
        (["ingest", ""], []),
        ([], []),
    ],
)
def test_candidates(lake, words, expected):
    assert lake.run("__complete", *words).stdout.split() == expected


def test_an_unknown_shell_is_bad_usage(lake):
    assert "bash, zsh and fish" in lake.run("completion", "csh", status=2).stderr


@pytest.mark.parametrize("shell", SET_UP)
def test_tab_completes_commands_flags_values_and_files(lake, shell):
    program = shutil.which(shell, path=os.pathsep.join([os.environ.get("SHELLS_PATH", ""), os.environ["PATH"]]))
    assert program, f"{shell} is missing: make test installs it"
    (lake.folder / "visits.csv").write_text("id\n1\n")
    flags, set_up = SET_UP[shell]
    env = lake.env | {"PATH": f"{PROGRAM.parent}:{lake.env['PATH']}", "TERM": "dumb"}
    with pexpect.spawn(program, flags, cwd=lake.folder, env=env, timeout=TIMEOUT_S, encoding="utf-8") as terminal:
        terminal.sendline(f"{set_up}; echo re''ady")
        terminal.expect("ready")
        terminal.sendline("lochan ing\tvis\t--us\tde\t--in\tt; echo do''ne")
        terminal.expect("done")
    assert lake.value("SELECT format FROM (DESCRIBE DETAIL t)") == "delta"
