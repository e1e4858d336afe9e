"""Shared tables in object stores: S3 and Azure sign the URLs, and the server serves the files of the others."""

import time

import pytest

from sharing import fetch, share

from .conftest import move_to

TABLES = """CREATE TABLE d USING DELTA PARTITIONED BY (p) AS SELECT 1 AS id, 'a b+c/é%' AS p;
            CREATE TABLE i PARTITIONED BY (p) AS FROM d; INSERT INTO i VALUES (2, 'x'), (3, 'x');
            DELETE FROM i WHERE id = 2"""


@pytest.mark.filterwarnings("ignore:The copy keyword")
@pytest.mark.parametrize("store", ["s3", "azure", "gcs", pytest.param("hdfs", marks=pytest.mark.full)])
def test_recipients_read_with_no_keys(lake, server, store):
    move_to(lake, server(store))
    partner = share(lake, TABLES, "d", "i WITH HISTORY")
    first = [1, "a b+c/é%"]
    for is_delta in (False, True):
        assert partner.rows("d", use_delta_format=is_delta) == [first]
        assert partner.rows("i", use_delta_format=is_delta) == [first, [3, "x"]]
        assert partner.changes("i", starting_version=3, use_delta_format=is_delta) == [[2, "x", "delete", 3]]
    [url] = partner.urls("d")
    assert url.startswith(partner.endpoint) != (store in ("s3", "azure"))


@pytest.mark.parametrize("store", ["s3", "azure"])
def test_a_store_refuses_an_altered_or_expired_url(lake, server, store):
    move_to(lake, server(store))
    partner = share(lake, TABLES, "d", "i", flags=["--share-urls-for", "3 seconds"])
    [url], others = partner.urls("d"), partner.urls("i")
    assert fetch(url, Range="bytes=0-3").content == b"PAR1"
    assert fetch(others[0].split("?")[0] + "?" + url.split("?")[1]).status_code == 403
    assert fetch(url, "DELETE").status_code == 403
    time.sleep(4)
    assert fetch(url).status_code == 403
