"""What the user chose when they started a bridge. Nothing that a model sends ever reaches it."""

from __future__ import annotations

import secrets
import shlex
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from codework_client import Client, DriverChoice, Sandbox
from codework_client.drivers import VIRTUAL_DRIVERS
from codework_client.progress import Copied
from codework_protocol import methods
from codework_protocol.errors import InvalidParams
from codework_protocol.sandboxes import Closed, CreateSandbox

LABEL = "codework.bridge"
"""On a sandbox that a bridge made: `mcp` or `acp`."""


@dataclass(frozen=True, slots=True)
class BridgeSettings:
    client: Client
    bridge: str
    driver: DriverChoice
    branch: str | None
    furnishing: dict[str, Any]
    """More params for a new sandbox, such as its hooks."""
    layered: Callable[[CreateSandbox, Path | None], Awaitable[CreateSandbox]]
    """Lays params over the defaults of the project in a folder."""
    shared: Sandbox | None
    """The sandbox that `--sandbox-id` names. It is someone else's: never filled, and never closed."""
    patches: Path
    """Where changes are saved."""
    codework: tuple[str, ...]
    """How the user's own commands reach the same daemon."""
    warn: Callable[[str], None]
    report_copy: Callable[[Copied], None]
    report_close: Callable[[Closed], None]

    def command(self, *words: str | Path) -> str:
        """A `codework` command for the user to paste."""
        return shlex.join([*self.codework, *map(str, words)])

    def allows(self, sandbox: Sandbox) -> bool:
        """Whether a sandbox that exists is what the user chose."""
        if self.shared is not None:
            return sandbox.id == self.shared.id
        info = sandbox.info
        made_here = info.labels.get(LABEL) == self.bridge
        return made_here and info.driver == self.driver.name and self.branch in (None, info.branch)

    async def create(
        self, folder: Path | None, *, copying: bool = False, branch: str | None = None
    ) -> Sandbox:
        """A sandbox for the project in `folder`. With `copying` it is empty, whatever the driver.

        A driver that needs a branch gets the user's, else `branch`, else a new one.
        """
        driver, chosen, capabilities = self.driver, self.branch, await self._capabilities()
        if copying and (chosen or "isolated" not in capabilities):
            raise InvalidParams(
                "--copy-in would overwrite the files of a branch or of a `local` folder. "
                "Name the project with --repo instead."
            )
        if "branch" not in capabilities:
            folder = None
        elif copying:
            driver = replace(driver, options={**driver.options, "scratch": True})
        elif "isolated" in capabilities and not driver.options.get("scratch"):
            chosen = chosen or branch or f"codework/{self.bridge}-{secrets.token_hex(3)}"
        flags = self.client.create_params(
            driver, folder, branch=chosen, labels={LABEL: self.bridge}, **self.furnishing
        )
        params = await self.layered(flags, None if copying else folder)
        return Sandbox(self.client, await self.client.call(methods.SANDBOX_CREATE, params), owned=True)

    async def _capabilities(self) -> list[str]:
        if self.driver.name in VIRTUAL_DRIVERS:  # Asking the daemon makes it ask every engine.
            return ["isolated"]
        drivers = (await self.client.server_info()).drivers
        for each in drivers:
            if each.name == self.driver.name:
                return each.capabilities
        names = ", ".join(each.name for each in drivers)
        raise InvalidParams(f"There is no driver {self.driver.name!r}. Choose from {names}.")
