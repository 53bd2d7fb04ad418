"""Runs an agent that needs only a shell as one exec of a virtual sandbox, which has no processes."""

from __future__ import annotations

import asyncio
import shlex
from collections.abc import AsyncIterator

from ...sandboxes.interface import Exit, Output, StreamName
from ..interface import Attempt
from .adapters import Adapter, Launch

_NO_TIMEOUT = 365 * 86_400.0
"""The run's own timeouts govern an agent."""


async def run_emulated(adapter: Adapter, attempt: Attempt) -> AsyncIterator[Output | Exit]:
    """Closing the iterator stops the command."""
    if attempt.state.launched:  # It ended with the daemon that started it.
        yield Exit(1, lost=True)
        return
    attempt.state.launched = True
    await attempt.record()
    variables = {**await attempt.handle.variables(), **adapter.spec.env}
    command = adapter.command(Launch(mode=None, isolated=True, folder="/tmp", variables=variables))
    pieces: asyncio.Queue[Output | None] = asyncio.Queue()
    room = asyncio.Semaphore(1)

    async def hand_over(stream: StreamName, data: bytes) -> None:
        await room.acquire()
        pieces.put_nowait(Output(stream, data))

    running = asyncio.create_task(
        attempt.handle.exec(
            shlex.join(command.argv),
            env=command.env | adapter.spec.env,
            stdin=attempt.prompt.encode(),
            timeout=_NO_TIMEOUT,
            on_output=hand_over,
        )
    )
    running.add_done_callback(lambda _: pieces.put_nowait(None))
    try:
        while piece := await pieces.get():
            room.release()
            yield piece
        outcome = await running
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
    for notice in outcome.notices:
        if not notice.startswith("captured output"):  # All of it was passed on.
            yield Output("stderr", f"{notice}\n".encode())
    yield Exit(outcome.exit_code)
