"""mkdir and rmdir."""

import errno
import re
from collections.abc import Callable

from ...fs import Files
from ...runtime import tick
from ...streams import os_error
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from ..paths import dir_name, strip_slashes
from ..quoting import quote, quote_value
from .modes import Mode
from .operands import required

_PARENT_END = re.compile(r"(?<=[^/])/(?=/*[^/])")


def make_with_parents(fs: Files, path: str, on_made: Callable[[str], None] | None = None) -> bool:
    """Returns whether the last folder is new. An `OSError` names the folder that could not be made."""
    made = False
    if fs.is_dir(path):
        return made
    parents = [] if fs.is_dir(dir_name(path)) else [match.start() for match in _PARENT_END.finditer(path)]
    for end in [*parents, len(path)]:
        tick()
        folder, is_last = path[:end], end == len(path)
        try:
            fs.mkdir(folder)
        except OSError as error:
            existing = fs.probe(folder)
            if existing and existing.is_dir:
                continue
            code = errno.ENOTDIR if existing and not is_last else error.errno
            raise os_error(code or errno.EEXIST, folder) from None
        if not is_last and fs.umask & 0o300:
            fs.chmod(folder, 0o777 & ~fs.umask | 0o300)
        if on_made:
            on_made(folder)
        made = is_last
    return made


@command(
    "mkdir",
    "Make directories.",
    usage="[OPTION]... DIRECTORY...",
    options="""
    -m, --mode=MODE  set the mode, as chmod would
    -p, --parents    make missing parents; a directory that exists is no error
    -v, --verbose    name each directory that is made
    """,
)
def mkdir(context: Context, arguments: Arguments) -> None:
    fs, operands, mode = context.fs, required(arguments), None
    if (text := arguments.get("mode")) is not None:
        try:
            mode = Mode(text).apply(0o777, True, fs.umask)
        except ValueError:
            raise CommandError(f"invalid mode {quote_value(text)}") from None

    def announce(path: str) -> None:
        if "verbose" in arguments:
            context.print(f"mkdir: created directory {quote(path)}")

    for path in operands:
        tick()
        try:
            if "parents" not in arguments:
                fs.mkdir(path)
                announce(path)
            elif not make_with_parents(fs, path, announce):
                continue
            if mode is not None:
                fs.chmod(path, mode)
        except OSError as error:
            failed = error.filename if "parents" in arguments else path
            context.fail(f"cannot create directory {quote_value(failed)}: {error.strerror}")


@command(
    "rmdir",
    "Remove empty directories.",
    usage="[OPTION]... DIRECTORY...",
    options="""
        --ignore-fail-on-non-empty  a directory that is not empty is no error
    -p, --parents                   then remove each directory that the path names above it
    -v, --verbose                   name each directory
    """,
)
def rmdir(context: Context, arguments: Arguments) -> None:
    for operand in required(arguments):
        path, kind = operand, ""
        while _remove_folder(context, arguments, path, kind) and "parents" in arguments:
            head, slash, _ = path.rstrip("/").rpartition("/")
            if not slash:
                break
            path, kind = strip_slashes(head + slash), "directory "


def _remove_folder(context: Context, arguments: Arguments, path: str, kind: str) -> bool:
    tick()
    if "verbose" in arguments:
        context.print(f"rmdir: removing directory, {quote(path)}")
    try:
        context.fs.rmdir(path)
    except OSError as error:
        reason = error.strerror
        if error.errno == errno.ENOTDIR and path.endswith("/") and context.fs.is_dir(path):
            reason = "Symbolic link not followed"
        if error.errno != errno.ENOTEMPTY or "ignore-fail-on-non-empty" not in arguments:
            context.fail(f"failed to remove {kind}{quote(path)}: {reason}")
        return False
    return True
