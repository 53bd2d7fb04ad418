from functools import partial

import pytest

from tests.merges.conftest import repository

from .tasks import start_backlog

__all__ = ["repository"]


@pytest.fixture
def start(client, repository):
    return partial(start_backlog, client, repository)
