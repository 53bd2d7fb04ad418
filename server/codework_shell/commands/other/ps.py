"""ps, with the layouts of procps. Processor time and memory belong to the daemon, and show as 0."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ...dates import NANOS, Zone, find_zone, strftime
from ...process_table import Process
from ...runtime import tick
from ...stat import UID, USER
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from ..text.old_forms import rewriting
from .listing import command_line, group_id, items, living, names_the_user


class _Column(NamedTuple):
    title: str
    width: int
    """Negative for one that is set to the left."""
    value: Callable[[Process], Any]


def _elapsed(process: Process) -> str:
    minutes, seconds = divmod(int(time.time() - process.started), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    return f"{days}-" * bool(days) + f"{hours:02}:" * bool(days or hours) + f"{minutes:02}:{seconds:02}"


def _started(layout: str, zone: Zone, process: Process) -> str:
    return strftime(layout, int(process.started) * NANOS, zone)


def _columns(context: Context) -> dict[str, _Column]:
    def state(process: Process) -> str:
        return "R" if process is context.launcher.process else "S"

    zone = find_zone(context.env.get("TZ"))
    table = {
        "pid": _Column("PID", 7, lambda process: process.pid),
        "ppid": _Column("PPID", 7, lambda process: process.parent_pid),
        "pgid pgrp": _Column("PGID", 7, group_id),
        "sid sess session": _Column("SID", 7, group_id),
        "comm ucomm": _Column("COMMAND", -15, lambda process: process.name),
        "ucmd": _Column("CMD", -15, lambda process: process.name),
        "args command": _Column("COMMAND", -27, command_line),
        "cmd": _Column("CMD", -27, command_line),
        "user euser uname": _Column("USER", -8, lambda _: USER),
        "uid euid": _Column("UID", 5, lambda _: UID),
        "stat": _Column("STAT", -4, state),
        "state s": _Column("S", -1, state),
        "tty tt": _Column("TT", -8, lambda _: "?"),
        "tname": _Column("TTY", -8, lambda _: "?"),
        "time cputime": _Column("TIME", 8, lambda _: "00:00:00"),
        "bsdtime": _Column("TIME", 6, lambda _: "0:00"),
        "etime": _Column("ELAPSED", 11, _elapsed),
        "etimes": _Column("ELAPSED", 7, lambda process: int(time.time() - process.started)),
        "start": _Column("STARTED", 8, partial(_started, "%T", zone)),
        "lstart": _Column("STARTED", 24, partial(_started, "%a %b %e %T %Y", zone)),
        "start_time": _Column("START", -5, partial(_started, "%R", zone)),
        "stime": _Column("STIME", -5, partial(_started, "%R", zone)),
        "%cpu pcpu": _Column("%CPU", 4, lambda _: "0.0"),
        "%mem pmem": _Column("%MEM", 4, lambda _: "0.0"),
        "c": _Column("C", 2, lambda _: 0),
        "ni nice": _Column("NI", 3, lambda _: 0),
        "rss": _Column("RSS", 5, lambda _: 0),
        "vsz": _Column("VSZ", 6, lambda _: 0),
    }
    return {name: column for names, column in table.items() for name in names.split()}


_LAYOUTS = {
    "user-format": "user,pid,%cpu,%mem,vsz,rss,tname,stat,start_time,bsdtime,args",
    "f": "user=UID,pid,ppid,c,stime,tname,time,cmd",
    "bsd": "pid,tname,stat,bsdtime,args",
    "": "pid,tname,time,ucmd",
}
_BSD_LETTERS = {"a": "-e", "x": "-e", "u": "--user-format", "w": "-w", "f": "--forest", "h": "--no-headers"}
_TAKES_VALUE = re.compile(r"-[a-zA-Z]*[oupqCU]|--(?:format|sort|p?pid|user|quick-pid)")


def _without_bsd_words(words: list[str]) -> list[str]:
    """Turns `aux`, `axo LIST` and a bare pid into options."""
    rewritten: list[str] = []
    for word in words:
        if rewritten and _TAKES_VALUE.fullmatch(rewritten[-1]):
            rewritten.append(word)
        elif re.fullmatch("[0-9,]+", word):
            rewritten += "--bsd", "-p", word
        elif re.fullmatch("[axuwfh]*[op]?|-auxw*", word):
            rewritten += "--bsd", *(_BSD_LETTERS.get(letter, f"-{letter}") for letter in word.lstrip("-"))
        else:
            rewritten.append(word)
    return rewritten


def _selected(context: Context, arguments: Arguments) -> list[Process]:
    """Each way of choosing adds to the others."""
    pids, parents, names = (items(arguments.all(key)) for key in ("pid", "ppid", "C"))
    if not all(re.fullmatch("[0-9]{1,18}", text) for text in pids + parents) or "" in arguments.all("pid"):
        raise CommandError("error: process ID list syntax error")
    every = "e" in arguments or not arguments.last_of("pid", "ppid", "C", "user")
    if every or names_the_user(arguments.all("user")):
        return living(context)
    wanted, wanted_parents = set(map(int, pids)), set(map(int, parents))
    short_names = {name[:15] for name in names}
    return [
        p
        for p in living(context)
        if p.pid in wanted or p.parent_pid in wanted_parents or p.name in short_names
    ]


def _column(known: dict[str, _Column], text: str) -> _Column:
    """`NAME`, with an optional `:WIDTH` and `=TITLE`."""
    found = re.fullmatch(r"([^:=]*)(?::([0-9]{1,4}))?(?:=(.*))?", text)
    if not found or found[1] not in known:
        raise CommandError(f'error: unknown user-defined format specifier "{text}"')
    title, width, value = known[found[1]]
    title = title if found[3] is None else found[3]
    size = max(int(found[2] or abs(width)), len(title))
    return _Column(title, size if width > 0 else -size, value)


def _row(columns: list[_Column], cells: list[str]) -> str:
    tick()
    padded = [
        cell.rjust(width) if width > 0 else cell[:-width].ljust(-width)
        for (_, width, _), cell in zip(columns, cells, strict=True)
    ]
    return " ".join(padded if columns[-1].width > 0 else [*padded[:-1], cells[-1]])


@rewriting(_without_bsd_words)
@command(
    "ps",
    "List the sandbox's processes, whichever exec started them. BSD's forms, such as `ps aux`, work too.",
    usage="[OPTION]...",
    options="""
        -e, -A, -a, -x           all of them, the default
        -p, -q, --pid=PIDS       these
            --ppid=PIDS          the children of these
        -C NAMES                 those with these names
        -u, -U, --user=USERS     those of these users
        -f                       more columns
            --user-format        the columns of `ps aux`
            --bsd                the columns of `ps ax`
        -o, --format=COLUMNS     pid, ppid, pgid, comm, args, stat, etime, user and so on; NAME= has no title
            --sort=COLUMNS       sort by these, and by -NAME in reverse
        -h, --no-headers, --no-header, --no-heading  print no titles
        -w, -H, --forest         accepted
    """,
)
def ps(context: Context, arguments: Arguments) -> int:
    if arguments.operands:
        raise CommandError("error: unsupported option (BSD syntax)")
    known = _columns(context)
    layout = next(layout for key, layout in _LAYOUTS.items() if not key or key in arguments)
    columns = [_column(known, text) for text in items(arguments.all("format")) or layout.split(",")]
    processes = _selected(context, arguments)
    for key in reversed(items(arguments.all("sort"))):
        processes.sort(key=_column(known, key.lstrip("+-")).value, reverse=key[0] == "-")
    if "no-headers" not in arguments and any(column.title for column in columns):
        context.print(_row(columns, [column.title for column in columns]))
    for process in processes:
        context.print(_row(columns, [str(column.value(process)) for column in columns]))
    return 0 if processes else 1
