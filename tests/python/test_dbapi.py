"""DB-API 2.0: connections, cursors, transactions and errors."""

import pickle
import re
import warnings

import pandas as pd
import pytest

import lochan


def test_module_has_what_the_standard_asks_for():
    assert (lochan.apilevel, lochan.threadsafety, lochan.paramstyle) == ("2.0", 2, "qmark")
    for name in ("DataError", "OperationalError", "IntegrityError", "InternalError", "ProgrammingError"):
        assert issubclass(getattr(lochan, name), lochan.DatabaseError)
    assert issubclass(lochan.InterfaceError, lochan.Error)
    assert lochan.DateFromTicks(86400 * 365).year in (1970, 1971)


def test_every_public_thing_has_a_docstring():
    things = [getattr(lochan, name) for name in lochan.__all__]
    members = [m for t in things if isinstance(t, type) for name, m in vars(t).items() if not name.startswith("_")]
    assert [thing for thing in things + members if callable(thing) and not thing.__doc__] == []


def test_version_is_the_programs(lake):
    assert lake.run("--version").stdout == f"lochan {lochan.__version__}\n"


def test_cursor_fetches_in_steps(db):
    cursor = db.cursor()
    assert cursor.description is None
    cursor.execute("SELECT i, 'n' || i AS name, DATE '2026-01-01' AS day, [i] AS list FROM range(5000) r(i)")
    assert [column[0] for column in cursor.description] == ["i", "name", "day", "list"]
    assert [column[1] for column in cursor.description[:3]] == [lochan.NUMBER, lochan.STRING, lochan.DATETIME]
    assert cursor.description[3][1] != lochan.NUMBER
    assert cursor.fetchone()[:2] == (0, "n0")
    assert [row[0] for row in cursor.fetchmany()] == [1]
    assert [row[0] for row in cursor.fetchmany(3000)] == list(range(2, 3002))
    assert next(cursor)[0] == 3002
    assert [row[0] for row in cursor.fetchall()] == list(range(3003, 5000))
    assert (cursor.fetchone(), cursor.fetchmany(2), cursor.fetchall()) == (None, [], [])


def test_each_statement_commits_and_counts_its_rows(db, lake, using):
    cursor = db.cursor()
    cursor.execute(f"CREATE TABLE t (id INT) {using}")
    assert cursor.execute("INSERT INTO t VALUES (?), (?), (?)", [1, 2, 3]).rowcount == 3
    assert cursor.description is None
    with pytest.raises(lochan.ProgrammingError, match="no rows"):
        cursor.fetchall()
    assert lake.value("SELECT count(*) FROM t") == 3
    assert cursor.execute("UPDATE t SET id = id + 10 WHERE id > :least", {"least": 1}).rowcount == 2
    assert cursor.execute("DELETE FROM t WHERE id = 99").rowcount == 0
    assert cursor.execute("SELECT * FROM t").rowcount == -1
    db.rollback()
    assert lake.value("SELECT sum(id) FROM t") == 26


def test_begin_holds_writes_until_commit(db, lake, using):
    db.sql(f"CREATE TABLE t (id INT) {using}; BEGIN; INSERT INTO t VALUES (1)")
    assert db.in_transaction
    assert db.sql("SELECT count(*) FROM t").fetchone() == (1,)
    assert lake.value("SELECT count(*) FROM t") == 0
    db.rollback()
    db.sql("BEGIN; INSERT INTO t VALUES (2)")
    db.commit()
    assert not db.in_transaction
    assert lake.sql("SELECT * FROM t") == [[2]]


@pytest.mark.parametrize("count", [1, 3_000_000])
def test_what_a_transaction_began_to_read_guards_its_commit(db, lake, count):
    db.sql("CREATE TABLE seen AS SELECT * FROM range(?) r(id); BEGIN", [count])
    assert db.sql("SELECT * FROM seen").fetchone() is not None
    db.sql("INSERT INTO seen VALUES (1)")
    lake.sql("DELETE FROM seen")
    with pytest.raises(lochan.ConflictError):
        db.commit()


def test_with_commits_unless_the_block_raises(db, lake):
    db.sql("CREATE TABLE t (id INT)")
    with lochan.connect(lake.path) as kept:
        kept.sql("BEGIN; INSERT INTO t VALUES (1)")
    with pytest.raises(ZeroDivisionError), lochan.connect(lake.path) as lost:
        lost.sql("BEGIN; INSERT INTO t VALUES (2)").rowcount / 0
    assert lake.sql("SELECT * FROM t") == [[1]]
    with pytest.raises(lochan.InterfaceError, match="closed"):
        kept.sql("SELECT 1")


@pytest.mark.parametrize(
    ("statement", "row"),
    [
        ("INSERT INTO t VALUES (?, ?)", lambda i: (i, f"n{i}")),
        ("insert into t (name, id) values (:name, :id);", lambda i: {"id": i, "name": f"n{i}"}),
    ],
)
def test_executemany_makes_one_commit_of_few_files(db, using, statement, row):
    db.sql(f"CREATE TABLE t (id INT, name STRING) {using}")
    before = len(db.table("t").history())
    assert db.executemany(statement, map(row, range(10_001))).rowcount == 10_001
    assert db.sql("SELECT count(DISTINCT id) FROM t WHERE name = 'n' || id").fetchone() == (10_001,)
    assert len(db.table("t").history()) == before + 1
    assert db.sql("SELECT count(*) FROM t.files").fetchone()[0] <= 2


