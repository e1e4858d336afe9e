"""Spark reads and writes a table that has a contract, and the contract outlives its commits."""

import pytest

pytestmark = pytest.mark.full

CONTRACT = """
apiVersion: v3.1.0
kind: DataContract
id: "${not.a.variable}"
version: 1.0.0
schema: [{name: t, properties: [{name: id, unique: true}]}]
"""


def create(lake, clauses):
    (lake.folder / "c.yaml").write_text(CONTRACT)
    lake.sql(f"CREATE TABLE t {clauses} AS SELECT 1 AS id, 'a' AS v; ALTER TABLE t SET CONTRACT 'c.yaml'")


def take_turns(lake, spark, name):
    spark.sql(f"INSERT INTO {name} (id, v) VALUES (2, 'b')")
    assert "id: unique" in lake.fails("INSERT INTO t VALUES (3, 'c'); INSERT INTO t VALUES (2, 'd')")
    assert spark.sql(f"SELECT id, v FROM {name} ORDER BY id") == [[1, "a"], [2, "b"], [3, "c"]]
    assert lake.value("SELECT contract FROM (SHOW CONTRACT t)") == CONTRACT


def test_iceberg(lake, spark):
    create(lake, "USING ICEBERG")
    take_turns(lake, spark, "default.t")


def test_delta(lake, spark):
    create(lake, "USING DELTA")
    spark.sql("USE spark_catalog")
    take_turns(lake, spark, f"delta.`{lake.path}/default/t`")


def test_hudi(lake, hudi_spark):
    create(lake, "USING HUDI TBLPROPERTIES (primaryKey = 'id')")
    hudi_spark.attach(lake.path / "default/t")
    take_turns(lake, hudi_spark, "t")
