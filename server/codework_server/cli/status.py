"""`codework status`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from codework_client import Client
from codework_protocol.backlogs import BacklogInfo
from codework_protocol.merges import BranchInfo

from .backlog.display import print_backlogs
from .branches import print_branches
from .frame import calls_daemon
from .options import JsonOption
from .output import print_json, print_table, printable
from .runs import print_runs
from .sandboxes import print_sandboxes

SHOWN = 20
"""Of each list, for people. --json has all."""


@calls_daemon
async def status(client: Client, as_json: JsonOption = False) -> None:
    """Show the daemon, what is running, what waits for a person, and work that is not merged."""
    daemon = await client.server_info(drivers=False)
    runs = await _every(partial(client.run_list, status="running"), "runs")
    waiting = [run for run in runs if run.waiting_for]
    running = [run for run in runs if not run.waiting_for]
    sandboxes, unmerged = await client.sandboxes(), await _every(client.branch_list, "branches")
    every_backlog = await _every(client.backlog_list, "backlogs")
    backlogs = [each for each in every_backlog if each.status == "running"]
    ready = _ready(every_backlog, unmerged)
    if as_json:
        lists = {"waiting": waiting, "running": running, "sandboxes": sandboxes, "unmerged": unmerged}
        lists |= {"backlogs": backlogs, "ready": ready}
        print_json({"daemon": None if client.embedded else daemon, **lists})
        return
    if client.embedded:
        print("No daemon is running. `codework serve --detach` starts one.")
    else:
        facts = f"version {daemon.version}, pid {daemon.pid}, home {daemon.home}"
        print(printable(f"The daemon is running: {facts}."))
    _section("Waiting for a person", waiting, print_runs, "codework runs --status running")
    _section("Tasks that are ready", ready, _print_ready, "codework backlog ls")
    _section("Backlogs", backlogs, print_backlogs, "codework backlog ls")
    _section("Running", running, print_runs, "codework runs --status running")
    _section("Sandboxes", sandboxes, print_sandboxes, "codework sandbox ls")
    _section("Not merged", unmerged, print_branches, "codework branches")


def _ready(backlogs: list[BacklogInfo], unmerged: list[BranchInfo]) -> list[dict[str, Any]]:
    """Those whose branch nobody has merged or deleted since."""
    left = {(each.repository, each.branch) for each in unmerged}
    return [
        {"backlogId": each.backlog_id, "name": task.name, "branch": task.branch, "url": task.pull_request_url}
        for each in backlogs
        for task in each.tasks
        if task.status == "ready" and (each.repository, task.branch) in left
    ]


def _print_ready(ready: list[dict[str, Any]]) -> None:
    print_table(("BACKLOG", "TASK", "BRANCH", "PULL REQUEST"), (list(each.values()) for each in ready))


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
