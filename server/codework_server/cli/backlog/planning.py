"""Has an agent turn a goal into tasks, and asks the user to accept them."""

from __future__ import annotations

import secrets
import sys

import msgspec
from msgspec.structs import replace

from codework_client import Client, Run
from codework_protocol import methods
from codework_protocol.backlogs import StartBacklog, TaskSpec
from codework_protocol.errors import InvalidParams
from codework_protocol.runs import OutputSpec, StartRun

from ..frame import in_daemon_thread
from ..output import printable, warn
from ..run_display import spent_cells
from .sources import as_markdown

_PROMPT = """\
Read this repository, change nothing, and split the goal below into tasks for coding agents.
Each task is done on a branch of its own by an agent that sees only its prompt, so make each prompt complete.
Keep tasks small and apart from each other. In `after`, name only the earlier tasks whose work a task needs.

The goal:

"""
_NAME = {"type": "string", "pattern": "^[^,\\s]+$", "maxLength": 60}
_TASK = {
    "type": "object",
    "required": ["name", "prompt"],
    "additionalProperties": False,
    "properties": {
        "name": _NAME,
        "prompt": {"type": "string", "pattern": "\\S"},
        "after": {"type": "array", "items": _NAME},
    },
}


async def plan(client: Client, goal: str, params: StartBacklog) -> list[TaskSpec]:
    """In a sandbox like those of the tasks, on a branch of its own."""
    create = replace(
        params.sandbox,
        branch=f"codework/tmp-{secrets.token_hex(4)}",
        base_branch=params.into or params.sandbox.base_branch,
    )
    start = StartRun(
        sandbox=create,
        agent=params.agent,
        prompt=_PROMPT + goal,
        name="Plan a backlog",
        output=OutputSpec(tag="tasks", schema={"type": "array", "minItems": 1, "items": _TASK}),
        max_cost_usd=params.max_cost_usd,
        max_tokens=params.max_tokens,
    )
    run = Run(client, await client.call(methods.RUN_START, start))
    warn(f"planning; follow it with: codework logs -f {run.id}")
    try:
        result = await run.wait(check=True)
    finally:
        await run.cancel()
    warn(
        f"planned in {', '.join(filter(None, spent_cells(result.usage, result.started_at, result.ended_at)))}"
    )
    try:
        return msgspec.convert(result.output, list[TaskSpec])
    except msgspec.ValidationError as error:
        raise InvalidParams(f"The plan of the run {run.id} cannot be used: {error}.") from None


async def accepted(tasks: list[TaskSpec]) -> bool:
    """The plan is printed as a list that `backlog run` reads."""
    print(printable(as_markdown(tasks)), flush=True)
    if sys.stdin and sys.stdin.isatty():
        print(f"Start these {len(tasks)} tasks? [y/N] ", end="", file=sys.stderr, flush=True)
        if (await in_daemon_thread(sys.stdin.readline)).strip().lower() in ("y", "yes"):
            return True
    warn("nothing was started: save that list, edit it and run it, or give --yes")
    return False
