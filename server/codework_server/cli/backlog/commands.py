"""The commands of `codework backlog`."""

from __future__ import annotations

import asyncio
import signal
import sys
from contextlib import AsyncExitStack
from typing import Annotated

import typer

from codework_client import Backlog, Client
from codework_client.errors import ConnectionFailed, ConnectionLost
from codework_protocol import methods
from codework_protocol.errors import BacklogNotFound, InvalidParams
from codework_protocol.runs import AgentSpec

from ..agent_choices import describe_agent
from ..choices import SandboxChoice
from ..frame import calls_daemon, in_daemon_thread
from ..help import App
from ..options import JsonOption, flag, gathered, option
from ..output import print_json, printable, warn
from ..run import lasting_client
from . import display, planning
from .choices import BacklogChoice, CostOption, TokensOption
from .sources import as_markdown, read_tasks

app = App("Take a list of tasks to tested commits on a branch.")

_SOURCE = "A Markdown list, a folder of prompts, or JSON; - reads stdin."
IdArgument = Annotated[str, typer.Argument(metavar="BACKLOG_ID")]
NewestArgument = Annotated[str | None, typer.Argument(metavar="BACKLOG_ID", help="Default: the newest.")]
DetachOption = Annotated[bool, flag("--detach", "Print the backlog's id, and leave it running.")]


@app.command("run")
@calls_daemon
@gathered("agent", describe_agent)
@gathered("where", SandboxChoice, without=["sandbox_id", "branch", "base_branch"])
@gathered("how", BacklogChoice)
async def run(
    client: Client,
    context: typer.Context,
    source: Annotated[str | None, typer.Argument(metavar="TASKS", help=_SOURCE)] = None,
    plan: Annotated[str | None, option("GOAL", "Have the agent write the list, for you to accept.")] = None,
    yes: Annotated[bool, flag("--yes", "Accept that list unseen.", "-y")] = False,
    dry_run: Annotated[bool, flag("--dry-run", "Print the tasks as they were read, and start none.")] = False,
    detach: DetachOption = False,
    as_json: JsonOption = False,
    *,
    how: BacklogChoice,
    agent: AgentSpec,
    where: SandboxChoice,
) -> int:
    """Give each task a branch and a sandbox; implement, check, review and merge it.

    It exits with 1 unless every task lands. Ctrl-C cancels the tasks; closing the terminal does not.

    \b
    codework backlog run tasks.md --parallel 3 --check 'npm test' --review codex
    gh issue list --json number,title,body | codework backlog run - --pr
    """
    if (source and plan) or (not source and not plan and _is_typed()):
        raise InvalidParams("Give either TASKS or --plan GOAL.")
    tasks = [] if plan else await in_daemon_thread(lambda: read_tasks(source or "-"))
    params = await how.params(client, context, where, agent)
    tasks = await planning.plan(client, plan, params) if plan else tasks
    if as_json and (dry_run or (plan and not yes)):
        print_json({"tasks": tasks})
        return 0
    if dry_run:
        print(printable(as_markdown(tasks)), end="")
        return 0
    if plan and not (yes or await planning.accepted(tasks)):
        return 0
    params.tasks = tasks
    async with AsyncExitStack() as stack:
        client = await _lasting(client, stack)
        return await _attend(
            Backlog(client, await client.call(methods.BACKLOG_START, params)), detach, as_json
        )


def _is_typed() -> bool:
    return sys.stdin is None or sys.stdin.isatty()


async def _lasting(client: Client, stack: AsyncExitStack) -> Client:
    if not client.embedded:
        return client
    warn("starting a daemon, so that the backlog outlives this command; `codework stop` ends it")
    return await lasting_client(client, stack)


async def _attend(backlog: Backlog, detach: bool, as_json: bool) -> int:
    if detach:
        _report(backlog, as_json, backlog.id)
        warn(f"follow it with: codework backlog watch {backlog.id}")
        return 0
    asyncio.get_running_loop().remove_signal_handler(signal.SIGHUP)
    try:
        return await display.follow(backlog, as_json)
    except asyncio.CancelledError:
        warn("cancelling the tasks; their branches are kept")
        await backlog.cancel()
        await display.follow(backlog, as_json)
        raise
    except (ConnectionFailed, ConnectionLost, OSError):
        warn(f"the backlog goes on in its daemon: codework backlog watch {backlog.id}")
        raise


