"""pgrep, pkill, killall and pidof."""

import re
from collections.abc import Callable

from ...errors import SIGTERM
from ...patterns import Dialect, PatternError, compile_pattern
from ...process_table import Process, send_signal
from ...signals import signal_number
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..text.old_forms import rewriting
from .listing import command_line, group_id, items, living, names_the_user

_SELECTING = """
    -f, --full           match the whole command line, not only the name
    -x, --exact          match all of it
    -i, --ignore-case    ignore case
    -n, --newest         only the last to start
    -o, --oldest         only the first to start
    -c, --count          print how many there are
    -P, --parent=PIDS    only children of these
    -g, --pgroup=IDS     only in these groups; 0 is this command's
    -s, --session=IDS    the same: each exec is one group and one session
    -u, --euid=USERS     only of these users
    -U, --uid=USERS      the same
    -F, --pidfile=FILE   only the process whose pid is in FILE
"""
_IDS: dict[str, Callable[[Process], int]] = {
    "parent": lambda process: process.parent_pid,
    "pgroup": group_id,
    "session": group_id,
    "pidfile": lambda process: process.pid,
}


def _ids(context: Context, arguments: Arguments, key: str) -> set[int]:
    texts = arguments.all(key)
    if key == "pidfile":
        try:
            with context.open(texts[-1]) as stream:
                texts = [stream.read(32).decode("latin-1")]
        except OSError:
            texts = []
        if not re.fullmatch(r"\s*[0-9]{1,18}\s*", "".join(texts)):
            raise CommandError("pidfile not valid", 1)
    for text in items(texts):
        if not re.fullmatch("[0-9]{1,18}", text):
            raise UsageError(f"not a number: {text}")
    own_group = 0 if key == "parent" else group_id(context.launcher.process)
    return {int(text) or own_group for text in items(texts)}


def _matcher(context: Context, arguments: Arguments) -> Callable[[Process], bool]:
    if len(arguments.operands) > 1:
        raise UsageError("only one pattern can be provided")
    if not arguments.operands and not arguments.last_of(*_IDS, "euid", "uid", "newest", "oldest"):
        raise UsageError("no matching criteria specified")
    source = "".join(arguments.operands)
    try:
        pattern = compile_pattern(
            f"^({source})$" if source and "exact" in arguments else source,
            Dialect.EXTENDED,
            ignore_case="ignore-case" in arguments,
        )
    except PatternError as error:
        raise CommandError(f"regex error: {error}") from None
    wanted = [(_IDS[key], _ids(context, arguments, key)) for key in _IDS if key in arguments]
    of_the_user = all(names_the_user(arguments.all(key)) for key in ("euid", "uid") if key in arguments)

    def matches(process: Process) -> bool:
        text = command_line(process) if "full" in arguments else process.name
        return (
            of_the_user
            and all(id_of(process) in ids for id_of, ids in wanted)
            and pattern.search(text) is not None
        )

    return matches


def _selected(context: Context, arguments: Arguments) -> list[Process]:
    matches, own = _matcher(context, arguments), context.launcher.process
    found = [p for p in living(context) if p is not own and matches(p) != ("inverse" in arguments)]
    if not found and "full" not in arguments and len("".join(arguments.operands)) > 15:
        context.warn(
            "pattern that searches for process name longer than 15 characters will result in zero matches"
        )
        context.write_error(f"Try `{context.name} -f' option to match against the complete command line.\n")
    if found and (end := arguments.last_of("newest", "oldest")):
        return [(max if end == "newest" else min)(found, key=lambda process: process.started)]
    return found


@command(
    "pgrep",
    "Print the pids of the sandbox's processes that match an extended regex.",
    usage="[OPTION]... [PATTERN]",
    options=_SELECTING
    + """\
    -l, --list-name      print the name too
    -a, --list-full      print the command line too
    -d, --delimiter=TEXT  put TEXT between them, not a newline
    -v, --inverse        those that do not match
""",
    error_status=2,
)
def pgrep(context: Context, arguments: Arguments) -> int:
    found = _selected(context, arguments)
    if "count" in arguments:
        context.print(str(len(found)))
    elif found:
        context.print(arguments.get("delimiter", "\n").join(_line(process, arguments) for process in found))
    return 0 if found else 1


def _line(process: Process, arguments: Arguments) -> str:
    if "list-full" in arguments:
        return f"{process.pid} {command_line(process)}"
    return f"{process.pid} {process.name}" if "list-name" in arguments else str(process.pid)


def _signal_as_option(words: list[str]) -> list[str]:
    """`-9` and `-TERM` may stand anywhere."""
    for at, word in enumerate(words):
        if word == "--":
            break
        if word[:1] == "-" and signal_number(word[1:]) is not None:
            return [*words[:at], f"--signal={word[1:]}", *words[at + 1 :]]
    return words


@rewriting(_signal_as_option)
@command(
    "pkill",
    "Signal the sandbox's processes that match an extended regex.",
    usage="[-SIGNAL] [OPTION]... [PATTERN]",
    options=_SELECTING
    + """\
    -e, --echo           say which were signalled
        --signal=SIGNAL  the signal to send, TERM by default
""",
    error_status=2,
)
def pkill(context: Context, arguments: Arguments) -> int:
    number = signal_number(name := arguments.get("signal", str(SIGTERM)))
    if number is None:
        raise UsageError(f'Unknown signal "{name}".')
    found = _selected(context, arguments)
    for process in found if "echo" in arguments else ():
        context.print(f"{process.name} killed (pid {process.pid})")
    if "count" in arguments:
        context.print(str(len(found)))
    send_signal(found, number)
    return 0 if found else 1


@rewriting(_signal_as_option)
@command(
    "killall",
    "Signal the sandbox's processes that have these names.",
    usage="[-SIGNAL] [OPTION]... NAME...",
    options="""
        -s, --signal=SIGNAL  the signal to send, TERM by default
        -q, --quiet          say nothing of a name that no process has
    """,
)
def killall(context: Context, arguments: Arguments) -> None:
    number = signal_number(name := arguments.get("signal", str(SIGTERM)))
    if number is None:
        raise CommandError(f"{name}: unknown signal")
    if not arguments.operands:
        raise UsageError("missing operand")
    processes = [process for process in living(context) if process is not context.launcher.process]
    for operand in arguments.operands:
        if found := [process for process in processes if process.name == operand[:15]]:
            send_signal(found, number)
        else:
            context.write_error("" if "quiet" in arguments else f"{operand}: no process found\n")
            context.status = 1


@command(
    "pidof",
    "Print the pids of the sandbox's processes that run these programs, newest first.",
    usage="[OPTION]... NAME...",
    options="""
        -s, --single-shot  only one for each name
        -q, --quiet        print nothing
        -x                 find scripts by their names too
    """,
)
def pidof(context: Context, arguments: Arguments) -> int:
    processes, pids = living(context)[::-1], []
    for operand in arguments.operands:
        name = operand.rpartition("/")[2]
        pids += [
            str(process.pid)
            for process in processes
            if name == process.argv[0].rpartition("/")[2] or ("x" in arguments and name[:15] == process.name)
        ][: 1 if "single-shot" in arguments else None]
    if pids and "quiet" not in arguments:
        context.print(" ".join(pids))
    return 0 if pids else 1
