"""`codework interactive`."""

from __future__ import annotations

import os
from typing import Annotated

import typer

from codework_client import Client, Sandbox
from codework_protocol.errors import InvalidParams
from codework_protocol.runs import AgentSpec

from .agent_choices import BUILTIN_ONLY, describe_agent
from .choices import SandboxChoice
from .frame import calls_daemon
from .options import gathered, option
from .output import printable, warn
from .run import follow, sandbox_of_session
from .run_display import EventPrinter, commit_lines
from .steering import typed_line


@calls_daemon
@gathered("agent", describe_agent, without=BUILTIN_ONLY)
@gathered("where", SandboxChoice)
async def interactive(
    client: Client,
    context: typer.Context,
    prompt: Annotated[str | None, typer.Argument(metavar="PROMPT", help="The agent's first message.")] = None,
    session: Annotated[str | None, option("ID", "Take over this conversation, and stop its run.")] = None,
    *,
    agent: AgentSpec,
    where: SandboxChoice,
) -> int:
    """Use an agent's own interface in a sandbox. By default: claude-code, in a new docker sandbox."""
    if session is not None:
        await _take_over(client, session, where)
    attached = await where.attach(client)
    if not (attached or where.driver or (await where.project(client)).chooses_driver):
        where.driver = "docker"
    agent = await where.agent(client, agent, context, attached, session)
    if session is None and context.params["agent"] is None and agent.kind == "builtin":
        agent.kind = "claude-code"
    async with where.open(client) as sandbox:
        if session is not None and agent.kind == "builtin":
            return await _converse(client, sandbox, agent, prompt, session)
        return await attach(sandbox, agent, prompt, session)


async def _take_over(client: Client, session_id: str, where: SandboxChoice) -> None:
    """Stops the session's run. The work goes on in its sandbox, or on its branch if that is gone."""
    kind = ((await client.session_get(session_id=session_id)).agent or {}).get("kind")
    if kind == "command":
        raise InvalidParams(f"The session {session_id} is a command's, and has no conversation to take over.")
    runs = (await client.run_list(session_id=session_id, limit=1)).runs
    if runs and runs[0].status == "running":
        warn(f"stopping {runs[0].run_id}")
        await client.run_cancel(run_id=runs[0].run_id)
    if where.is_default:
        where.sandbox_id = await sandbox_of_session(client, session_id)
        if where.sandbox_id is None:
            where.branch = runs[0].branch if runs else None
            warn("the session's sandbox is gone, so this is a new one")


async def _converse(
    client: Client, sandbox: Sandbox, agent: AgentSpec, prompt: str | None, session_id: str
) -> int:
    """The built-in agent has no interface of its own, so each line is a run."""
    if not os.isatty(0):
        raise InvalidParams("This needs a terminal. Without one, use `codework run --session`.")
    warn("type a message; Ctrl-D ends")
    while True:
        if prompt:
            run = await sandbox.start_run(prompt, agent=agent, session_id=session_id, ask=True)
            if error := (await follow(client, run, EventPrinter(as_json=False))).error:
                warn(f"{error.kind}: {error.message}")
        print("you> ", end="", flush=True)
        if (prompt := await typed_line()) is None:
            return 0


async def attach(
    sandbox: Sandbox, agent: AgentSpec | None = None, prompt: str | None = None, session_id: str | None = None
) -> int:
    """Returns the exit status of the agent, or without one of bash."""
    result = await sandbox.interactive(prompt, agent=agent, session_id=session_id)
    for line in commit_lines(result.commits, result.branch):
        print(printable(line))
    return result.exit_code
