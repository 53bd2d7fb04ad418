"""Background jobs."""

from __future__ import annotations

from codework_shell.process import lifetime
from codework_shell.process.state import Job, Run, State
from codework_shell.runtime import current, park
from codework_shell.syntax import nodes

_MOST_REMEMBERED = 8192


def start_job(sh: State, child: State, body: Run, command: nodes.Command, listed: bool = True) -> None:
    sh.vars.disown_arrays()
    child.jobs, child.loops = {}, 0
    pid = child.process.pid
    task = lifetime.start_process(child, body)
    number = next(reversed(sh.jobs.values())).number + 1 if sh.jobs else 1
    job = sh.children[pid] = Job(number if listed else 0, pid, task, command)
    if listed:
        sh.jobs[pid] = job
    sh.last_job_pid = pid
    if len(sh.children) > 2 * _MOST_REMEMBERED:
        for older in list(sh.children.values())[:-_MOST_REMEMBERED]:
            if older.task.done:
                forget_job(sh, older)


def forget_job(sh: State, job: Job) -> None:
    sh.jobs.pop(job.pid, None)
    sh.children.pop(job.pid, None)


def wait_for_any(sh: State, jobs: list[Job]) -> Job | None:
    """The first of the jobs to end, or None if a trapped signal came first."""
    wake = current().wake
    running = [job.task for job in jobs if not job.task.done]
    for task in running:
        task.on_done.append(wake)
    try:
        while not sh.pending_signals:
            if done := next((job for job in jobs if job.task.done), None):
                return done
            park()
        return None
    finally:
        for task in running:
            if not task.done:
                task.on_done.remove(wake)
