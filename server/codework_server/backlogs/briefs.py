"""What a task's agents are told, as the params of their runs, and how a reviewer's answer is read."""

from __future__ import annotations

import re

from msgspec.structs import replace

from codework_protocol.backlogs import StartBacklog
from codework_protocol.merges import CheckResult
from codework_protocol.runs import AgentSpec, StartRun

INTERRUPTED = "[You were interrupted, and some of this may be done already. Go on from there.]"

_REVIEW = """\
Review the work on this branch. Another agent did it, and `git diff {base}...HEAD` shows it.
Look for bugs, missing tests, and parts of the task that were left out. Mend what is small, and commit it.
If the work must go back to its author, begin a line of your answer with "REJECT:" and say what to change.

The task was:

{prompt}"""
_REJECTION = re.compile(r"^[ \t*#_]*REJECT[*_]*:[*_]*(.*)", re.MULTILINE | re.DOTALL)
_REASON_CHARACTERS = 32 * 1024


def to_implement(params: StartBacklog, name: str, prompt: str) -> StartRun:
    run = replace(params.run, agent=params.agent)
    if run.prompt_file is None and run.prompt_template is None:
        return replace(run, prompt=prompt)
    return replace(run, prompt_args={**run.prompt_args, "TASK": prompt, "NAME": name})


def to_fix(params: StartBacklog, prompt: str) -> StartRun:
    return _once(params, params.agent, prompt)


def to_review(params: StartBacklog, prompt: str, base: str) -> StartRun:
    assert params.review is not None
    return _once(params, params.review, _REVIEW.format(base=base, prompt=prompt))


def _once(params: StartBacklog, agent: AgentSpec, prompt: str) -> StartRun:
    run = replace(
        params.run, agent=agent, prompt=prompt, prompt_file=None, prompt_template=None, prompt_args={}
    )
    return replace(run, max_iterations=1, require_signal=False, output=None)


def after_interruption(run: StartRun) -> StartRun:
    if run.prompt is not None:
        return replace(run, prompt=f"{run.prompt}\n\n{INTERRUPTED}")
    return replace(
        run, prompt_args={**run.prompt_args, "TASK": f"{run.prompt_args['TASK']}\n\n{INTERRUPTED}"}
    )


def within(run: StartRun, dollars: float | None, tokens: int | None) -> StartRun:
    """With caps that are no higher than these."""
    return replace(
        run,
        max_cost_usd=min(filter(None, [run.max_cost_usd, dollars]), default=None),
        max_tokens=min(filter(None, [run.max_tokens, tokens]), default=None),
    )


def failed_check(check: CheckResult) -> str:
    return (
        f"The check `{check.command}` failed with status {check.exit_code} on what is committed. Fix the "
        f"cause, do not weaken the check, and commit the fix. Its output ends:\n\n{check.output}"
    )


def rejected(reason: str) -> str:
    return f"A reviewer has rejected your work. Change it, and commit. The reviewer says:\n\n{reason}"


def rejection(said: str, asked: StartRun) -> str | None:
    """The reviewer's reason, if it gives the work back. An echo of its prompt does not count."""
    found = _REJECTION.search(said.replace((asked.prompt or "").strip(), ""))
    return found and (found[1].strip()[:_REASON_CHARACTERS] or "It gave no reason.")
