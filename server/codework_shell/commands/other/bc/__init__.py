"""GNU's bc."""

import re

from codework_shell.commands.context import Context
from codework_shell.commands.declare import command
from codework_shell.commands.options import Arguments
from codework_shell.text import decode
from codework_shell.tuning import shortcut_up_to

from .calculations import calculate
from .state import State
from .statements import Halt, Interpreter

_LONGEST_CALCULATION = shortcut_up_to(500)
_LINE_LENGTH = re.compile("0|[3-9]|[1-9][0-9]{1,8}")


@command(
    "bc",
    "Calculate with any precision. It runs the files, and then stdin.",
    options="""
        -l, --mathlib   define s, c, a, l, e and j, and set the scale to 20
        -q, --quiet     print no banner, as is the default
        -s, --standard  refuse the names, keywords and operators that POSIX lacks
        -w, --warn      warn of them
        -h, --help      show this help
        -v, --version   show the version

        BC_LINE_LENGTH sets where long numbers are broken, and 0 keeps them whole.
    """,
)
def bc(context: Context, arguments: Arguments) -> None:
    length = context.env.get("BC_LINE_LENGTH", "")
    line_length = int(length) if _LINE_LENGTH.fullmatch(length) else 70
    state = State(context, "mathlib" in arguments, line_length)
    strictness = "standard" if "standard" in arguments else arguments.last_of("warn")
    try:
        for path in arguments.operands:
            try:
                text = context.fs.read_bytes(path)
            except OSError:
                context.write_error(f"File {path} is unavailable.\n")
                context.status = 1
                return
            _run(context, state, path, text, strictness)
        text = context.stdin.read_all()
        short = len(text) <= _LONGEST_CALCULATION and not arguments.operands
        if short and (value := calculate(decode(text), state.settings["scale"])) is not None:
            state.show(value, "\n")
        else:
            _run(context, state, "(standard_in)", text, strictness)
    except Halt:
        pass


def _run(context: Context, state: State, name: str, text: bytes, strictness: str | None) -> None:
    Interpreter(decode(text), state).run(
        lambda line, message: context.write_error(f"{name} {line}: {message}\n"), strictness
    )
