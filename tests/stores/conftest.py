"""Each server is started once, when the first test needs it."""

import contextlib
import functools
import uuid

import pytest

from . import servers
from .proxy import Proxy

STORES = ["s3", "azure", "gcs", "hdfs"]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Gives a server by its name in servers.py."""
    with contextlib.ExitStack() as started:
        yield functools.cache(lambda name: started.enter_context(getattr(servers, name)(tmp_path_factory.mktemp(name))))


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    for name, value in servers.OFFLINE.items():
        monkeypatch.setenv(name, value)


def move_to(lake, store):
    """Puts the lake's warehouse in a new folder of the store, as PLACE/lake. Gives that PLACE."""
    place = f"{store.root}/{uuid.uuid4().hex}"
    lake.env = {name: value for name, value in lake.env.items() if not name.startswith(("AWS_", "AZURE_", "GOOGLE_"))}
    lake.env |= servers.OFFLINE | store.env | {"LOCHAN_WAREHOUSE": f"{place}/lake"}
    return place


@pytest.fixture(params=STORES)
def anywhere(request, lake, server):
    """Runs a test once for each store, with the lake there."""
    return move_to(lake, server(request.param))


@pytest.fixture
def on_s3(lake, server):
    return move_to(lake, server("s3"))


def reroute(lake, store, proxy):
    lake.env |= {name: value.replace(store.endpoint, proxy.endpoint) for name, value in store.env.items()}


@pytest.fixture
def proxy(lake, server, on_s3):
    """What stands between the lake and S3."""
    with Proxy(server("s3").endpoint) as proxy:
        reroute(lake, server("s3"), proxy)
        yield proxy
