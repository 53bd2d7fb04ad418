"""`codework interactive`."""

from __future__ import annotations

from typing import Annotated

import typer

from codework_client import Client, Sandbox
from codework_protocol.runs import AgentSpec

from .agent_choices import BUILTIN_ONLY, describe_agent
from .choices import SandboxChoice
from .frame import calls_daemon
from .options import gathered
from .output import printable
from .run_display import commit_lines


@calls_daemon
@gathered("agent", describe_agent, without=BUILTIN_ONLY)
@gathered("where", SandboxChoice)
async def interactive(
    client: Client,
    context: typer.Context,
    prompt: Annotated[str | None, typer.Argument(metavar="PROMPT", help="The agent's first message.")] = None,
    *,
    agent: AgentSpec,
    where: SandboxChoice,
) -> int:
    """Use an agent's own interface in a sandbox. By default: claude-code, in a new docker sandbox."""
    attached = await where.attach(client)
    if not (attached or where.driver or (await where.project(client)).chooses_driver):
        where.driver = "docker"
    agent = await where.agent(client, agent, context, attached)
    if context.params["agent"] is None and agent.kind == "builtin":
        agent.kind = "claude-code"
    async with where.open(client) as sandbox:
        return await attach(sandbox, agent, prompt)


async def attach(sandbox: Sandbox, agent: AgentSpec | None = None, prompt: str | None = None) -> int:
    """Returns the exit status of the agent, or without one of bash."""
    result = await sandbox.interactive(prompt, agent=agent)
    for line in commit_lines(result.commits, result.branch):
        print(printable(line))
    return result.exit_code
