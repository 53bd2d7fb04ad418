"""`codework forward`."""

from __future__ import annotations

import re
from contextlib import AsyncExitStack
from typing import Annotated

import typer

from codework_client import Client
from codework_client.forwarding import forwarding
from codework_protocol.errors import InvalidParams

from .frame import calls_daemon, fail
from .options import SandboxArgument, option
from .output import warn

_PORTS = re.compile(r"(?:([0-9]{1,5}):)?([0-9]{1,5})")


@calls_daemon
async def forward(
    client: Client,
    sandbox_id: SandboxArgument,
    ports: Annotated[
        list[str], typer.Argument(metavar="[LOCAL:]PORT", help="By default the same here; 0 is any.")
    ],
    address: Annotated[str, option("ADDRESS", "Where to listen on this machine.")] = "127.0.0.1",
) -> None:
    """Reach a server in a sandbox from this machine, until Ctrl-C or the sandbox's end."""
    pairs = [_parse(each) for each in ports]
    info = await client.sandbox_get(sandbox_id=sandbox_id)
    if "processes" not in info.capabilities:
        fail(f"A {info.driver} sandbox runs no servers, so it has no ports.")
    async with AsyncExitStack() as stack:
        for local, port in pairs:
            try:
                here = await stack.enter_async_context(
                    forwarding(client, sandbox_id, port, local, address, lambda error: warn(error.message))
                )
            except OSError as error:
                fail(f"Cannot listen on port {local}: {error.strerror}. For any free one, give 0:{port}.")
            host = f"[{address}]" if ":" in address else address
            print(f"http://{host}:{here} reaches port {port} of {sandbox_id}", flush=True)
        async for _ in client.events(sandbox_id=sandbox_id, after=info.last_seq):
            pass
    warn("the sandbox was closed")


def _parse(text: str) -> tuple[int, int]:
    found = _PORTS.fullmatch(text)
    if not found or not 0 < int(found[2]) < 65536 or int(found[1] or 0) > 65535:
        raise InvalidParams(f"{text!r} is not PORT or LOCAL:PORT.")
    return int(found[1] or found[2]), int(found[2])
