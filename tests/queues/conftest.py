"""Each broker is started once, when the first test needs it."""

import contextlib

import pytest

from stores.conftest import offline  # noqa: F401

from . import brokers


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with brokers.kafka(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture(scope="session")
def rabbitmq(tmp_path_factory):
    with brokers.rabbitmq(tmp_path_factory.mktemp("rabbitmq")) as broker:
        yield broker


@pytest.fixture
def topic(kafka):
    with contextlib.closing(brokers.Topic(kafka)) as topic:
        yield topic


@pytest.fixture
def queue(rabbitmq):
    with contextlib.closing(brokers.Queue(rabbitmq)) as queue:
        yield queue


@pytest.fixture(params=["topic", "queue"])
def either(request):
    """Runs a test once for each broker."""
    return request.getfixturevalue(request.param)
