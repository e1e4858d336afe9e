"""Metadata tables of tables that are long, moved or damaged. tests/sql/metadata_tables.test has the ordinary cases."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture(params=[2, 3])
def thinned(request, lake):
    """A lake whose table t has lost its odd ids, below 10,000, to a delete file or vector."""
    properties = f"'format-version' = {request.param}, 'write.delete.mode' = 'merge-on-read'"
    lake.sql(f"""CREATE TABLE t TBLPROPERTIES ({properties}) AS SELECT * FROM range(10000) r(id);
                 DELETE FROM t WHERE id % 2 = 1""")
    return lake


def test_a_moved_table_shows_where_its_files_now_lie(thinned):
    moved = shutil.move(thinned.path / "default/t", thinned.folder / "moved")
    t = f"iceberg.`{moved}`"
    paths = thinned.sql(f"""SELECT file_path FROM {t}.all_files UNION SELECT path FROM {t}.manifests
                            UNION SELECT file FROM {t}.metadata_log_entries UNION SELECT _file FROM {t}
                            UNION SELECT unnest([file_path, delete_file_path]) FROM {t}.position_deletes""")
    assert [Path(path).is_file() for [path] in paths] == [True] * 6
    assert thinned.sql(f"SELECT count(*), sum(pos), count(row) FROM {t}.position_deletes") == [[5000, 5000**2, 0]]


@pytest.mark.parametrize(
    ("victim", "kind"),
    [
        ("manifest_list FROM t.snapshots ORDER BY committed_at", "all_manifests"),
        ("path FROM t.manifests", "entries"),
        ("file_path FROM t.delete_files", "position_deletes"),
    ],
)
def test_a_damaged_or_missing_file_is_named(thinned, victim, kind):
    path = Path(thinned.value(f"SELECT {victim} LIMIT 1"))
    path.write_bytes(path.read_bytes()[:40])
    assert str(path) in thinned.fails(f"SELECT * FROM t.{kind}")
    path.unlink()
    assert str(path) in thinned.fails(f"SELECT * FROM t.{kind}")
