"""What the tests of loads share. They load into the table t."""

from decimal import Decimal

CLEAN = "id,zip,sold_on,amount,note\n1,08500,2026-02-13,1210.50,a b\n2,17001,2026-02-03,-7.25,\n"
CLEAN_ROWS = [[1, "08500", "2026-02-13", Decimal("1210.50"), "a b"], [2, "17001", "2026-02-03", Decimal("-7.25"), None]]
CLEAN_TYPES = ["BIGINT", "VARCHAR", "DATE", "DECIMAL(18,2)", "VARCHAR"]


def put(lake, name, content):
    path = lake.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def ingest(lake, *args, status=0, stdin=""):
    """Loads into the table t, and returns all that was printed."""
    done = lake.run("ingest", *args, "--into", "t", status=status, stdin=stdin)
    return done.stdout + done.stderr


def load(lake, content, *flags, name="f.csv", status=0):
    put(lake, name, content)
    return ingest(lake, name, *flags, status=status)


def rows(lake):
    return lake.sql("SELECT * FROM t ORDER BY 1")


def types(lake):
    return lake.sql("SELECT typeof(COLUMNS(*)) FROM t LIMIT 1")[0]


def names(lake):
    return list(lake.records("SELECT * FROM t LIMIT 1")[0])


def assert_mentions(message, *words):
    assert [word for word in words if word not in message] == [], message
