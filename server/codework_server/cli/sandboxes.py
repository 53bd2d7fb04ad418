"""`codework sandbox ...`."""

from __future__ import annotations

from typing import Annotated

import typer

from codework_client import Client
from codework_protocol.sandboxes import SandboxInfo

from . import choices, creating
from .choices import SandboxChoice
from .completion import sandbox_ids
from .frame import calls_daemon, fail
from .help import App
from .options import JsonOption, SandboxArgument, gathered, option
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
        rows = list(map(_row, found))
        print_table([name.upper() for name in rows[0]], [list(row.values()) for row in rows])
    else:
        warn("no sandboxes" + ("; no daemon is running" if client.embedded else ""))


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
    names: Annotated[list[str], typer.Argument(metavar="SANDBOX_ID", autocompletion=sandbox_ids)],
    as_json: JsonOption = False,
) -> None:
    """Close sandboxes. Uncommitted work in a worktree is kept."""
    known = {each.sandbox_id for each in await client.sandboxes()}
    for sandbox_id in names:
        closed = await client.sandbox_close(sandbox_id=sandbox_id)
        if as_json:
            print_json(closed)
        else:
            creating.report_close(closed)
        if sandbox_id not in known:
            warn(f"there was no live sandbox {sandbox_id!r}")
