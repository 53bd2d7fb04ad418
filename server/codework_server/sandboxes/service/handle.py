"""A sandbox as an agent or a tool works in it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from codework_protocol.errors import InvalidParams, LimitExceeded

from ..driver import VIRTUAL
from ..interface import ExecOutcome, ExecRequest, FileAccess, OnOutput
from .entry import Entry
from .execs import Execs

_PRINT_VARIABLES = r"""for name in $(compgen -e); do printf '%s=%s\0' "$name" "${!name}"; done"""


@dataclass(frozen=True, slots=True)
class SandboxHandle:
    """Valid only inside the `Registry.use` block that gave its entry."""

    entry: Entry
    execs: Execs
    session_id: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    """Variables for the commands that run in the session."""

    @property
    def files(self) -> FileAccess:
        return self.entry.sandbox.files

    @property
    def virtual(self) -> bool:
        return VIRTUAL in self.entry.driver.capabilities

    async def exec(
        self,
        command: str,
        *,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        timeout: float | None = None,
        in_session: bool = False,
        on_output: OnOutput | None = None,
    ) -> ExecOutcome:
        if "\0" in command:
            raise InvalidParams("A command cannot hold NUL.")
        request = ExecRequest(
            command=command,
            timeout=timeout or self.entry.limits.exec_timeout_ms / 1000,
            session_id=self.session_id if in_session else None,
            env={**(self.env if in_session else {}), **(env or {})},
            stdin=stdin,
            on_output=on_output,
        )
        return await self.execs.execute(self.entry, request)

    async def read(self, path: str) -> bytes:
        most = self.entry.limits.request_bytes
        data, size = await self.files.read(path, 0, most)
        if size > most:
            raise LimitExceeded(f"{path} is larger than {most} bytes.", limit="requestBytes")
        return data

    async def variables(self) -> Mapping[str, str]:
        """What a command in the sandbox finds in its environment."""
        if self.virtual:
            return self.entry.params.env
        listed = os.fsdecode((await self.exec(_PRINT_VARIABLES)).stdout).split("\0")
        return {name: value for name, _, value in (each.partition("=") for each in listed) if name}
