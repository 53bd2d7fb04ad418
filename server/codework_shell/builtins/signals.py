"""`trap` and `kill`. Signals reach only the emulated processes of the same shell."""

from __future__ import annotations

from functools import partial

from codework_shell.builtins.arguments import parse_integer, parse_options
from codework_shell.builtins.jobs import find_job
from codework_shell.builtins.registry import BuiltinError, UsageError, builtin, write
from codework_shell.errors import SIGTERM
from codework_shell.process.state import State
from codework_shell.process.traps import catch_signal, run_pending
from codework_shell.process_table import Process, send_signal
from codework_shell.runtime import current, notice, tick
from codework_shell.signals import NUMBERS, SIGNALS, signal_number
from codework_shell.syntax.quoting import single_quote

_EVENTS = ("DEBUG", "ERR", "RETURN")


def _list_signals(sh: State) -> int:
    cells = [f"{number:2}) SIG{name}" for number, name in SIGNALS.items() if number]
    write(sh, "".join(cell + ("\t" if count % 5 else "\n") for count, cell in enumerate(cells, 1)) + "\n")
    return 0


def _trap_name(text: str) -> str | None:
    number = signal_number(text)
    return SIGNALS[number] if number is not None else text.upper() if text.upper() in _EVENTS else None


@builtin("trap", "[-lp] [[arg] signal_spec ...]", "Run a command on a signal, on an error or at the end.")
def trap(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "lp")
    if "l" in options:
        return _list_signals(sh)
    prints, action = "p" in options or not operands, "-"
    if not prints and not (_trap_name(operands[0]) and (len(operands) == 1 or operands[0].isdigit())):
        action, *operands = operands
        if not operands:
            raise UsageError
    shown = sh.traps if sh.inherited_traps is None else sh.inherited_traps
    status = 0
    for text in operands or [*NUMBERS, *_EVENTS]:
        tick()
        name = _trap_name(text)
        if name is None:
            sh.warn(f"trap: {text}: invalid signal specification")
            status = 1
        elif not prints:
            _set_trap(sh, name, action)
        elif name in shown:
            write(sh, f"trap -- {single_quote(shown[name])} {'SIG' * bool(NUMBERS.get(name))}{name}\n")
    return status


def _set_trap(sh: State, name: str, action: str) -> None:
    if action == "-":
        sh.traps.pop(name, None)
    else:
        sh.traps[name] = action
        current().catch_signal = partial(catch_signal, sh)
        if name == "CHLD" and action:
            notice("trap: the virtual shell sends no SIGCHLD when a job ends; use `wait -n`")
    sh.inherited_traps = None
    sh.refresh()


@builtin(
    "kill",
    "[-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]",
    "Send a signal to jobs or processes.",
)
def kill(sh: State, args: list[str]) -> int:
    if args[:1] in (["-l"], ["-L"]):
        return _translate(sh, args[1:]) if args[1:] else _list_signals(sh)
    written = str(SIGTERM)
    if args[:1] in (["-s"], ["-n"]):
        if len(args) < 2:
            raise BuiltinError(f"{args[0]}: option requires an argument")
        written, args = args[1], args[2:]
    elif args and args[0].startswith("-") and args[0] != "--":
        written, args = args[0][1:], args[1:]
    number = signal_number(written)
    if number is None:
        raise BuiltinError(f"{written}: invalid signal specification")
    targets = args[1:] if args[:1] == ["--"] else args
    if not targets:
        raise UsageError
    status = 1
    for text in targets:
        tick()
        try:
            send_signal(_processes(sh, text), number)
            status = 0
        except BuiltinError as error:
            sh.warn(f"kill: {error}")
    run_pending(sh)
    return status


def _processes(sh: State, text: str) -> list[Process]:
    pid = find_job(sh, text).pid if text.startswith("%") else parse_integer(text)
    if pid is None:
        raise BuiltinError(f"{text}: arguments must be process or job IDs")
    table = sh.process.table
    if pid > 0:
        found = [process] if (process := table.find(pid)) else []
    else:
        found = table.group(-pid or sh.process.lineage()[-1].pid)
    if not found:
        raise BuiltinError(f"({pid}) - No such process")
    return found


def _translate(sh: State, texts: list[str]) -> int:
    status = 0
    for text in texts:
        tick()
        given = parse_integer(text)
        number = signal_number(str(given - 128) if given and given > 128 else text)
        if number is None:
            sh.warn(f"kill: {text}: invalid signal specification")
            status = 1
        else:
            write(sh, f"{number if given is None else SIGNALS[number]}\n")
    return status
