import itertools
from contextlib import AsyncExitStack

import pytest

from codework_client import connect
from tests.daemons import serving
from tests.rigs.repositories import make_repository

_numbers = itertools.count()

CONFIG = """
[plugins]
tools = ["os:getcwd"]

[prices.scripted]
input = 1000
output = 0
"""


@pytest.fixture(scope="session")
def daemon(model_server):
    """A reply of the scripted model costs ten cents."""
    with serving(env={**model_server.env, "DAEMONS_OWN": "not for users"}, config=CONFIG) as shared:
        yield shared


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path / "repository")


def command(text):
    return {"kind": "command", "command": text}


class People:
    """Connects with tokens that it makes. Each name stands for a user whom no other test has."""

    def __init__(self, daemon, admin, stack):
        self.daemon, self.admin, self._stack, self._number = daemon, admin, stack, next(_numbers)

    async def connect(self, token, duplex=True):
        connecting = connect(self.daemon.url, token=token.token, duplex=duplex, reconnect_seconds=0)
        client = await self._stack.enter_async_context(connecting)
        client.token, client.user = token, token.user
        return client

    async def __call__(self, name, quota=None, policy=None, **narrowing):
        user = name if name == "admin" else f"{name}{self._number}"
        if quota or policy:
            await self.admin.user_set(user=user, quota=quota, policy=policy)
        return await self.connect(await self.admin.token_create(user=user, **narrowing))


@pytest.fixture
async def people(daemon, client):
    async with AsyncExitStack() as stack:
        yield People(daemon, client, stack)
        for sandbox in (await client.sandbox_list()).sandboxes:
            if sandbox.user != "admin":
                await client.sandbox_close(sandbox_id=sandbox.sandbox_id)
