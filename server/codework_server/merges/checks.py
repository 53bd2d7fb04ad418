"""Runs a check in a sandbox: on its files as they are, or on a commit in their place."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from codework_protocol.errors import RequestCancelled, SandboxBusy, Unsupported
from codework_protocol.merges import CheckResult

from ..agents.redaction import Redactor
from ..sandboxes.interface import StreamName, TriesCommits
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.handle import SandboxHandle

OUTPUT_CHARACTERS = 32 * 1024
QUIET_SECONDS = 30
"""How long a merge waits for the commands that are running in the sandbox."""


async def run_check(handle: SandboxHandle, command: str, timeout_ms: int, redactor: Redactor) -> CheckResult:
    tail = bytearray()

    async def collect(_: StreamName, data: bytes) -> None:
        tail.extend(data)
        del tail[: -8 * OUTPUT_CHARACTERS]  # More than is shown, so that no secret is cut in two.

    outcome = await handle.exec(command, timeout=timeout_ms / 1000, on_output=collect)
    if outcome.cancelled:
        raise RequestCancelled("The check was stopped, because its sandbox was closed or the daemon ended.")
    output = tail.decode(errors="replace").replace("\0", "")
    if outcome.timed_out:
        output += f"\nThe check was killed after {timeout_ms} ms (checkTimeoutMs).\n"
    return CheckResult(
        command=redactor.text(command),
        passed=outcome.exit_code == 0,
        exit_code=outcome.exit_code,
        output=redactor.text(output)[-OUTPUT_CHARACTERS:],
        ended_at=time.time(),
    )


async def check_commit(handle: SandboxHandle, commit: str, command: str, timeout_ms: int) -> CheckResult:
    """Afterwards the sandbox's branch, index and files are as they were."""
    entry, sandbox = handle.entry, handle.entry.sandbox
    if not isinstance(sandbox, TriesCommits):
        raise Unsupported(f"The {entry.params.driver} driver cannot check a merge.")
    redactor = Redactor(entry.params.env, await handle.variables())
    async with _reserved(entry), sandbox.trying(commit):
        return await run_check(handle, command, timeout_ms, redactor)


@asynccontextmanager
async def _reserved(entry: Entry) -> AsyncIterator[None]:
    """Other calls would see the wrong files, and could change what is checked."""
    deadline = time.monotonic() + QUIET_SECONDS
    while entry.execs:
        if time.monotonic() > deadline:
            raise SandboxBusy(
                f"A command is running in {entry.id!r}, and a check needs the sandbox to itself."
            )
        await asyncio.sleep(0.02)
    reserved = entry.reserved = asyncio.Event()
    try:
        yield
    finally:
        entry.reserved = None
        reserved.set()
