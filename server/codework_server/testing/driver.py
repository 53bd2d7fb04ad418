"""The contract with all its fixtures, for a driver in another package."""

from collections.abc import AsyncIterator
from typing import Any

import pytest
import pytest_asyncio

from codework_client import Client, DriverChoice, Sandbox, connect

from .contract import SandboxContract, SnapshotContract


@pytest.mark.asyncio
class DriverContract(SandboxContract):
    """Each test gets a daemon of its own on an empty home, and a new sandbox."""

    driver: str | DriverChoice
    """The name of the driver's entry point, or a `DriverChoice` to give it options."""
    config = ""
    """The daemon's `config.toml`."""

    @pytest.fixture
    def create_params(self) -> dict[str, Any]:
        """Override it to give `create_sandbox` more, such as the `cwd` of a repository."""
        return {}

    @pytest_asyncio.fixture
    async def client(
        self, tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
    ) -> AsyncIterator[Client]:
        monkeypatch.delenv("CODEWORK_SERVER", raising=False)
        home = tmp_path_factory.mktemp("home")
        (home / "config.toml").write_text(self.config)
        async with connect(home=home) as client:
            yield client

    @pytest_asyncio.fixture
    async def sandbox(
        self, client: Client, create_params: dict[str, Any], request: pytest.FixtureRequest
    ) -> AsyncIterator[Sandbox]:
        async with await client.create_sandbox(sandbox=self.driver, **create_params) as sandbox:
            needs_snapshots = request.function.__name__ in vars(SnapshotContract)
            if needs_snapshots and "snapshots" not in sandbox.info.capabilities:
                pytest.skip("the driver has no `snapshots` capability")
            yield sandbox
