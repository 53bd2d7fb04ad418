"""chmod, and chown and chgrp for the one user."""

import re
from collections.abc import Iterator
from stat import filemode

from ...stat import UID, USER, Stat
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote, quote_if_needed, quote_value
from ..walk import Entry, walk
from .modes import Mode

_OPTIONS = """
    -c, --changes           say what changes
    -f, --silent, --quiet   keep most errors quiet
        --no-preserve-root  treat / like any directory (the default)
        --preserve-root     refuse to go through /
        --reference=FILE    take the new value from FILE
    -R, --recursive         change directories and what is in them
    -v, --verbose           say what happens to each file
"""
_LINK_OPTIONS = """\
        --dereference       change what a link leads to (the default)
    -h, --no-dereference    change links themselves
    -P                      follow no link in a directory (the default)
"""
_DASHED_MODE = re.compile(r"-[rwxXstugoa0-7,+=].*")


def _complain(context: Context, arguments: Arguments, message: str) -> None:
    context.status = 1
    if "silent" not in arguments:
        context.warn(message)


def _setting_and_files(arguments: Arguments) -> tuple[str, list[str]]:
    """The mode or owner, which is "" if --reference gives it, and the files."""
    operands = ["", *arguments.operands] if "reference" in arguments else arguments.operands
    if len(operands) < 2:
        after = f" after {quote_value(operands[0])}" if any(operands) else ""
        raise UsageError(f"missing operand{after}")
    return operands[0], operands[1:]


def reference_stat(context: Context, path: str, follow: bool = True) -> Stat:
    try:
        return context.fs.stat(path, follow)
    except OSError as error:
        raise CommandError(f"failed to get attributes of {quote(path)}: {error.strerror}") from None


def _entries(context: Context, arguments: Arguments, paths: list[str]) -> Iterator[Entry]:
    def unreadable(entry: Entry, error: OSError) -> None:
        _complain(context, arguments, f"cannot read directory {quote(entry.path)}: {error.strerror}")

    for path in paths:
        try:
            found = context.fs.stat(path, "no-dereference" not in arguments)
        except OSError as error:
            if context.name == "chmod" and context.fs.probe(path, False):
                _complain(context, arguments, f"cannot operate on dangling symlink {quote(path)}")
            else:
                _complain(context, arguments, f"cannot access {quote(path)}: {error.strerror}")
            if context.name == "chmod" and arguments.last_of("changes", "verbose") == "verbose":
                context.print(f"{quote(path)} could not be accessed")
            continue
        guarded = arguments.last_of("preserve-root", "no-preserve-root") == "preserve-root"
        if guarded and "recursive" in arguments and context.fs.realpath(path) == "/":
            context.fail(f"it is dangerous to operate recursively on {quote(path)}")
            context.warn("use --no-preserve-root to override this failsafe")
            continue
        for entry in walk(context.fs, path, found, unreadable):
            entry.descend &= "recursive" in arguments
            yield entry


def _describe(mode: int) -> str:
    return f"{mode:04o} ({filemode(mode)[1:]})"


@command(
    "chmod",
    "Change the mode of files. MODE is octal, or clauses of the form [ugoa]*([-+=]([rwxXst]*|[ugo]))+.",
    usage="[OPTION]... MODE[,MODE]... FILE...",
    options=_OPTIONS,
    parsing="raw",
)
def chmod(context: Context, raw: Arguments) -> None:
    words = raw.operands
    end = words.index("--") if "--" in words else len(words)
    dashed = [word for word in words[:end] if _DASHED_MODE.fullmatch(word)]
    arguments = chmod.table.parse([word for word in words[:end] if word not in dashed] + words[end:])
    if dashed:
        arguments.operands.insert(0, ",".join(dashed))
    text, paths = _setting_and_files(arguments)
    if (reference := arguments.get("reference")) is not None:
        text = f"={reference_stat(context, reference).permissions:o}"
    try:
        mode = Mode(text)
    except ValueError:
        raise UsageError(f"invalid mode: {quote_value(text)}") from None
    for entry in _entries(context, arguments, paths):
        _change_mode(context, arguments, entry, mode, bool(dashed))


def _change_mode(context: Context, arguments: Arguments, entry: Entry, mode: Mode, dashed: bool) -> None:
    path, old = entry.path, entry.stat.permissions
    talk = arguments.last_of("changes", "verbose")
    if entry.stat.is_link:
        if talk == "verbose":
            context.print(f"neither symbolic link {quote(path)} nor referent has been changed")
        return
    new = mode.apply(old, entry.stat.is_dir, context.fs.umask)
    try:
        context.fs.chmod(path, new)
    except OSError as error:
        _complain(context, arguments, f"changing permissions of {quote(path)}: {error.strerror}")
        return
    if talk and new != old:
        context.print(f"mode of {quote(path)} changed from {_describe(old)} to {_describe(new)}")
    elif talk == "verbose":
        context.print(f"mode of {quote(path)} retained as {_describe(new)}")
    if dashed and new & ~(expected := mode.apply(old, entry.stat.is_dir)):
        context.fail(
            f"{quote_if_needed(path)}: new permissions are {filemode(new)[1:]}, not {filemode(expected)[1:]}"
        )


def _change_owner(context: Context, arguments: Arguments, kinds: tuple[str, ...], noun: str) -> None:
    """Naming the one user changes nothing, and giving a file away is not permitted."""
    text, paths = _setting_and_files(arguments)
    if (reference := arguments.get("reference")) is not None:
        reference_stat(context, reference)
    names = text.split(":", len(kinds) - 1)
    for name, kind in zip(names, kinds, strict=False):
        if name not in ("", USER, "root") and not name.isdigit():
            raise CommandError(f"invalid {kind}: {quote_value(text)}")
    permitted = all(name in ("", USER, str(UID)) for name in names)
    if not permitted:
        context.notice(f"every file belongs to the one user, {USER}")
    for entry in _entries(context, arguments, paths):
        if not permitted:
            _complain(context, arguments, f"changing {noun} of {quote(entry.path)}: Operation not permitted")
        elif "verbose" in arguments:
            context.print(f"{noun} of {quote(entry.path)} retained as {text or USER}")


@command(
    "chown",
    "Change the owner of files. There is one user, who cannot give a file away.",
    usage="[OPTION]... [OWNER][:GROUP] FILE...",
    options=_OPTIONS + _LINK_OPTIONS,
)
def chown(context: Context, arguments: Arguments) -> None:
    _change_owner(context, arguments, ("user", "group"), "ownership")


@command(
    "chgrp",
    "Change the group of files. There is one group.",
    usage="[OPTION]... GROUP FILE...",
    options=_OPTIONS + _LINK_OPTIONS,
)
def chgrp(context: Context, arguments: Arguments) -> None:
    _change_owner(context, arguments, ("group",), "group")
