"""`codework run`."""

from __future__ import annotations

import asyncio
import json
import math
import os
import signal
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from codework_client import Client, Run, connect
from codework_client.drivers import VIRTUAL_DRIVERS
from codework_client.errors import ConnectionFailed, ConnectionLost
from codework_client.remote import troubles
from codework_client.runs import place_prompt
from codework_protocol import methods
from codework_protocol.errors import InvalidParams, SandboxNotFound, SessionNotFound
from codework_protocol.events import Event
from codework_protocol.merges import CHECK_TIMEOUT_MS
from codework_protocol.racing import first_of
from codework_protocol.runs import AgentSpec, OutputSpec, RunInfo, StartRun

from . import choices, creating, defaults
from .agent_choices import describe_agent
from .choices import SandboxChoice
from .copy import report_copy
from .frame import calls_daemon
from .options import flag, gathered, option
from .output import print_json, warn
from .run_display import EventPrinter, exit_status
from .serve import ensure_daemon
from .steering import Answering, AskChoice, read_stdin

ABANDONED_SECONDS = 3600
"""A sandbox that this command was to close is closed by the daemon, should the command be killed."""


def _limit(metavar: str, text: str, **more: Any) -> Any:
    return option(metavar, text, section="When it ends", **more)


@calls_daemon
@gathered("agent", describe_agent)
@gathered("where", SandboxChoice)
@gathered("asking", AskChoice)
async def run(
    client: Client,
    context: typer.Context,
    prompt: Annotated[str | None, typer.Argument(help="Taken as it is; - reads stdin.")] = None,
    prompt_file: Annotated[Path | None, option("FILE", "A prompt with {{KEY}} and !`command`.")] = None,
    prompt_arg: Annotated[list[str] | None, option("KEY=VALUE", "A value for the prompt file.")] = None,
    copy_in: Annotated[list[str] | None, option("HERE[:THERE]", "Copy a file or folder in first.")] = None,
    copy_out: Annotated[list[str] | None, option("[THERE:]HERE", "Copy one out afterwards.")] = None,
    session: Annotated[str | None, option("ID", "Continue this conversation; it is made if new.")] = None,
    fork: Annotated[bool, flag("--fork", "Continue a copy of the session.")] = False,
    name: Annotated[str | None, option("TEXT", "A name for the run.")] = None,
    label: Annotated[list[str] | None, option("KEY=VALUE", "A label for `codework usage`.")] = None,
    output_tag: Annotated[str | None, option("TAG", "Take a structured answer from this tag.")] = None,
    output_schema: Annotated[Path | None, option("FILE", "A JSON Schema for that answer.")] = None,
    detach: Annotated[bool, flag("--detach", "Print the run's id, and leave it running.")] = False,
    as_json: Annotated[bool, flag("--json", "One JSON event a line, then the result.")] = False,
    *,
    agent: AgentSpec,
    where: SandboxChoice,
    asking: AskChoice,
    merge: Annotated[
        bool, flag("--merge-to-head", "Use a temporary branch, and merge it.", section="Sandbox")
    ] = False,
    merge_anyway: Annotated[
        bool,
        flag("--merge-anyway", "Merge even files that missed a filter of the host's.", section="Sandbox"),
    ] = False,
    check: Annotated[str | None, _limit("COMMAND", "Must pass; a failure goes back to the agent.")] = None,
    check_timeout: Annotated[
        float | None, _limit("SECONDS", "For the check. Default: 1800.", min=0.001)
    ] = None,
    max_fixes: Annotated[int, _limit("N", "How often a failed check goes back.", min=0)] = 2,
    require_signal: Annotated[
        bool, flag("--require-signal", "Fail unless the agent says the signal.", section="When it ends")
    ] = False,
    max_iterations: Annotated[int, _limit("N", "Repeat the prompt until the signal.", min=1)] = 1,
    completion_signal: Annotated[
        list[str] | None, _limit("TEXT", "That signal. Default: <promise>COMPLETE</promise>.")
    ] = None,
    idle_timeout: Annotated[float, _limit("SECONDS", "Fail after this much silence.", min=0.001)] = 600,
    completion_timeout: Annotated[
        float, _limit("SECONDS", "Stop an agent that finished but hangs.", min=0.001)
    ] = 60,
    max_tokens: Annotated[int | None, _limit("N", "Fail past this many tokens.", min=1)] = None,
    max_cost: Annotated[
        float | None,
        option("DOLLARS", "Fail past this cost.", "--max-cost-usd", "--max-cost", section="When it ends"),
    ] = None,
    timeout: Annotated[float | None, _limit("SECONDS", "Fail after this long in all.", min=0.001)] = None,
    rate_limit_wait: Annotated[float, _limit("SECONDS", "How long to wait out rate limits.", min=0)] = 0,
) -> int:
    """Give a prompt to an agent, and stream its work. By default: builtin, in a new memory sandbox.

    \b
    codework run "Fix the typos in the docs" --copy-in .
    codework run -a claude-code -d docker -b agent/fix-42 --prompt-file task.md
    """
    if max_cost is not None and not 0 < max_cost < math.inf:
        raise InvalidParams("--max-cost-usd must be a number above 0.")
    if (detach and copy_out) or (merge and (copy_in or copy_out)):
        raise InvalidParams("--copy-out cannot go with --detach, nor either copy with --merge-to-head.")
    params = StartRun(
        agent=agent,
        prompt=await read_stdin("prompt") if prompt == "-" else prompt,
        prompt_file=None if prompt_file is None else str(prompt_file),
        prompt_args={**choices.pairs(prompt_arg, "--prompt-arg")},
        session_id=session,
        fork=fork,
        name=name,
        max_iterations=max_iterations,
        idle_timeout_seconds=idle_timeout,
        completion_timeout_seconds=completion_timeout,
        output=_output_spec(output_tag, output_schema),
        max_tokens=max_tokens,
        max_cost_usd=max_cost,
        timeout_seconds=timeout,
        labels=choices.pairs(label, "--label"),
        rate_limit_wait_seconds=rate_limit_wait,
        branch_strategy="merge-to-head" if merge else "branch",
        merge_anyway=merge_anyway,
        check=check,
        check_timeout_ms=round(check_timeout * 1000) if check_timeout else CHECK_TIMEOUT_MS,
        max_fixes=max_fixes,
        require_signal=require_signal,
        **asking.params(),
    )
    params.completion_signal = completion_signal or params.completion_signal
    async with AsyncExitStack() as stack:
        if detach and client.embedded:
            client = await lasting_client(client, stack)
        named = defaults.settings(where.settings)["run"]
        where.sandbox_id = named.get("sandboxId", where.sandbox_id)
        if where.is_default and not merge:
            resumed = named.get("resume") and (await client.run_get(run_id=named["resume"])).session_id
            where.sandbox_id = await sandbox_of_session(client, resumed or named.get("sessionId", session))
        sandbox = await where.attach(client)
        if sandbox is None:
            await where.choose_driver(client, needs_branch=merge)
        params = await where.run(client, params, context, sandbox)
        if (params.prompt is None) == (params.prompt_file is None):
            raise InvalidParams("Give either a PROMPT or --prompt-file.")
        merge = params.branch_strategy == "merge-to-head"
        if sandbox:
            params.sandbox_id = sandbox.id
        else:
            params.sandbox = await where.params(client, invent_branch=not merge)
        params.prompt_file, params.prompt_template = await place_prompt(client, params.prompt_file)
        return await _carry_out(client, params, copy_in or [], copy_out or [], detach, as_json)


