import itertools
from contextlib import AsyncExitStack

import pytest

from codework_client import connect

_numbers = itertools.count()


class People:
    """Connects with tokens that it makes. Each name stands for a user whom no other test has."""

    def __init__(self, daemon, admin, stack):
        self.daemon, self.admin, self._stack, self._number = daemon, admin, stack, next(_numbers)

    async def connect(self, token, duplex=True):
        connecting = connect(self.daemon.url, token=token.token, duplex=duplex, reconnect_seconds=0)
        client = await self._stack.enter_async_context(connecting)
        client.token, client.user = token, token.user
        return client

    async def __call__(self, name, **narrowing):
        user = name if name == "admin" else f"{name}{self._number}"
        return await self.connect(await self.admin.token_create(user=user, **narrowing))


@pytest.fixture
async def people(daemon, client):
    async with AsyncExitStack() as stack:
        yield People(daemon, client, stack)
        for sandbox in (await client.sandbox_list()).sandboxes:
            if sandbox.user != "admin":
                await client.sandbox_close(sandbox_id=sandbox.sandbox_id)
