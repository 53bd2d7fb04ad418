"""Making a sandbox while someone watches: what its set-up prints, and where its work is kept."""

from __future__ import annotations

import asyncio
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from codework_client import Client, CodeworkError, Sandbox
from codework_protocol import methods
from codework_protocol.sandboxes import Closed, CreateSandbox

from .output import printable, warn

_LAST_OUTPUT_SECONDS = 2


@asynccontextmanager
async def showing_setup(client: Client, params: CreateSandbox | None) -> AsyncIterator[None]:
    """Around the call that creates the sandbox."""
    if params is None or not (params.hooks or "image" in params.options):
        yield
        return
    params.sandbox_id = params.sandbox_id or f"sb-{secrets.token_hex(6)}"
    showing = asyncio.create_task(_show_steps(client, params.sandbox_id))
    try:
        yield
        await asyncio.wait([showing], timeout=_LAST_OUTPUT_SECONDS)
    finally:
        showing.cancel()
        await asyncio.wait([showing])


async def _show_steps(client: Client, sandbox_id: str) -> None:
    with suppress(CodeworkError):  # The create itself says what went wrong.
        async for event in client.events(sandbox_id=sandbox_id):
            if event.type == "sandbox.created":
                return
            if event.type == "image.progress":
                print(printable(event.text or ""), file=sys.stderr, flush=True)
            if event.type == "hook.output":
                print(
                    printable((event.text or "").replace("\r\n", "\n")), end="", file=sys.stderr, flush=True
                )


async def create(client: Client, params: CreateSandbox) -> Sandbox:
    async with showing_setup(client, params):
        sandbox = Sandbox(client, await client.call(methods.SANDBOX_CREATE, params), owned=True)
    for notice in sandbox.info.notices:
        warn(notice)
    return sandbox


async def close_with(stack: AsyncExitStack, sandbox: Sandbox) -> Sandbox:
    """It is closed only if it was made here."""
    stack.callback(lambda: report_close(sandbox.closed))
    return await stack.enter_async_context(sandbox)


def report_close(closed: Closed | None) -> None:
    """Says where work was kept."""
    if closed is None:
        return
    if closed.preserved_worktree_path:
        warn(f"uncommitted work is kept at {closed.preserved_worktree_path}")
    for line in [*(f"commits are kept at {ref}" for ref in closed.saved_refs), *closed.notices]:
        warn(line)
