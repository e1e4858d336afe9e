"""The servers are those of the tests of stores."""

from stores.conftest import offline, on_s3, server  # noqa: F401

from .spark_cluster import spark_cluster, spark_master  # noqa: F401
