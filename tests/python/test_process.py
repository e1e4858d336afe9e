"""Lochan as a guest in a Python process: threads, signals, forks, and the end of the process."""

import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import lochan
from conftest import ENDLESS_QUERY, TIMEOUT_S

from .conftest import SALES, run_python, start_python

# Gives its first rows at once, and no more for hours.
STALLING_QUERY = "SELECT i FROM range(1000000000000) r(i) WHERE i < 2000000 OR hash(i) = 0"


@pytest.mark.parametrize(
    "work",
    [
        f"db.sql({ENDLESS_QUERY!r})",
        f"db.sql('INSERT INTO t ' + {ENDLESS_QUERY!r})",
        "stalling.to_arrow()",
        "stalling.fetchall()",
        "pyarrow.table(stalling)",
        "db.write('t', stalling, mode='append')",
    ],
)
def test_ctrl_c_cancels_and_the_connection_goes_on(tmp_path, work):
    code = f"""
        import lochan, pyarrow, time
        db = lochan.connect()
        db.sql("CREATE TABLE t (i BIGINT)")
        pyarrow.table(db.sql("SELECT 1"))  # It imports pandas, and the signal is not meant for that.
        stalling = db.sql({STALLING_QUERY!r})
        try:
            print("started")
            try:
                {work}
            except OSError:  # Another library reports the stream's end in its own way, first.
                time.sleep(5)
        except KeyboardInterrupt:
            print(db.sql("SELECT count(*) FROM t").fetchone())
    """
    with start_python(code, tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        try:
            assert process.stdout.readline() == "started\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=TIMEOUT_S)[0] == "(0,)\n"
        finally:
            process.kill()
    assert process.returncode == 0


@pytest.mark.parametrize("stop", ["interrupt", "close"])
@pytest.mark.parametrize("query", [ENDLESS_QUERY, STALLING_QUERY])
def test_another_thread_runs_meanwhile_and_can_stop_it(tmp_path, query, stop):
    is_running = threading.Event()
    with lochan.connect(tmp_path, progress=lambda _: is_running.set()) as db, ThreadPoolExecutor() as pool:
        running = pool.submit(lambda: db.sql(query).to_arrow())
        while not running.done():
            assert is_running.wait(TIMEOUT_S)
            getattr(db, stop)()
        assert isinstance(running.exception(), lochan.Error if stop == "close" else lochan.CancelledError)
        if stop == "interrupt":
            assert db.sql("SELECT 1").fetchone() == (1,)


@pytest.mark.parametrize("shared", [True, False])
def test_threads_write_at_once(db, lake, table_format, shared):
    def write(_):
        connection = db if shared else lochan.connect(lake.path)
        return connection.write("a.t", SALES, mode="append", using=table_format).rowcount

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(write, range(8))) == 32
    assert lake.value("SELECT count(*) FROM a.t") == 32


def test_progress_is_told_and_may_stop_the_work(tmp_path):
    seen = []

    def note(fraction):
        seen.append(fraction or 0)
        if len(set(seen)) > 3:
            raise TimeoutError

    numbers = pa.table({"i": pa.arange(0, 20_000_000)})  # noqa: F841
    with lochan.connect(tmp_path, progress=note) as db, pytest.raises(TimeoutError):
        db.sql("SELECT max(sha256(i::STRING)) FROM numbers")
    assert seen == sorted(seen)
    assert 0 < seen[-1] < 1


@pytest.mark.parametrize(("progress", "is_drawn"), [(True, True), (None, False)])
def test_the_bar_is_drawn_and_erased_only_where_someone_looks(tmp_path, capsys, progress, is_drawn):
    with lochan.connect(tmp_path, progress=progress) as db:
        threading.Timer(1.5, db.interrupt).start()
        with pytest.raises(lochan.CancelledError):
            db.sql(ENDLESS_QUERY)
    shown = capsys.readouterr().err
    assert (shown.startswith("\r[") and shown.endswith(" \r")) if is_drawn else shown == ""


def test_the_process_ends_cleanly_while_a_daemon_thread_queries(tmp_path):
    code = f"""
        import contextlib, lochan, threading
        is_running = threading.Event()
        db = lochan.connect(progress=lambda _: is_running.set())
        def work():
            with contextlib.suppress(lochan.Error):
                db.sql({ENDLESS_QUERY!r})
        threading.Thread(target=work, daemon=True).start()
        print(is_running.wait())
    """
    assert run_python(code, tmp_path) == "True"


def test_a_forked_process_needs_a_connection_of_its_own(tmp_path):
    code = """
        import lochan, os, sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        db = lochan.connect()
        db.sql("CREATE TABLE t (id INT)")
        if os.fork() == 0:
            try:
                db.sql("SELECT 1")
            except lochan.InterfaceError:
                del db
                lochan.connect().sql("INSERT INTO t VALUES (1)")
            sys.exit()
        print(os.wait()[1], db.sql("FROM t").fetchall())
    """
    assert run_python(code, tmp_path) == "0 [(1,)]"


def test_rows_need_no_other_package(tmp_path):
    code = """
        import sys
        sys.modules.update(pyarrow=None, pandas=None, numpy=None, polars=None)
        import lochan
        db = lochan.connect()
        db.write("t", db.sql("SELECT ? AS id", [1]))
        print(db.table("t").scan().fetchall())
    """
    assert run_python(code, tmp_path) == "[(1,)]"
