"""`codework status`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from codework_client import Client

from .frame import calls_daemon
from .options import JsonOption
from .output import print_json, printable
from .runs import print_runs
from .sandboxes import print_sandboxes

SHOWN = 20
"""Of each list, for people. --json has all."""


@calls_daemon
async def status(client: Client, as_json: JsonOption = False) -> None:
    """Show the daemon, what is running, what waits for a person, and work that is not merged."""
    daemon = await client.server_info(drivers=False)
    running = await _every(partial(client.run_list, status="running"), "runs")
    sandboxes = await client.sandboxes()
    if as_json:
        print_json(
            {"daemon": None if client.embedded else daemon, "running": running, "sandboxes": sandboxes}
        )
        return
    if client.embedded:
        print("No daemon is running. `codework serve --detach` starts one.")
    else:
        print(
            printable(
                f"The daemon is running: version {daemon.version}, pid {daemon.pid}, home {daemon.home}."
            )
        )
    _section("Running", running, print_runs, "codework runs --status running")
    _section("Sandboxes", sandboxes, print_sandboxes, "codework sandbox ls")


async def _every(page_at: Callable[..., Awaitable[Any]], field: str) -> list[Any]:
    page = await page_at()
    found = list(getattr(page, field))
    while page.next_cursor is not None:
        page = await page_at(cursor=page.next_cursor)
        found += getattr(page, field)
    return found


def _section(title: str, found: list[Any], show: Callable[[list[Any]], None], lister: str) -> None:
    print(f"\n{title}: {len(found) or 'none'}")
    if found:
        show(found[:SHOWN])
    if len(found) > SHOWN:
        print(f"and {len(found) - SHOWN} more: {lister}")
