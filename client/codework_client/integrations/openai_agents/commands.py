"""The commands of `exec_command`, which go on after their `yield_time_ms`, as background processes."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress

from agents.sandbox.errors import PtySessionNotFoundError
from agents.sandbox.session import pty_types

from codework_protocol.errors import InputClosed, ProcessNotFound, SandboxNotFound

from ...processes import Process
from ...sandbox import Sandbox
from .._posix import as_lines

_INTERRUPT, _END_OF_INPUT = "\x03", "\x04"
_MOST_CHARACTERS = 16 * 1024 * 1024
"""In one answer. The rest waits for the next."""


class Commands:
    """By the numbers under which the model knows them."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._running: dict[int, Process] = {}

    async def start(self, command: str, cwd: str, env: dict[str, str], takes_input: bool) -> int:
        process = await self._sandbox.start(f"{command} 2>&1", cwd=cwd, env=env)
        number = pty_types.allocate_pty_process_id(set(self._running))
        self._running[number] = process
        if not takes_input:
            with suppress(InputClosed):
                await process.write(close=True)
        return number

    async def send(
        self, number: int, text: str, seconds: float | None, max_tokens: int | None
    ) -> pty_types.PtyExecUpdate:
        """There is no terminal, so Ctrl-C and Ctrl-D are acted on here."""
        if (process := self._running.get(number)) is None:
            raise PtySessionNotFoundError(session_id=number)
        try:
            if _INTERRUPT in text:
                await process.kill("INT")
            elif text:
                await process.write(text.removesuffix(_END_OF_INPUT), close=text.endswith(_END_OF_INPUT))
        except InputClosed:
            if (await process.wait(0)).running:
                # The SDK's tool knows this error by its words.
                raise RuntimeError("stdin is not available for this process") from None
        wait_ms = pty_types.resolve_pty_write_yield_time_ms(
            yield_time_ms=int((seconds or 0) * 1000), input_empty=not text
        )
        return await self.collect(number, wait_ms / 1000, max_tokens)

    async def collect(
        self, number: int, seconds: float | None, max_tokens: int | None
    ) -> pty_types.PtyExecUpdate:
        """The new output, when the command ends or the time is up."""
        process, text = self._running[number], ""
        wait_ms = pty_types.clamp_pty_yield_time_ms(10_000 if seconds is None else int(seconds * 1000))
        deadline = time.monotonic() + wait_ms / 1000
        while True:
            output = await process.read(wait_ms)
            if output.dropped_bytes:
                text += as_lines([f"{output.dropped_bytes} bytes of output were dropped"]) + "\n"
            text += output.stdout + output.stderr
            wait_ms = int((deadline - time.monotonic()) * 1000)
            if output.exit_code is not None or wait_ms <= 0 or len(text) > _MOST_CHARACTERS:
                break
        if ended := output.exit_code is not None:
            self._running.pop(number, None)
            text += as_lines((await process.wait(0)).notices)
        text, token_count = pty_types.truncate_text_by_tokens(text, max_tokens)
        return pty_types.PtyExecUpdate(
            None if ended else number, text.encode(), output.exit_code, token_count
        )

    async def kill_all(self) -> None:
        processes, self._running = self._running.values(), {}
        await asyncio.gather(*map(_kill, processes))


async def _kill(process: Process) -> None:
    with suppress(ProcessNotFound, SandboxNotFound):
        await process.kill()
