"""A user who is granted no folder of the host is as good as on another machine: their checkout is sent."""

import pytest

from ..users.conftest import people, repository

__all__ = ["people", "repository"]

COMMITTING = {"kind": "command", "command": "cat >>said; git add said; git commit -qm Said"}


@pytest.fixture
async def alice(people, repository, monkeypatch):
    monkeypatch.chdir(repository)
    return await people("alice", policy={"drivers": ["local"]})
