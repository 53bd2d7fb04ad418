"""Which tasks a retry takes, and where each begins again."""

from __future__ import annotations

from msgspec.structs import replace

from codework_protocol.backlogs import ENDED, LANDED, RetryTasks
from codework_protocol.errors import InvalidParams

from ..store.backlogs import StoredTask, TaskProgress
from .backlog import Backlog
from .order import check_names


def tasks_anew(backlog: Backlog, params: RetryTasks) -> list[StoredTask]:
    """Those that were chosen, and those that were skipped because of them."""
    check_names(params.tasks, backlog.tasks)
    lost = {
        name: task for name, task in backlog.tasks.items() if task.info.status in set(ENDED) - set(LANDED)
    }
    chosen = set(lost if params.tasks is None else params.tasks)
    for name in params.tasks or []:
        if name not in lost:
            raise InvalidParams(
                f"The task {name!r} is {backlog.tasks[name].info.status}, so it needs no retry."
            )
    if not (chosen or (backlog.info.status == "running" and (params.max_cost_usd or params.max_tokens))):
        raise InvalidParams("No task has failed, or was skipped or cancelled.")
    while freed := {
        name
        for name, task in lost.items()
        if name not in chosen and task.info.status == "skipped" and _is_freed(task, set(lost), chosen)
    }:
        chosen |= freed
    for name in chosen:
        if awaited := [each for each in lost[name].info.after if each in lost and each not in chosen]:
            raise InvalidParams(f"The task {name!r} waits for {awaited[0]!r}. Retry that one too.")
    return [_anew(task) for name, task in lost.items() if name in chosen]


def _is_freed(task: StoredTask, lost: set[str], chosen: set[str]) -> bool:
    awaited = lost.intersection(task.info.after)
    return bool(awaited) and awaited <= chosen


def _anew(task: StoredTask) -> StoredTask:
    """On the branch that it has. Work that had passed its check is checked again, and not done again."""
    before = task.progress
    progress = TaskProgress(conflicts=before.conflicts)
    passed = before.step in ("reviewing", "updating", "merging", "pushing")
    if passed and not (before.error and before.error.kind == "rejected"):
        progress.after_preparing = "checking"
        progress.author_run_id, progress.reviewed = before.author_run_id, before.reviewed
    info = replace(task.info, status="waiting", stage=None, error=None, notices=[], ended_at=None)
    return replace(task, info=replace(info, started_at=None), progress=progress)