def _output_spec(tag: str | None, schema_path: Path | None) -> OutputSpec | None:
    if schema_path is None:
        return None if tag is None else OutputSpec(tag=tag)
    try:
        schema = msgspec.convert(json.loads(schema_path.read_bytes()), dict[str, Any])
    except ValueError as error:
        raise InvalidParams(f"{schema_path} is not a JSON Schema: {error}.") from None
    return OutputSpec(tag=tag or "output", schema=schema)


async def lasting_client(embedded: Client, stack: AsyncExitStack) -> Client:
    """For work that outlives the command, or that other commands must reach."""
    home = Path((await embedded.server_info(drivers=False)).home)
    await asyncio.to_thread(ensure_daemon, home)
    return await stack.enter_async_context(connect(home=home, duplex=True))


async def sandbox_of_session(client: Client, session_id: str | None) -> str | None:
    """None if the session is new, or its sandbox is gone."""
    if session_id is None:
        return None
    try:
        return (await client.attach((await client.session_get(session_id=session_id)).sandbox_id)).id
    except (SessionNotFound, SandboxNotFound):
        return None


async def _carry_out(
    client: Client, params: StartRun, copy_in: list[str], copy_out: list[str], detach: bool, as_json: bool
) -> int:
    async with AsyncExitStack() as own_sandbox:
        if params.sandbox is not None and (copy_in or copy_out):
            await _create_first(client, params, own_sandbox, bool(copy_in))
            params.close_sandbox = not copy_out
        for pair in copy_in:
            here, _, there = (pair, "", "") if os.path.exists(pair) else pair.partition(":")
            report_copy(await (await client.attach(params.sandbox_id or "")).copy_in(here, there or "."))
        async with creating.showing_setup(client, params.sandbox):
            started = Run(client, await client.call(methods.RUN_START, params))
        if params.close_sandbox:
            own_sandbox.pop_all()
        if params.sandbox is not None and params.sandbox.driver in VIRTUAL_DRIVERS and sys.stderr.isatty():
            warn("the sandbox starts empty; `--copy-in .` gives the agent a copy of this folder")
        if detach:
            return _leave(client, started, as_json)
        if not (client.embedded or copy_out):  # Then it can go on without its terminal.
            asyncio.get_running_loop().remove_signal_handler(signal.SIGHUP)
        printer = EventPrinter(as_json)
        result = await follow(client, started, printer)
        try:
            for pair in copy_out:
                there, _, here = pair.rpartition(":")
                report_copy(await (await client.attach(params.sandbox_id or "")).copy_out(there or ".", here))
        finally:
            printer.summarize(result)
        for text in troubles(started.fetched):
            warn(text)
        return exit_status(result)


