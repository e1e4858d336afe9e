"""The interactive shell, on a pseudo-terminal."""

import signal
import stat

import pexpect
import pytest

from conftest import ENDLESS_QUERY, PROGRAM

PROMPT = "lochan:default> "
UP = "\x1b[A"


class Shell:
    def __init__(self, lake, *flags):
        env = lake.env | {"TERM": "xterm", "LC_ALL": "C"}
        self.terminal = pexpect.spawn(
            str(PROGRAM), ["sql", *flags], cwd=lake.folder, env=env, encoding="utf-8", timeout=60, dimensions=(24, 200)
        )
        self.terminal.expect_exact(PROMPT)

    def type(self, keys, until):
        """Returns what was shown before `until`."""
        self.terminal.send(keys)
        self.terminal.expect_exact(until)
        return self.terminal.before

    def enter(self, line, prompt=PROMPT):
        return self.type(line + "\r", prompt)

    def leave(self, keys):
        shown = self.type(keys, pexpect.EOF)
        assert self.terminal.wait() == 0
        return shown


@pytest.fixture
def start(lake):
    """Starts shells, and ends those that a test leaves running."""
    shells = []
    yield lambda *flags: shells.append(Shell(lake, *flags)) or shells[-1]
    for shell in shells:
        shell.terminal.close(force=True)


@pytest.mark.parametrize("keys", ["quit\r", "EXIT;\r", ".quit\r", "\\q\r", "\x04"])
def test_ways_to_leave(start, keys):
    assert "error" not in start().leave(keys)


def test_help_and_timing(start):
    shell = start()
    assert "Ctrl-C" in shell.enter("help")
    assert "Time: " in shell.enter("SELECT 1;")
    shell.enter("timing")
    assert "Time: " not in shell.enter("SELECT 1;")


def test_statement_spans_lines_until_a_semicolon_outside_quotes(start):
    shell = start("--format", "jsonl")
    shell.enter("SELECT 'a;", prompt="...> ")
    shell.enter("quit", prompt="...> ")
    shell.enter("b' AS s -- not yet;", prompt="...> ")
    assert r'{"s":"a;\nquit\nb"}' in shell.enter(";")


def test_unfinished_statement_is_not_run_on_leaving(lake, start):
    shell = start()
    shell.enter("CREATE SCHEMA never", prompt="...> ")
    assert "not run" in shell.leave("\x04")
    assert not lake.path.exists()


def test_error_keeps_the_shell_and_prompt_follows_the_namespace(start):
    shell = start()
    assert "error: " in shell.enter("SELECT * FROM absent;")
    shell.enter("CREATE SCHEMA silver; USE silver;", prompt="lochan:silver> ")


def test_editing_knows_utf8_in_any_locale(start):
    assert '{"s":"Đà 日"}' in start("--format", "jsonl").enter("SELECT 'Đà 日本\x7f' AS s;")


def test_history_is_private_and_outlives_shells_that_overlap(lake, start):
    first, second = start(), start()
    first.enter("SELECT 'é' || 'first' -- of two lines", prompt="...> ")
    first.enter("AS s;")
    second.enter("SELECT 'other' || 'second' AS s;")
    first.leave("quit\r")
    second.leave("quit\r")

    third = start()
    assert "éfirst" in third.type(UP + UP + "\r", "(1 row)")
    assert stat.S_IMODE((lake.folder / ".lochan_history").stat().st_mode) == 0o600


def test_completion(lake, start):
    lake.sql("CREATE SCHEMA bronze; CREATE TABLE bronze.orders AS SELECT 7 AS quantity, 8 AS població, 9 AS poble")
    shell = start("--format", "jsonl")
    shell.type("sel\t", "ect")
    shell.type("* FROM bro\t", "nze.")
    shell.type("\t", "orders")
    shell.type(" o WHERE o.quan\t", "tity")
    shell.type(" < po\t", "bl")
    shell.type("\t", "població  poble")
    shell.type("a\t", "ció")
    assert '{"quantity":7' in shell.enter(";")


@pytest.mark.parametrize("quote", '"`')
def test_a_name_in_quotes_is_completed(lake, start, quote):
    lake.sql("CREATE TABLE t AS SELECT 7 AS `Amount (€)`, 8 AS `Order ID`")
    shell = start("--format", "jsonl")
    shell.type(f"FROM t SELECT {quote}amo\t", f"unt (€){quote}")
    assert '{"Amount (€)":7}' in shell.enter(";")


def test_habits_from_other_shells(lake, start):
    lake.sql("CREATE SCHEMA bronze; CREATE TABLE bronze.orders (n INT)")
    shell = start()
    for words in ("tables", ".tables", r"\dt"):
        assert "bronze.orders" in shell.enter(words)
    assert "no such command" in shell.enter(".mode csv")
    shell.enter("SELECT 'never closed;", prompt="...> ")
    assert "Ctrl-C abandons" in shell.enter("exit", prompt="...> ")


def test_tabs_that_are_pasted_or_quoted_are_kept(start):
    shell = start("--format", "jsonl")
    shell.type("SELECT\t1 AS fro\t, 'sel", "'sel")
    shell.terminal.send("\t")
    assert r'{"fro":1,"s":"sel\t"}' in shell.enter("' AS s;")


def test_ctrl_c_abandons_what_is_typed(lake, start):
    shell = start()
    shell.enter("CREATE SCHEMA", prompt="...> ")
    shell.type("never\x03", PROMPT)
    assert "(1 row)" in shell.enter("SELECT 1;")
    assert not lake.path.exists()


def test_long_statement_shows_progress_and_ctrl_c_commits_nothing(lake, start, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT 1 AS n")
    before = lake.version("default.t")
    shell = start("--format", "jsonl")
    shell.terminal.send(f"INSERT INTO t {ENDLESS_QUERY}; DROP TABLE t;\r")
    shell.terminal.expect(r"\[[ <=>]{30}\].* s")
    assert "cancelled" in shell.type("\x03", PROMPT)
    assert '{"n":1}' in shell.enter("SELECT count(*) AS n FROM t;")
    assert lake.version("default.t") == before


def test_sigterm_ends_the_shell(start):
    shell = start()
    shell.type("SELECT", "SELECT")
    shell.terminal.kill(signal.SIGTERM)
    shell.terminal.expect(pexpect.EOF)
    shell.terminal.wait()
    assert shell.terminal.signalstatus == signal.SIGTERM
