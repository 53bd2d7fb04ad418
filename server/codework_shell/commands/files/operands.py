"""What the file commands share in reading their arguments and in asking the user."""

from collections.abc import Sequence

from ...text import decode
from ..context import CommandError, Context, UsageError
from ..options import Arguments
from ..paths import base_name, join
from ..quoting import quote

TARGET_OPTIONS = """
    -b, --backup[=CONTROL]            keep each file that is replaced: none, numbered, existing or simple
    -S, --suffix=SUFFIX               the suffix of a backup, instead of ~
    -t, --target-directory=DIRECTORY  put all the sources in DIRECTORY
    -T, --no-target-directory         the target is the new name, even if it is a directory
    -v, --verbose                     say what is done
"""


def required(arguments: Arguments, what: str = "operand") -> list[str]:
    if not arguments.operands:
        raise UsageError(f"missing {what}")
    return arguments.operands


def ask(context: Context, question: str) -> str:
    """Asks on stderr, reads one line of stdin, and returns its first character, or "" at the end."""
    context.write_error(question)
    first = b""
    try:
        for data in context.chunks(context.stdin):
            first = first or data[:1]
            _, newline, rest = data.partition(b"\n")
            if newline:
                context.stdin.unread(rest)
                break
    except OSError:
        return ""
    return decode(first)


def confirm(context: Context, question: str) -> bool:
    return ask(context, question) in ("y", "Y")


def sources_and_target(context: Context, arguments: Arguments) -> tuple[Sequence[str], str, bool]:
    """The operands of cp, mv, ln or install, and whether the target is a folder to put the sources in."""
    operands = required(arguments, "file operand")
    folder = arguments.get("target-directory")
    exact = "no-target-directory" in arguments
    if len(arguments.all("target-directory")) > 1:
        raise CommandError("multiple target directories specified")
    if folder is not None:
        if exact:
            raise CommandError("cannot combine --target-directory (-t) and --no-target-directory (-T)")
        if reason := _why_no_folder(context, folder):
            raise CommandError(f"target directory {quote(folder)}: {reason}")
        return operands, folder, True
    *sources, target = operands
    if not sources:
        raise UsageError(f"missing destination file operand after {quote(target)}")
    if exact:
        if len(sources) > 1:
            raise UsageError(f"extra operand {quote(operands[2])}")
        return sources, target, False
    reason = _why_no_folder(context, target)
    if reason and len(sources) > 1:
        raise CommandError(f"target {quote(target)}: {reason}")
    return sources, target, not reason


def inside(folder: str, source: str) -> str:
    """The name that a source gets in a target folder."""
    name = base_name(source)
    return join(folder, "." if name in ("..", "/") else name)


def _why_no_folder(context: Context, path: str) -> str | None:
    try:
        return None if context.fs.stat(path).is_dir else "Not a directory"
    except OSError as error:
        return error.strerror
