"""The contract, for sandboxes that are slow to make. A test module provides `create` as in `conftest`."""

import pytest

from codework_client import connect_blocking
from codework_server.testing.contract import (
    ClosingContract,
    ExecContract,
    FilesContract,
    SessionContract,
    SnapshotContract,
)
from codework_server.testing.finding import SearchContract, WatchContract
from codework_server.testing.processes import ProcessContract
from codework_server.testing.transfers import TransferringContract


class InOneSandbox(
    ExecContract,
    SessionContract,
    FilesContract,
    SearchContract,
    WatchContract,
    TransferringContract,
    ProcessContract,
):
    @pytest.fixture(scope="class")
    @classmethod
    def lasting(cls):
        """The id of each daemon's sandbox."""
        made = {}
        yield made
        for daemon, sandbox_id in made.items():
            with connect_blocking(daemon.url, token=daemon.token) as client:
                client.sandbox_close(sandbox_id=sandbox_id)

    @pytest.fixture
    async def sandbox(self, lasting, daemon, client, setup, request):
        if daemon not in lasting:
            where = {"cwd": request.getfixturevalue("repository"), "branch": "agent/work"}
            lasting[daemon] = (await client.create_sandbox(sandbox=setup.choice(), **where)).id
        return await client.attach(lasting[daemon])


class InNewSandboxes(SnapshotContract, ClosingContract):
    @pytest.fixture
    async def sandbox(self, create):
        return await create()
