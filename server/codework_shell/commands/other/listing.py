"""What `ps` and `pgrep` share."""

from ...process_table import Process
from ...runtime import sleep, tick
from ...stat import UID, USER
from ..context import Context

_START_SECONDS = 0.003
_LONGEST_LINE = 128 * 1024


def living(context: Context) -> list[Process]:
    """In the order of their pids. A real program takes a moment to start, in which new jobs get going."""
    sleep(_START_SECONDS)
    return sorted(context.launcher.process.table.living, key=lambda process: process.pid)


def command_line(process: Process) -> str:
    words, length = [], 0
    for word in process.argv:
        tick()
        words.append(word[: _LONGEST_LINE - length])
        if (length := length + len(words[-1]) + 1) >= _LONGEST_LINE:
            break
    return " ".join(words).replace("\n", " ")


def group_id(process: Process) -> int:
    """Each exec or session is one process group, and one session."""
    return process.lineage()[-1].pid


def items(lists: list[str]) -> list[str]:
    return [item for text in lists for item in text.replace(",", " ").split()]


def names_the_user(lists: list[str]) -> bool:
    return not {USER, str(UID)}.isdisjoint(items(lists))
