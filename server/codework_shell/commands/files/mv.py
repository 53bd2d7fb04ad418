"""mv."""

import errno

from ...runtime import tick
from ..context import Context
from ..declare import command
from ..options import Arguments
from ..paths import strip_slashes
from ..quoting import quote
from .copying import Refused, Replacer
from .operands import TARGET_OPTIONS, inside, sources_and_target


def _move(context: Context, replacer: Replacer, source: str, target: str, verbose: bool) -> None:
    fs, note = context.fs, ""
    try:
        found = fs.lstat(source)
    except OSError as error:
        raise Refused(f"cannot stat {quote(source)}: {error.strerror}") from None
    if old := fs.probe(target, False):
        if found.is_link and not old.is_link and (linked := fs.probe(source)) and linked.ino == old.ino:
            raise Refused(f"{quote(source)} and {quote(target)} are the same file")
        if not replacer.allows(source, found, target, old):
            return
        if replacer.backups:
            note = replacer.back_up(target)
    try:
        fs.rename(source, target)
    except OSError as error:
        if error.errno == errno.EINVAL:
            raise Refused(
                f"cannot move {quote(source)} to a subdirectory of itself, {quote(target)}"
            ) from None
        raise Refused(f"cannot move {quote(source)} to {quote(target)}: {error.strerror}") from None
    replacer.created.add(target)
    if verbose:
        context.print(f"renamed {quote(source)} -> {quote(target)}{note}")


@command(
    "mv",
    "Move or rename files.",
    usage="[OPTION]... SOURCE... TARGET",
    options="""
    -f, --force                       do not ask before overwriting
    -i, --interactive                 ask before overwriting
    -n, --no-clobber                  overwrite nothing
        --strip-trailing-slashes      drop the slashes at the end of each source
    -u, --update[=WHICH]              replace only older targets, or all, or none"""
    + TARGET_OPTIONS,
)
def mv(context: Context, arguments: Arguments) -> None:
    replacer = Replacer(context, arguments)
    sources, target, is_folder = sources_and_target(context, arguments)
    for source in sources:
        tick()
        if "strip-trailing-slashes" in arguments:
            source = strip_slashes(source)
        try:
            path = inside(target, source) if is_folder else target
            _move(context, replacer, source, path, "verbose" in arguments)
        except Refused as refusal:
            context.fail(str(refusal))
