"""How a run is shown: its events as they come, and then what came of it."""

from __future__ import annotations

import os
import shlex
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import msgspec
import typer

from codework_protocol.events import Event, Usage
from codework_protocol.runs import Commit, RunInfo
from codework_protocol.transcript import Transcript

from .frame import INTERRUPTED
from .output import print_json, printable, warn
from .spelling import in_flags

SHOWN_LINES = 12
"""Of a tool's input or output, while a run streams."""
_STYLES: dict[str, dict[str, Any]] = {
    "tool.call": {"fg": "cyan"},
    "tool.result": {"dim": True},
    "stderr": {"dim": True},
    "notice": {"fg": "yellow"},
    "question.asked": {"fg": "magenta", "bold": True},
    "iteration.started": {"bold": True},
}


class EventPrinter:
    def __init__(self, as_json: bool, most_lines: int | None = SHOWN_LINES) -> None:
        self._as_json = as_json
        self._transcript = Transcript(most_lines)
        self._colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def show(self, event: Event) -> None:
        if self._as_json:
            print_json(event, one_line=True)
        elif event.type != "run.ended" and (text := self._transcript.render(event)):
            text = in_flags(text) if event.type == "notice" else text
            text = printable(text.replace("\r\n", "\n"))
            style = _STYLES.get(event.type) if self._colour else None
            print(typer.style(text, **style) if style else text, end="", flush=True)

    def summarize(self, run: RunInfo) -> None:
        if self._as_json:
            print_json({"type": "result", **msgspec.to_builtins(run)}, one_line=True)
            return
        print(end="\n" * self._transcript.mid_line)
        if run.error is not None:
            warn(f"{run.error.kind}: {in_flags(run.error.message)}")
        print(printable("\n".join(["", *summary(run)])))


def summary(run: RunInfo) -> Iterator[str]:
    usage = run.usage
    given = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
    facts = [f"{(run.ended_at or run.started_at) - run.started_at:.1f} s"] * (run.ended_at is not None)
    facts += [f"{given:,} tokens in and {usage.output_tokens:,} out"] * bool(given)
    facts += [cost] if usage.cost_usd and (cost := cost_text(usage)) else []
    yield f"Run {run.run_id} {run.status}{': ' * bool(facts)}{', '.join(facts)}."
    yield from waiting_lines(run)
    if run.output is not None:
        yield f"Output: {msgspec.json.encode(run.output).decode()}"
    if run.check is not None:
        fixes = f", after {run.fixes} fix{'es' * (run.fixes > 1)}" * bool(run.fixes)
        yield f"The check {'passed' if run.check.passed else 'failed'}{fixes}."
    yield from commit_lines(run.commits, run.merged_into or run.branch)
    if run.preserved_worktree_path:
        yield f"Uncommitted work is kept at {run.preserved_worktree_path}"
    if run.session_id and run.agent != "command":
        # A session keeps its agent, but neither the agent's key nor a sandbox that was closed.
        yield f"To continue it, give the same flags again, and --session {shlex.quote(run.session_id)}"
    if run.files_changed:
        files = f"{run.files_changed} file{'s' * (run.files_changed > 1)}"
        yield (
            f"It changed {files} in your own folder."
            if run.in_place
            else f"It changed {files}, kept as a patch."
        )
        yield f"See it with: codework diff --run {run.run_id}"
        if not (run.branch or run.in_place):
            yield f"Apply it with: codework apply --run {run.run_id}"


def waiting_lines(run: RunInfo) -> Iterator[str]:
    if question := run.waiting_for:
        answer = "--approve (or --refuse)" if question.kind == "approval" else "TEXT"
        yield f"{run.run_id} asks: {question.text}"
        yield f"  Answer with: codework send {run.run_id} --question {question.question_id} {answer}"


def cost_text(usage: Usage) -> str | None:
    if usage.cost_usd is None:
        return "unknown" if usage.unpriced_tokens else None
    digits = 4 if 0 < usage.cost_usd < 0.1 else 2
    return f"${usage.cost_usd:,.{digits}f}" + " + unknown" * bool(usage.unpriced_tokens)


def spent_cells(
    used: Usage, started_at: float | None, ended_at: float | None
) -> tuple[str | None, str | None, str | None]:
    """The time, the tokens and the cost."""
    tokens = used.input_tokens + used.output_tokens + used.cache_read_tokens + used.cache_write_tokens
    took = timedelta(seconds=round(max((ended_at or time.time()) - (started_at or 0), 0)))
    return str(took) if started_at else None, f"{tokens:,}" if tokens else None, cost_text(used)


def commit_lines(commits: list[Commit], branch: str | None) -> Iterator[str]:
    if commits:
        yield f"Commits on {branch}:" if branch else "Commits:"
    yield from (f"  {commit.sha[:10]} {commit.subject}" for commit in commits)


def exit_status(run: RunInfo) -> int:
    return {"failed": 1, "cancelled": INTERRUPTED}.get(run.status, 0)
