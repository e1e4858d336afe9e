"""Random writes, merges and expiry on several branches, against a model of each one's rows."""

import random

import pytest

STEPS = 40


class Model:
    """The ids on each ref. A branch also knows the ids that it had when main last had all of it."""

    def __init__(self, lake, seed):
        self.lake, self.random = lake, random.Random(seed)
        self.rows, self.merged = {"main": {0}}, {}
        self.next_id = 1

    def branch(self):
        return self.random.choice(["main", *self.merged])

    def insert(self):
        branch, ids = self.branch(), range(self.next_id, self.next_id + 4)
        self.next_id = ids.stop
        self.rows[branch] |= set(ids)
        return f"INSERT INTO t.branch_{branch} SELECT id, id % 2 FROM range({ids.start}, {ids.stop}) r(id)"

    def delete(self):
        branch = self.branch()
        gone = self.random.choice(sorted(self.rows[branch]) or [0])
        self.rows[branch].discard(gone)
        return f"DELETE FROM t.branch_{branch} WHERE id = {gone}"

    def start(self):
        name = self.random.choice("ab")
        self.rows[name], self.merged[name] = set(self.rows["main"]), set(self.rows["main"])
        return f"ALTER TABLE t CREATE OR REPLACE BRANCH {name}"

    def tag(self):
        branch = self.branch()
        self.rows["x"] = set(self.rows[branch])
        return f"ALTER TABLE t CREATE OR REPLACE TAG x AS OF VERSION '{branch}'"

    def expire(self):
        return f"CALL system.expire_snapshots('t', now() + INTERVAL 1 DAY, {self.random.choice([1, 5, 10])})"

    def merge(self):
        """Runs its own statement, which may be refused."""
        branch = self.branch()
        done = self.lake.run("sql", "-c", f"ALTER TABLE t MERGE BRANCH {branch}", status=None)
        if done.returncode != 0:
            assert "same files" in done.stderr or "no common ancestor" in done.stderr
        elif branch != "main":
            before, after = self.merged[branch], self.rows[branch]
            self.rows["main"] = (self.rows["main"] - (before - after)) | (after - before)
            self.merged[branch] = set(after)
        return ""

    def step(self):
        moves = [self.insert, self.delete, self.merge, self.start, self.expire, self.tag]
        [move] = self.random.choices(moves, [6, 4, 4, 2, 1, 1])
        statement = move()
        reads = ";".join(f"SELECT list(id ORDER BY id) FROM t VERSION AS OF '{ref}'" for ref in self.rows)
        found = [ids or [] for [ids] in self.lake.sql(f"{statement}; {reads}")]
        assert found == [sorted(ids) for ids in self.rows.values()], statement or "merge"


@pytest.mark.parametrize(
    ("seed", "version", "mode"), [(1, 2, "copy-on-write"), (2, 2, "merge-on-read"), (3, 3, "merge-on-read")]
)
def test_each_ref_keeps_its_rows_and_expiry_leaves_no_other_file(lake, seed, version, mode):
    lake.sql(f"""CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('format-version' = {version},
                 'write.delete.mode' = '{mode}', 'commit.manifest.min-count-to-merge' = 4) AS SELECT 0 id, 0 p""")
    model = Model(lake, seed)
    for _ in range(STEPS):
        model.step()
    needed = lake.sql("""CALL system.expire_snapshots('t', now() + INTERVAL 1 DAY);
                         SELECT file_path FROM t.all_files UNION SELECT path FROM t.all_manifests
                         UNION SELECT manifest_list FROM t.snapshots""")
    stored = {file.name for kind in ("parquet", "avro", "puffin") for file in lake.path.rglob(f"*.{kind}")}
    assert stored == {path.rsplit("/", 1)[1] for [path] in needed}
