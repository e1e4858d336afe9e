"""Iceberg's own tests of a catalog, run on the server through Java's RESTCatalog."""

import json

import pytest

from serving import Server

from .jvm import java_command, output_of

# The one switch that is off is supportsEmptyNamespace: a table is always in a schema, and a schema has a name.
NEED_AN_EMPTY_NAMESPACE = {
    "tables": {
        "createAndDropEmptyNamespace()",
        "listNamespacesWithEmptyNamespace()",
        "listTablesInEmptyNamespace()",
        "namespacePropertiesOnEmptyNamespace()",
    },
    "views": {"listViewsInEmptyNamespace()"},
}


@pytest.mark.parametrize(("suite", "passes"), [("tables", 105), ("views", 50)])
def test_icebergs_suite_passes(lake, suite, passes):
    served = Server(lake)
    options = [f"-Djava.io.tmpdir={lake.folder}"]
    output = output_of(
        java_command("iceberg", "Suites.java", suite, served.url, served.token, options=options), lake.folder
    )
    results = [json.loads(line) for line in output.splitlines()]
    failures = [f"{name}: {why[:2000]}" for name, status, why in results if status == "FAILED"]
    assert not failures, "\n\n".join(failures)
    assert {name for name, status, _ in results if status != "SUCCESSFUL"} == NEED_AN_EMPTY_NAMESPACE[suite]
    assert sum(status == "SUCCESSFUL" for _, status, _ in results) == passes
