"""`codework sandbox ...`."""

from __future__ import annotations

from typing import Annotated

import typer

from codework_client import Client, CodeworkError
from codework_client.remote import troubles
from codework_protocol.sandboxes import SandboxInfo

from . import choices, creating
from .choices import SandboxChoice
from .completion import sandbox_ids
from .frame import calls_daemon, fail
from .help import App
from .options import JsonOption, SandboxArgument, flag, gathered, option
from .output import age_text, print_json, print_table, size_text, warn

app = App("Create, list and close sandboxes.")

NEEDS_DAEMON = (
    "No daemon is running, so the sandbox would end with this command. "
    "Start one with `codework serve` or `codework serve --detach`."
)


@app.command()
@calls_daemon
@gathered("where", SandboxChoice, without=["sandbox_id"])
async def create(
    client: Client,
    *,
    new_id: Annotated[str | None, option("ID", "Default: generated.", "--sandbox-id", "--id")] = None,
    where: SandboxChoice,
    env: choices.EnvOption = None,
    label: Annotated[list[str] | None, option("KEY=VALUE", "A label to find it by.", "--label", "-l")] = None,
    idle_timeout: Annotated[float | None, option("SECONDS", "Close it after this long unused.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Create a sandbox, and print its id. By default it is in memory."""
    params = await where.params(
        client,
        sandbox_id=new_id,
        env=choices.variables(env),
        labels=choices.pairs(label, "--label"),
        idle_timeout_seconds=idle_timeout,
    )
    if client.embedded and not params.options.get("persist"):
        fail(NEEDS_DAEMON)
    print_new((await creating.create(client, params)).info, as_json)


def print_new(info: SandboxInfo, as_json: bool) -> None:
    if as_json:
        print_json(info)
    else:
        print(info.sandbox_id)


@app.command("ls")
@calls_daemon
async def list_sandboxes(
    client: Client,
    label: Annotated[
        list[str] | None, option("KEY=VALUE", "Only those with this label.", "--label", "-l")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the live sandboxes."""
    found = await client.sandboxes(choices.pairs(label, "--label"))
    if as_json:
        print_json({"sandboxes": found})
    elif found:
        print_sandboxes(found)
    else:
        warn("no sandboxes" + ("; no daemon is running" if client.embedded else ""))


def print_sandboxes(found: list[SandboxInfo]) -> None:
    rows = list(map(_row, found))
    print_table([name.upper() for name in rows[0]], [list(row.values()) for row in rows])


def _row(info: SandboxInfo) -> dict[str, str | None]:
    return {
        "id": info.sandbox_id,
        "driver": info.driver,
        "state": info.state,
        "branch": info.branch,
        "age": age_text(info.created_at),
        "size": size_text(info.size_bytes),
        "labels": ",".join(f"{key}={value}" for key, value in info.labels.items()),
    }


@app.command()
@calls_daemon
async def info(client: Client, sandbox_id: SandboxArgument, as_json: JsonOption = False) -> None:
    """Describe a sandbox."""
    found = await client.sandbox_get(sandbox_id=sandbox_id)
    if as_json:
        print_json(found)
        return
    facts = _row(found) | {
        "idle": age_text(found.last_used_at),
        "workdir": found.workdir,
        "worktree": found.worktree_path,
        "ports": ", ".join(f"{port} at {address}" for port, address in found.ports.items()),
        "reason": found.reason,
    }
    print_table(None, [(name, value) for name, value in facts.items() if value])


@app.command()
@calls_daemon
async def close(
    client: Client,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="SANDBOX_ID", autocompletion=sandbox_ids)
    ] = None,
    every: Annotated[bool, flag("--all", "Every live sandbox.")] = False,
    label: Annotated[list[str] | None, option("KEY=VALUE", "Those with this label.", "--label", "-l")] = None,
    discard: Annotated[bool, flag("--discard", "Delete uncommitted work and scratch workspaces.")] = False,
    as_json: JsonOption = False,
) -> int:
    """Close sandboxes. Uncommitted work in a worktree is kept."""
    if bool(names) == bool(every or label):
        fail("Give either the ids of sandboxes, or --all or --label.", 2)
    live = {each.sandbox_id: each for each in await client.sandboxes(choices.pairs(label, "--label"))}
    if not (names or live):
        warn("no sandboxes")
    status = 0
    for sandbox_id in names or live:
        try:
            closed = await client.sandbox_close(sandbox_id=sandbox_id, discard=discard or None)
        except CodeworkError as error:
            if len(names or live) == 1:
                raise
            warn(f"{sandbox_id} stays open: {error.message}")
            status = 1
            continue
        if info := live.get(sandbox_id):
            await client.remote.follow(info.repository)
            closed.notices += troubles(await client.remote.bring_back(info.repository, info.branch))
        if as_json:
            print_json(closed)
        else:
            creating.report_close(closed)
            if not names:
                print(sandbox_id)
        if sandbox_id not in live and not discard:
            warn(f"there was no live sandbox {sandbox_id!r}")
    return status
