"""Mirrors and conversion, in every store."""

from mirrored import SOURCES


def test_a_table_is_mirrored_and_converted_there_and_back(lake, anywhere):
    source, place = SOURCES["iceberg-vectors"], f"{anywhere}/lake/default/t"
    lake.sql(f"{source.create()} INSERT INTO t VALUES (1, 'a', 0), (2, 'a', 0), (3, 'a', 0), (4, 'a', 0)")
    for mirror, row, left in [("delta", 1, 9), ("iceberg", 2, 7)]:
        lake.sql(f"ALTER TABLE t ADD FORMAT {mirror}; DELETE FROM t WHERE id = {row}")
        assert lake.value(f"SELECT sum(id) FROM {mirror}.`{place}`") == left
        lake.sql("OPTIMIZE t FULL; VACUUM t RETAIN 0 HOURS FORCE")
        lake.run("verify", "t")
        assert lake.value(f"CONVERT TO {mirror} t; SELECT sum(id) FROM t") == left
    assert "there is no" in lake.fails(f"FROM delta.`{place}`")