async def follow(client: Client, started: Run, printer: EventPrinter) -> RunInfo:
    answering = Answering(started)

    def show(event: Event) -> None:
        printer.show(event)
        answering.hear(event)

    try:
        await first_of(started.wait(on_event=show), answering.serve())
        return started.info
    except (asyncio.CancelledError, OSError):  # Ctrl-C, or stdout takes no more.
        printer.summarize(await started.cancel())
        raise
    except (ConnectionFailed, ConnectionLost):
        warn(f"to see what became of the run: codework logs -f {started.id}")
        _say_how_to_fetch(client, started)
        raise


async def _create_first(client: Client, params: StartRun, stack: AsyncExitStack, copying_in: bool) -> None:
    """Files cannot be copied to or from a one shot, so its sandbox is made here instead."""
    assert params.sandbox is not None
    params.sandbox.idle_timeout_seconds = ABANDONED_SECONDS
    sandbox = await creating.close_with(stack, await creating.create(client, params.sandbox))
    if copying_in and not (sandbox.branch or "isolated" in sandbox.info.capabilities):
        raise InvalidParams(
            f"The agent works directly in {sandbox.info.workdir}, where --copy-in would overwrite files."
        )
    params.sandbox, params.sandbox_id = None, sandbox.id


def _say_how_to_fetch(client: Client, started: Run) -> None:
    if client.remote.has_sent(started.info.repository):
        warn(f"then take its commits with: codework fetch {started.id}")


def _leave(client: Client, started: Run, as_json: bool) -> int:
    if as_json:
        print_json(started.info)
    else:
        print(started.id)
        warn(f"follow it with: codework logs -f {started.id}")
        _say_how_to_fetch(client, started)
    return 0
