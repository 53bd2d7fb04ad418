"""ln."""

from collections.abc import Sequence

from ...runtime import tick
from ..context import Context, Unsupported
from ..declare import command
from ..options import Arguments
from ..paths import base_name, canonical, dir_name, join, relative
from ..quoting import quote, quote_if_needed
from .backups import Backups
from .operands import TARGET_OPTIONS, confirm, required, sources_and_target

NO_HARD_LINKS = "the virtual filesystem has no hard links"


def _operands(context: Context, arguments: Arguments) -> tuple[Sequence[str], str, bool]:
    operands = required(arguments, "file operand")
    if len(operands) == 1 and not arguments.last_of("target-directory", "no-target-directory"):
        return operands, ".", True
    sources, target, is_folder = sources_and_target(context, arguments)
    if is_folder and "no-dereference" in arguments and len(operands) == 2:
        is_folder = not context.fs.lstat(target).is_link
    return sources, target, is_folder


def _link(context: Context, arguments: Arguments, backups: Backups, source: str, path: str) -> None:
    fs, note = context.fs, ""
    how = arguments.last_of("force", "interactive")
    content = source
    if "relative" in arguments:
        content = relative(canonical(fs, source, "none"), canonical(fs, dir_name(path), "none"))
    if (how or backups) and (old := fs.probe(path, False)):
        if old.is_dir:
            context.fail(f"{quote_if_needed(path)}: cannot overwrite directory")
            return
        if not backups and not old.is_link and (found := fs.probe(source)) and found.ino == old.ino:
            context.fail(f"{quote(source)} and {quote(path)} are the same file")
            return
        if how == "interactive" and not confirm(context, f"ln: replace {quote(path)}? "):
            return
        if backups:
            note = f"{quote(backups.make(path))} ~ "
        elif source:
            fs.unlink(path)
    fs.symlink(content, path)
    if "verbose" in arguments:
        context.print(f"{note}{quote(path)} -> {quote(content)}")


@command(
    "ln",
    "Make symbolic links. There are no hard links.",
    usage="-s [OPTION]... TARGET... [NAME]",
    options="""
    -f, --force                       remove a file that has the name
    -i, --interactive                 ask before removing it
    -n, --no-dereference              a name that links to a directory is replaced, not entered
    -L, --logical, -P, --physical     these bear only on hard links
    -r, --relative                    link by a path relative to the link
    -s, --symbolic                    make symbolic links"""
    + TARGET_OPTIONS,
)
def ln(context: Context, arguments: Arguments) -> None:
    sources, target, is_folder = _operands(context, arguments)
    if "symbolic" not in arguments:
        raise Unsupported(f"failed to create hard link {quote(target)}: {NO_HARD_LINKS}; use 'ln -s' or 'cp'")
    backups = Backups(context, arguments)
    for source in sources:
        tick()
        path = join(target, base_name(source)) if is_folder else target
        try:
            _link(context, arguments, backups, source, path)
        except OSError as error:
            names = quote(path) if source else f"{quote(path)} -> ''"
            context.fail(f"failed to create symbolic link {names}: {error.strerror}")
