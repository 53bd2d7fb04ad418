"""Commands that only start another: nohup, setsid, nice and stdbuf."""

import errno
import re
from collections.abc import Mapping, Sequence

from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote, quote_value
from ..sizes import read_size

FAILED = 125
"""The status with which such a command itself fails."""


def launch(
    context: Context,
    argv: Sequence[str],
    complaint: str = "",
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
) -> int:
    """The program's status, or 127 or 126 after a `complaint` that it is missing or cannot run."""
    if not argv:
        raise UsageError("missing operand")
    try:
        return context.run(argv, env=env, cwd=cwd)
    except OSError as error:
        context.warn(f"{complaint or quote_value(argv[0])}: {error.strerror}")
        return 127 if error.errno == errno.ENOENT else 126


@command(
    "nohup",
    "Run a command. There is no terminal here to hang up.",
    usage="COMMAND [ARG]...",
    parsing="in_order",
    error_status=FAILED,
)
def nohup(context: Context, arguments: Arguments) -> int:
    argv = arguments.operands
    return launch(context, argv, f"failed to run command {quote(''.join(argv[:1]))}")


@command(
    "setsid",
    "Run a command and wait for it. There is no terminal here to leave.",
    usage="[-w] COMMAND [ARG]...",
    options="-w, --wait  wait for the command, as it always does",
    parsing="in_order",
)
def setsid(context: Context, arguments: Arguments) -> int:
    if not arguments.operands:
        raise UsageError("no command specified")
    return launch(context, arguments.operands, f"failed to execute {arguments.operands[0]}")


@command(
    "nice",
    "Run a command, or print the niceness. All of a sandbox's commands have the same priority.",
    usage="[OPTION] [COMMAND [ARG]...]",
    options="""
        -n, --adjustment=N  the change of niceness
        -NUM                the same
    """,
    parsing="in_order",
    error_status=FAILED,
)
def nice(context: Context, arguments: Arguments) -> int:
    adjustment = arguments.get("adjustment", "0")
    if not re.fullmatch(r"\s*[-+]?[0-9]+", adjustment):
        raise CommandError(f"invalid adjustment {quote_value(adjustment)}")
    if arguments.operands:
        return launch(context, arguments.operands)
    if arguments.given:
        raise UsageError("a command must be given with an adjustment")
    context.print("0")
    return 0


@command(
    "stdbuf",
    "Run a command. Every command here lets its output go before it waits, whatever the MODE.",
    usage="OPTION... COMMAND [ARG]...",
    options="""
        -i, --input=MODE   the buffering of stdin: 0 or a size
        -o, --output=MODE  that of stdout: L, 0 or a size
        -e, --error=MODE   that of stderr
    """,
    parsing="in_order",
    error_status=FAILED,
)
def stdbuf(context: Context, arguments: Arguments) -> int:
    argv = arguments.operands
    for _, mode in arguments.given:
        if mode != "L" and read_size(mode) is None:
            raise CommandError(f"invalid mode {quote_value(mode)}")
    if argv and not arguments.given:
        raise UsageError("you must specify a buffering mode option")
    return launch(context, argv, f"failed to run command {quote_value(''.join(argv[:1]))}")
