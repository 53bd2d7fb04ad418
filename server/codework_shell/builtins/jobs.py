"""`wait`, `jobs` and `disown`."""

from __future__ import annotations

from codework_shell.builtins.arguments import parse_integer, parse_options
from codework_shell.builtins.registry import BuiltinError, builtin, write
from codework_shell.expand import access
from codework_shell.process.jobs import forget_job, wait_for_any
from codework_shell.process.state import Job, State
from codework_shell.runtime import tick
from codework_shell.signals import NUMBERS
from codework_shell.syntax.printer import format_command
from codework_shell.syntax.words import is_name

_ENDINGS = {0: "Done", 129: "Hangup", 130: "Interrupt", 137: "Killed", 141: "Broken pipe", 143: "Terminated"}


def _listed(sh: State) -> list[Job]:
    return list(sh.jobs.values())


def find_job(sh: State, text: str) -> Job:
    """By a pid, or by `%N`, `%+`, `%-`, `%start` or `%?part`."""
    jobs, name = _listed(sh), text.removeprefix("%")
    if name == text:
        found = [job for job in sh.children.values() if str(job.pid) == text]
    elif name in ("", "%", "+", "-"):
        found = jobs[-2:][:1] if name == "-" else jobs[-1:]
    elif name.isdigit():
        found = [job for job in jobs if str(job.number) == name]
    elif name[0] == "?":
        found = [job for job in jobs if name[1:] in format_command(job.command)]
    else:
        found = [job for job in jobs if format_command(job.command).startswith(name)]
    if len(found) != 1:
        raise BuiltinError(f"{name}: ambiguous job spec" if found else f"{text}: no such job", 127)
    return found[0]


def _child(sh: State, text: str) -> Job:
    pid = find_job(sh, text).pid if text.startswith("%") else parse_integer(text)
    if pid is None:
        raise BuiltinError(f"`{text}': not a pid or valid job spec")
    if pid not in sh.children:
        raise BuiltinError(f"pid {text} is not a child of this shell", 127)
    return sh.children[pid]


def _collect(sh: State, jobs: list[Job], variable: str | None = None) -> int:
    job = wait_for_any(sh, jobs)
    if job is None:
        return 128 + NUMBERS[sh.pending_signals[0]]
    sh.jobs.pop(job.pid, None)
    if variable:
        access.assign(sh, variable, str(job.pid))
    return job.status


@builtin("wait", "[-fn] [-p var] [id ...]", "Wait for jobs, and return the status of the last.")
def wait(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "fnp:")
    variable = options.get("p")
    if variable is not None and not is_name(variable):
        raise BuiltinError(f"`{variable}': not a valid identifier")
    status, named = 0, []
    for text in operands:
        tick()
        try:
            named.append(job := _child(sh, text))
            if "n" not in options:
                status = _collect(sh, [job], variable)
        except BuiltinError as error:
            sh.warn(f"wait: {error}")
            status = error.status
    if "n" in options:
        listed = named if operands else sh.jobs.values()
        candidates = [job for job in listed if job.pid in sh.jobs and job.pid in sh.children]
        return _collect(sh, candidates, variable) if candidates else 127
    return status if operands else _wait_for_all(sh)


def _wait_for_all(sh: State) -> int:
    """The listed jobs, and the last process substitution."""
    for pid in [*sh.jobs, sh.last_job_pid]:
        tick()
        if pid in sh.children:
            status = _collect(sh, [sh.children[pid]])
            if sh.pending_signals:
                return status
    return 0


@builtin("jobs", "[-lnprs] [jobspec ...]", "List the background jobs.")
def list_jobs(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "lnprs")
    listed = _listed(sh)
    try:
        chosen = [find_job(sh, "%" + text.removeprefix("%")) for text in operands] or listed
    except BuiltinError as error:
        raise BuiltinError(str(error)) from None
    for job in chosen:
        tick()
        done = job.task.done
        if "s" in options or (done and "r" in options):
            continue
        if "p" in options:
            write(sh, f"{job.pid}\n")
            continue
        mark = "+" if job is listed[-1] else "-" if job is listed[-2] else " "
        ending = _ENDINGS.get(job.status, f"Exit {job.status}")
        pid = f"{job.pid:5}" if "l" in options else ""
        state, suffix = (ending, "") if done else ("Running", " &")
        write(sh, f"[{job.number}]{mark} {pid} {state:24}{format_command(job.command)}{suffix}\n")
        if done:
            sh.jobs.pop(job.pid, None)
    return 0


@builtin("disown", "[-h] [-ar] [jobspec ... | pid ...]", "Take jobs off the list.")
def disown(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "ahr")
    if not operands and not options.keys() & "ar" and not _listed(sh):
        raise BuiltinError("current: no such job")
    try:
        chosen = {find_job(sh, text) for text in operands}
    except BuiltinError as error:
        raise BuiltinError(str(error)) from None
    chosen = chosen or set(_listed(sh) if options.keys() & "ar" else _listed(sh)[-1:])
    for job in () if "h" in options else chosen:
        forget_job(sh, job)
    return 0
