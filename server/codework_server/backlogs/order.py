"""Refuses a list of tasks that could not be carried out in any order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter

from codework_protocol.backlogs import MOST_TASKS, TaskSpec
from codework_protocol.errors import InvalidParams


def check_tasks(tasks: Sequence[TaskSpec], present: Collection[str] = ()) -> None:
    """`present` are the names of the tasks that the backlog has already."""
    if not tasks:
        raise InvalidParams("The list of tasks is empty.")
    names = Counter([*present, *(task.name for task in tasks)])
    if names.total() > MOST_TASKS:
        raise InvalidParams(f"A backlog holds at most {MOST_TASKS} tasks, and this makes {names.total()}.")
    if repeated := [name for name, count in names.items() if count > 1]:
        raise InvalidParams(f"More than one task is named {repeated[0]!r}.")
    for task in tasks:
        if unknown := [name for name in task.after if name not in names]:
            raise InvalidParams(
                f"The task {task.name!r} waits for {unknown[0]!r}, and no task has that name."
            )
    try:
        TopologicalSorter({task.name: task.after for task in tasks}).prepare()
    except CycleError as error:
        cycle = ", which waits for ".join(map(repr, reversed(error.args[1])))
        raise InvalidParams(f"The tasks wait for each other in a cycle: {cycle}.") from None


def check_names(chosen: Sequence[str] | None, present: Collection[str]) -> None:
    if unknown := [name for name in chosen or [] if name not in present]:
        raise InvalidParams(f"The backlog has no task {unknown[0]!r}.")
