"""A handle for a command that goes on in the background."""

from __future__ import annotations

import base64
from collections.abc import AsyncIterator

from codework_protocol.base import Encoding
from codework_protocol.processes import ProcessInfo, ProcessOutput, Signal

from .generated_methods import Methods

_POLL_MS = 30_000
_PIECE_BYTES = 256 * 1024


class Process:
    """It remembers how far it has read. The process goes on when the handle is dropped."""

    def __init__(self, client: Methods, info: ProcessInfo) -> None:
        self._client, self._info = client, info
        self._stdout_offset = self._stderr_offset = 0

    @property
    def id(self) -> str:
        return self._info.process_id

    @property
    def info(self) -> ProcessInfo:
        """As of the handle's making, or its last `wait` or `kill`."""
        return self._info

    async def write(
        self, content: str | bytes = b"", *, close: bool = False, timeout_ms: int = 30_000
    ) -> None:
        """Sends to its stdin, and with `close` ends that."""
        data = content.encode() if isinstance(content, str) else content
        for start in range(0, len(data) or 1, _PIECE_BYTES):
            await self._client.process_write(
                process_id=self.id,
                content=base64.b64encode(data[start : start + _PIECE_BYTES]).decode(),
                encoding="base64",
                close=close and start + _PIECE_BYTES >= len(data),
                timeout_ms=timeout_ms,
            )

    async def read(self, timeout_ms: int = 0, *, encoding: Encoding = "utf-8") -> ProcessOutput:
        """The next of its output. If there is none yet, it waits that long for some."""
        output = await self._client.process_read(
            process_id=self.id,
            stdout_offset=self._stdout_offset,
            stderr_offset=self._stderr_offset,
            encoding=encoding,
            timeout_ms=timeout_ms,
        )
        self._stdout_offset, self._stderr_offset = output.stdout_offset, output.stderr_offset
        return output

    async def output(self, *, encoding: Encoding = "utf-8") -> AsyncIterator[ProcessOutput]:
        """The rest of its output as it comes, also across a daemon's restart. The last has `exit_code`."""
        while True:
            output = await self.read(_POLL_MS, encoding=encoding)
            if output.stdout or output.stderr or output.dropped_bytes or output.exit_code is not None:
                yield output
            if output.exit_code is not None:
                return

    async def wait(self, timeout_ms: int | None = None) -> ProcessInfo:
        """After the timeout the answer has `running`."""
        self._info = await self._client.process_wait(process_id=self.id, timeout_ms=timeout_ms)
        return self._info

    async def kill(self, signal: Signal = "TERM") -> ProcessInfo:
        """Ends it, and all that it started."""
        self._info = await self._client.process_kill(process_id=self.id, signal=signal)
        return self._info
