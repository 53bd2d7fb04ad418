"""`codework mcp` and `codework acp`."""

from __future__ import annotations

import importlib.util
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from codework_client import Client
from codework_protocol.discovery import find_home
from codework_protocol.errors import InvalidParams, Unsupported
from codework_protocol.runs import AgentSpec
from codework_protocol.sandboxes import CreateSandbox

from .agent_choices import describe_agent
from .choices import SandboxChoice
from .copy import report_copy
from .creating import report_close
from .frame import calls_daemon
from .options import gathered
from .output import warn
from .steering import AskChoice

if TYPE_CHECKING:
    from ..bridges.settings import BridgeSettings


@calls_daemon
@gathered("where", SandboxChoice)
async def mcp(
    client: Client,
    context: typer.Context,
    copy_in: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", exists=True, file_okay=False, help="Work on a copy of this folder's files."
        ),
    ] = None,
    *,
    where: SandboxChoice,
) -> None:
    """Give an MCP host the tools of one sandbox, on stdin and stdout. By default: a new memory sandbox."""
    _require_extra("mcp")
    from ..bridges.mcp.server import serve

    if sum(map(bool, (copy_in, where.repository, where.sandbox_id))) > 1:
        raise InvalidParams("Give only one of --copy-in, --repo and --sandbox-id.")
    if where.repository and not where.driver and (project := await where.project(client)).chooses_driver:
        where.driver = project.info.sandbox.get("driver") or project.sandbox({}).driver
    folder, settings = copy_in or where.repository, await _settings(client, context, where)
    await serve(settings, folder and Path(os.path.abspath(folder)), copying=copy_in is not None)


@calls_daemon
@gathered("agent", describe_agent)
@gathered("where", SandboxChoice, without=["repository"])
@gathered("asking", AskChoice)
async def acp(
    client: Client,
    context: typer.Context,
    *,
    agent: AgentSpec,
    asking: AskChoice,
    where: SandboxChoice,
) -> None:
    """Be an editor's ACP agent, on stdin and stdout. By default: builtin, on a copy of the project."""
    _require_extra("acp")
    from ..bridges.acp.agent import serve

    # The editor names the project later, and with each thread.
    agent = await replace(where, no_project=True).agent(client, agent, context)
    await serve(await _settings(client, context, where), {"agent": agent, **asking.params()})


def _require_extra(name: str) -> None:
    """Each extra has the name of the module that it brings."""
    if importlib.util.find_spec(name) is None:
        raise Unsupported(
            f"`codework {name}` needs its extra. In a clone of codework: pip install '.[{name}]'"
        )


async def _settings(client: Client, context: typer.Context, where: SandboxChoice) -> BridgeSettings:
    from ..bridges.settings import BridgeSettings

    async def layered(flags: CreateSandbox, folder: Path | None) -> CreateSandbox:
        no_project = where.no_project or folder is None
        chosen = replace(where, driver=flags.driver, repository=folder, no_project=no_project)
        return await chosen.layered(client, flags)

    home = find_home(context.params["home"])
    return BridgeSettings(
        client=client,
        bridge=context.info_name or "",
        driver=where.kind(),
        branch=where.branch,
        furnishing=where.furnishing(),
        layered=layered,
        shared=await where.attach(client),
        patches=home / "patches",
        codework=_own_command(context, home),
        warn=_warn,
        report_copy=report_copy,
        report_close=report_close,
    )


def _own_command(context: typer.Context, home: Path) -> tuple[str, ...]:
    """The user's shell has neither the flags nor the variables that the editor gave."""
    if server := context.params["server"] or os.environ.get("CODEWORK_SERVER"):
        return ("codework", "--server", server)
    if context.params["home"] or os.environ.get("CODEWORK_HOME"):
        return ("codework", "--home", str(home))
    return ("codework",)


def _warn(message: str) -> None:
    """An editor that has gone takes stderr with it, and the clean-up must go on."""
    with suppress(OSError):
        warn(message)
