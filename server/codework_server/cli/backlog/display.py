"""Shows a backlog: a live table on a terminal, a line for each change elsewhere, and the outcome."""

from __future__ import annotations

import shlex
import sys
from collections import Counter
from collections.abc import Iterator

from rich.console import Console
from rich.live import Live
from rich.text import Text

from codework_client import Backlog
from codework_protocol.backlogs import ENDED, LANDED, BacklogInfo, TaskInfo

from ..output import age_text, print_json, print_table, printable, table_lines
from ..run_display import spent_cells

REDRAW_MS = 500
SHOWN_OUTPUT_LINES = 10
_HEADINGS = ("TASK", "STATUS", "CHECK", "FIXES", "TIME", "TOKENS", "COST", "DETAIL")
_ORDER = {"running": 0, "failed": 1, "waiting": 2}
"""Which tasks a terminal shows first, if it has no room for all."""


async def follow(backlog: Backlog, as_json: bool) -> int:
    """Until it ends. Returns the exit status."""
    if as_json:
        print_json(await backlog.wait())
    else:
        await (_redraw if sys.stdout.isatty() else _log)(backlog)
        show(backlog.info)
    return int(backlog.info.status != "succeeded")


async def _redraw(backlog: Backlog) -> None:
    console = Console()
    with Live(console=console, auto_refresh=False, transient=True) as live:
        async for info in backlog.watch(REDRAW_MS):
            tasks, room = info.tasks, max(console.height - 4, 1)
            if len(tasks) > room:
                tasks = sorted(tasks, key=lambda task: _ORDER.get(task.status, len(_ORDER)))[:room]
            lines = [*table_lines(_HEADINGS, map(_row, tasks)), "", totals(info)]
            live.update(Text("\n".join(lines), no_wrap=True, overflow="ellipsis"), refresh=True)


async def _log(backlog: Backlog) -> None:
    shown: dict[str, str] = {}
    async for info in backlog.watch(REDRAW_MS):
        for task in info.tasks:
            state = f"waiting for {task.waiting_for}" if task.waiting_for else _state(task)
            if shown.get(task.name) != state:
                shown[task.name] = state
                print(printable(f"{task.name}: {state}"), flush=True)
    print()


def _state(task: TaskInfo) -> str:
    return (task.status == "running" and task.stage) or task.status


def _row(task: TaskInfo) -> tuple[object, ...]:
    check = task.check and ("passed" if task.check.passed else "failed")
    spent = spent_cells(task.usage, task.started_at, task.ended_at)
    return (task.name, _state(task), check, task.fixes or None, *spent, _detail(task))


def _detail(task: TaskInfo) -> str | None:
    if task.status == "merged":
        return task.commit and task.commit[:10]
    if task.status == "ready":
        return task.pull_request_url or task.branch
    if task.status in ENDED:
        return task.error.kind if task.error else None
    return f"for {task.waiting_for}" if task.waiting_for else next(reversed(task.run_ids), None)


def _counts(info: BacklogInfo) -> str:
    found = Counter(task.status for task in info.tasks)
    return ", ".join(f"{found[each]} {each}" for each in ("running", "waiting", *ENDED) if found[each])


def totals(info: BacklogInfo) -> str:
    took, tokens, cost = spent_cells(info.usage, info.started_at, info.ended_at)
    spent = ", ".join(filter(None, [took, tokens and f"{tokens} tokens", cost and f"cost {cost}"]))
    return printable(f"{info.backlog_id} into {info.into}: {_counts(info)}. {spent}.")


def print_backlogs(found: list[BacklogInfo]) -> None:
    rows = [
        (
            *(each.backlog_id, each.status, _counts(each), age_text(each.started_at)),
            *spent_cells(each.usage, each.started_at, each.ended_at),
            *(each.into, each.name or each.repository),
        )
        for each in found
    ]
    print_table(("BACKLOG", "STATUS", "TASKS", "AGE", "TIME", "TOKENS", "COST", "INTO", "NAME"), rows)


def show(info: BacklogInfo) -> None:
    lines = [*table_lines(_HEADINGS, map(_row, info.tasks)), ""]
    for task in info.tasks:
        if remarks := "\n".join(_remarks(info, task)).replace("\r\n", "\n"):
            lines += [f"{task.name}: " + remarks.replace("\n", "\n  "), ""]
    lines.append(totals(info))
    if any(task.status in ENDED and task.status not in LANDED for task in info.tasks):
        lines.append(f"To try the rest again: codework backlog retry {info.backlog_id}")
    print(printable("\n".join(lines)))


def _remarks(info: BacklogInfo, task: TaskInfo) -> Iterator[str]:
    if task.error:
        yield task.error.message
        if task.check and task.error.kind == "check_failed":
            yield from (f"| {line}" for line in task.check.output.splitlines()[-SHOWN_OUTPUT_LINES:])
        if task.run_ids:
            yield f"Its work is on {task.branch}. See: codework logs {task.run_ids[-1]}"
    elif task.status == "ready" and info.finish == "ready" and task.branch:
        check = f" --check {shlex.quote(task.check.command)}" if task.check else ""
        yield f"Take it with: codework merge {task.branch}{check}"
    yield from task.notices
