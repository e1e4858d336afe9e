"""The index behind SEARCH, where no folder tells of a change."""

import re
import sqlite3

from conftest import FORMATS

from .servers import new_database


def test_a_search_asks_the_store_only_about_what_has_changed(lake, server, on_s3, proxy):
    lake.env["LOCHAN_CATALOG"] = new_database(server("postgres"))
    lake.sql("".join(f"CREATE TABLE {name}_t USING {name} AS SELECT 1 AS id;" for name in FORMATS))
    lake.sql("ALTER TABLE delta_t ALTER id SET TAGS (key); FROM system.tables")
    proxy.requests.clear()
    assert lake.value("SELECT name FROM (SEARCH 'id key')") == "default.delta_t"
    assert not proxy.requests

    lake.sql("".join(f"COMMENT ON TABLE {name}_t IS 'zebra';" for name in FORMATS))
    assert len(lake.sql("SEARCH 'zebra'")) == len(FORMATS)
    by_path = f"delta.`{on_s3}/lake/default/delta_t`"
    lake.sql(f"COMMENT ON TABLE {by_path} IS 'yak'; INSERT INTO {by_path} VALUES (2)")
    assert lake.value("SELECT row_count FROM system.tables WHERE comment = 'yak'") == 2
    assert lake.value("SELECT name FROM (SEARCH 'yak')") == "default.delta_t"
    assert "outside any table" not in lake.run("doctor").stdout
    lake.sql("DROP TABLE hudi_t")
    assert "default/hudi_t: " in lake.run("doctor").stdout


def test_a_search_comes_round_to_another_engines_change(lake, on_s3):
    lake.sql("CREATE TABLE t (id INT) USING DELTA; SEARCH 'id'")
    lake.sql(f"COMMENT ON TABLE delta.`{on_s3}/lake/default/t` IS 'zebra'")
    assert lake.sql("SEARCH 'zebra'") == []
    with sqlite3.connect(lake.path / "catalog.db") as catalog:
        [[card]] = catalog.execute("SELECT body FROM lochan_cards WHERE drawer = 'local/index'")
        long_ago = re.sub(r"\x1f\d{13}\x1f", "\x1f1\x1f", card)
        catalog.execute("UPDATE lochan_cards SET body = ? WHERE drawer = 'local/index'", [long_ago])
    assert len(lake.sql("SEARCH 'zebra'")) == 1