def _report(backlog: Backlog, as_json: bool, text: str | None = None) -> None:
    if as_json:
        print_json(backlog.info)
    else:
        print(text or display.totals(backlog.info))


async def _find(client: Client, backlog_id: str | None) -> Backlog:
    if backlog_id is None:
        if not (newest := (await client.backlog_list(limit=1)).backlogs):
            raise BacklogNotFound("There is no backlog. Start one with `codework backlog run`.")
        backlog_id = newest[0].backlog_id
    backlog = await client.attach_backlog(backlog_id)
    await client.remote.follow(backlog.info.repository)
    return backlog


@app.command("ls")
@calls_daemon
async def list_backlogs(
    client: Client,
    limit: Annotated[int, option("N", "The most to list.", "--limit", "-n", min=1, max=100_000)] = 20,
    as_json: JsonOption = False,
) -> None:
    """List backlogs, newest first."""
    page = await client.backlog_list(limit=limit)
    if as_json:
        print_json(page)
    elif page.backlogs:
        display.print_backlogs(page.backlogs)
    else:
        warn("no backlogs")


@app.command("show")
@calls_daemon
async def show(client: Client, backlog_id: NewestArgument = None, as_json: JsonOption = False) -> None:
    """Show how each task stands."""
    (print_json if as_json else display.show)((await _find(client, backlog_id)).info)


@app.command("watch")
@calls_daemon
async def watch(client: Client, backlog_id: NewestArgument = None, as_json: JsonOption = False) -> int:
    """Follow a backlog to its end. Ctrl-C leaves it running."""
    async with AsyncExitStack() as stack:
        backlog = await _find(client, backlog_id)
        if backlog.info.status == "running":
            backlog = await (await _lasting(client, stack)).attach_backlog(backlog.id)
        return await display.follow(backlog, as_json)


@app.command("add")
@calls_daemon
async def add(
    client: Client,
    backlog_id: IdArgument,
    source: Annotated[str, typer.Argument(metavar="TASKS", help=_SOURCE)],
    as_json: JsonOption = False,
) -> None:
    """Add tasks to a backlog, running or ended."""
    taken = [task.name for task in (await _find(client, backlog_id)).info.tasks]
    tasks = await in_daemon_thread(lambda: read_tasks(source, taken))
    async with AsyncExitStack() as stack:
        backlog = await (await _lasting(client, stack)).attach_backlog(backlog_id)
        await backlog.add(tasks)
        _report(backlog, as_json)


@app.command("retry")
@calls_daemon
async def retry(
    client: Client,
    backlog_id: IdArgument,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="TASK", help="Default: all that did not land.")
    ] = None,
    max_cost: CostOption = None,
    max_tokens: TokensOption = None,
    detach: DetachOption = False,
    as_json: JsonOption = False,
) -> int:
    """Try tasks again on their branches, and follow the backlog."""
    was_running = (await _find(client, backlog_id)).info.status == "running"
    async with AsyncExitStack() as stack:
        backlog = await (await _lasting(client, stack)).attach_backlog(backlog_id)
        await backlog.retry(*names or [], max_cost_usd=max_cost, max_tokens=max_tokens)
        if was_running and not detach:  # Then Ctrl-C here must not cancel the other tasks.
            return await display.follow(backlog, as_json)
        return await _attend(backlog, detach, as_json)


@app.command("cancel")
@calls_daemon
async def cancel(
    client: Client,
    backlog_id: IdArgument,
    names: Annotated[list[str] | None, typer.Argument(metavar="TASK", help="Default: all.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Stop tasks. Their branches are kept."""
    async with AsyncExitStack() as stack:
        backlog = await (await _lasting(client, stack) if names else client).attach_backlog(backlog_id)
        await backlog.cancel(*names or [])
        _report(backlog, as_json)