def test_executemany_lands_all_or_nothing(db):
    db.sql("CREATE TABLE t (id INT NOT NULL, n INT); INSERT INTO t VALUES (1, 0), (2, 0)")
    assert db.executemany("UPDATE t SET n = n + ? WHERE id = ?", [(5, 1), (7, 2), (1, 1)]).rowcount == 3
    with pytest.raises(lochan.IntegrityError):
        db.executemany("UPDATE t SET id = ? WHERE id = ?", [(3, 1), (None, 2)])
    with pytest.raises(lochan.ProgrammingError, match="does not match"):
        db.executemany("INSERT INTO t VALUES (?, ?)", [(3,), (4, 5, 6)])
    assert db.executemany("INSERT INTO t VALUES (?, ?)", []).rowcount == 0
    assert db.sql("FROM t ORDER BY id").fetchall() == [(1, 6), (2, 7)]
    assert not db.in_transaction
    db.sql("BEGIN")
    with pytest.raises(lochan.ProgrammingError, match="cannot be a parameter"):
        db.executemany("DELETE FROM t WHERE id = ?", [(1,), (object(),)])
    with pytest.raises(lochan.ProgrammingError, match="rolled back"):
        db.commit()


def test_closed_things_say_so(db):
    cursor, result = db.execute("SELECT 1"), db.sql("SELECT 1")
    with db.cursor() as other:
        pass
    with pytest.raises(lochan.InterfaceError, match="cursor is closed"):
        other.execute("SELECT 1")
    db.close()
    db.close()
    for use in (cursor.fetchone, db.cursor, db.commit, result.fetchone, result.to_arrow):
        with pytest.raises(lochan.Error, match="closed"):
            use()


@pytest.mark.parametrize(
    ("statement", "kind", "words"),
    [
        ("SELEC 1", lochan.SqlSyntaxError, "expected a statement"),
        ("SELECT * FROM absent", lochan.NotFoundError, "absent"),
        ("SELECT nope FROM t", lochan.ProgrammingError, "nope"),
        ("CREATE TABLE t (id INT)", lochan.AlreadyExistsError, "already exists"),
        ("INSERT INTO t VALUES ('x', 1)", lochan.DataError, "cannot hold 'x'"),
        ("INSERT INTO t VALUES (1, NULL)", lochan.IntegrityError, "NOT NULL"),
        ("INSERT INTO t VALUES (-1, 1)", lochan.IntegrityError, "positive"),
        ("ALTER TABLE t CREATE BRANCH b", lochan.NotSupportedError, "branch"),
        ("BEGIN READ ONLY; DELETE FROM t", lochan.ReadOnlyError, "read-only"),
        pytest.param("SELECT " + "(" * 300 + "1" + ")" * 300, lochan.LimitError, "nested", id="brackets"),
        pytest.param("SELECT 1" + " + 1" * 1100, lochan.LimitError, "1,000 deep", id="chain"),
        ("SELECT * FROM 'absent.csv'", lochan.DatabaseError, "absent.csv"),
    ],
)
def test_errors_are_typed(db, statement, kind, words):
    db.sql("CREATE TABLE t (id INT, n INT NOT NULL, CONSTRAINT positive CHECK (id > 0)) USING DELTA")
    with pytest.raises(kind, match=re.escape(words)) as raised:
        db.sql(statement)
    assert raised.value.where.startswith("line 1")
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_damage_is_typed_too(db, lake):
    db.sql("CREATE TABLE t USING DELTA AS SELECT 1 AS id")
    (lake.path / "default/t/_delta_log/00000000000000000001.json").write_bytes(b"\xff{")
    with pytest.raises(lochan.CorruptionError):
        db.sql("FROM t")


def test_notices_are_warnings_at_the_callers_line(db):
    db.sql("CREATE TABLE t (id INT) USING DELTA")
    with pytest.warns(lochan.Warning, match="older engines") as seen:
        db.sql("ALTER TABLE t SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
    assert seen[0].filename == __file__


def test_connect_takes_what_the_program_does(db, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCHAN_LAKE", str(tmp_path / "chosen"))
    with lochan.connect(warehouse=tmp_path / "tables") as first:
        first.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert (tmp_path / "tables/default/t").is_dir()
    with lochan.connect("other", catalog=tmp_path / "chosen/catalog.db", read_only=True) as second:
        assert second.sql("FROM t").fetchall() == [(1,)]
        with pytest.raises(lochan.ReadOnlyError):
            second.sql("DELETE FROM t")
    with pytest.raises(lochan.ProgrammingError, match="empty"):
        lochan.connect("")
    with pytest.raises(lochan.ProgrammingError, match="warehouse="):
        lochan.connect("s3://bucket/lake")


def test_a_user_is_held_to_grants(tmp_path):
    with lochan.connect(tmp_path) as owner:
        owner.sql("CREATE TABLE t AS SELECT 1 AS id; CREATE USER ana; GRANT SELECT ON TABLE t TO USER ana")
    with lochan.connect(tmp_path, user="ana") as ana:
        assert ana.sql("FROM t").fetchall() == [(1,)]
        with pytest.raises(lochan.DeniedError, match="MODIFY"):
            ana.sql("DELETE FROM t")
        with pytest.raises(lochan.DeniedError, match="MODIFY"):
            ana.table("t").delete()


def test_pandas_reads_through_the_standard(db):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns of any connection but SQLite's.
        frame = pd.read_sql("SELECT i FROM range(?) r(i)", db, params=[3])
    assert frame["i"].tolist() == [0, 1, 2]
