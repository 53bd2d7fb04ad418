"""mktemp."""

import errno
import random
import string

from ...streams import os_error
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..paths import join
from ..quoting import quote_value

_ATTEMPTS = 100
_LETTERS = string.ascii_letters + string.digits


def _split(template: str, suffix: str | None) -> tuple[str, int, str]:
    """What comes before the X's, how many they are, and what comes after."""
    if suffix is None:
        cut = template.rfind("X") + 1 or len(template)
        head, suffix = template[:cut], template[cut:]
    elif template.endswith("X"):
        head = template
    else:
        raise CommandError(f"with --suffix, template {quote_value(template)} must end in X")
    if "/" in suffix:
        raise CommandError(f"invalid suffix {quote_value(suffix)}, contains directory separator")
    prefix = head.rstrip("X")
    if len(head) - len(prefix) < 3:
        raise CommandError(f"too few X's in template {quote_value(head + suffix)}")
    return prefix, len(head) - len(prefix), suffix


def _folder(context: Context, arguments: Arguments, template: str) -> str | None:
    named, usual = arguments.get("p") or arguments.get("tmpdir"), context.env.get("TMPDIR")
    if "t" in arguments:
        if "/" in template:
            raise CommandError(f"invalid template, {quote_value(template)}, contains directory separator")
        return usual or named or "/tmp"
    if arguments.operands and not arguments.last_of("p", "tmpdir"):
        return None
    if template.startswith("/"):
        raise CommandError(
            f"invalid template, {quote_value(template)}; with --tmpdir, it may not be absolute"
        )
    return named or usual or "/tmp"


def _create(context: Context, arguments: Arguments, prefix: str, length: int, suffix: str) -> str:
    for _ in range(_ATTEMPTS):
        path = prefix + "".join(random.choices(_LETTERS, k=min(length, 256))) + suffix
        if context.fs.probe(path, False):
            continue
        if "dry-run" in arguments:
            return path
        if "directory" in arguments:
            context.fs.mkdir(path, 0o700)
        else:
            context.fs.open(path, "x", 0o600).close()
        return path
    raise os_error(errno.EEXIST)


@command(
    "mktemp",
    "Make a temporary file or directory, and print its name. TEMPLATE has at least three X's.",
    usage="[OPTION]... [TEMPLATE]",
    options="""
    -d, --directory      make a directory
    -p DIR               TEMPLATE is relative to DIR
    -q, --quiet          say nothing if it cannot be made
        --suffix=SUFFIX  append SUFFIX to TEMPLATE
    -t                   TEMPLATE is a name in $TMPDIR, the directory of -p, or /tmp
        --tmpdir[=DIR]   TEMPLATE is relative to DIR, $TMPDIR or /tmp
    -u, --dry-run        only print a name
    """,
)
def mktemp(context: Context, arguments: Arguments) -> None:
    template, *extra = arguments.operands or ["tmp.XXXXXXXXXX"]
    if extra:
        raise UsageError("too many templates")
    prefix, length, suffix = _split(template, arguments.get("suffix"))
    if folder := _folder(context, arguments, template):
        prefix = join(folder, prefix)
    try:
        context.print(_create(context, arguments, prefix, length, suffix))
    except OSError as error:
        context.status = 1
        if "quiet" not in arguments:
            kind = "directory" if "directory" in arguments else "file"
            shown = quote_value(prefix + "X" * length + suffix)
            context.warn(f"failed to create {kind} via template {shown}: {error.strerror}")
