"""A table that PyIceberg wrote somewhere else opens from the folder that it was copied to."""

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import PyArrowFileIO


class CopyingIO(PyArrowFileIO):
    """Keeps the files of the place `origin` in the folder `copy`, while the metadata goes on naming that place."""

    def local(self, location):
        assert location.startswith(self.properties["origin"])
        return self.properties["copy"] + location.removeprefix(self.properties["origin"])

    def new_input(self, location):
        return self.disguised(super().new_input(self.local(location)), location)

    def new_output(self, location):
        return self.disguised(super().new_output(self.local(location)), location)

    @staticmethod
    def disguised(file, location):
        file._location = location
        return file


@pytest.mark.parametrize("origin", ["store://bucket/a b", "file:/gone", "file://relative"])
@pytest.mark.parametrize("own_paths", [False, True])
def test_a_copy_opens_by_path(lake, origin, own_paths):
    options = {"py-io-impl": f"{__name__}.CopyingIO", "origin": origin, "copy": f"{lake.folder}/copy"}
    paths = {"write.data.path": f"{origin}/t/rows", "write.metadata.path": f"{origin}/t/metadata"} if own_paths else {}
    rows = pa.table({"id": [1, 2]})
    with SqlCatalog("theirs", uri=f"sqlite:///{lake.folder}/theirs.db", warehouse=origin, **options) as catalog:
        catalog.create_namespace("shop")
        table = catalog.create_table("shop.t", rows.schema, location=f"{origin}/t", properties=paths)
        table.append(rows)
        first = table.current_snapshot().snapshot_id
        table.append(rows)
    assert lake.value("SELECT sum(id) FROM iceberg.`copy/t`") == 6
    assert lake.value(f"SELECT sum(id) FROM iceberg.`copy/t` VERSION AS OF {first}") == 3
    assert lake.value("CALL system.register_table('t', 'copy/t'); SELECT sum(id) FROM t") == 6
    assert lake.value("SELECT count(*) FROM t JOIN t.files ON _file = file_path") == 4
    assert lake.value("ALTER TABLE t ADOPT; DELETE FROM t WHERE id = 1; SELECT sum(id) FROM t") == 4
