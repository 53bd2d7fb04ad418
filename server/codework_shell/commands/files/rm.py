"""rm and unlink."""

import errno

from ...runtime import tick
from ..choices import choose
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..paths import base_name
from ..quoting import quote, quote_value
from ..walk import Entry, walk
from .describe import kind_of
from .operands import confirm, required


class _Remover:
    def __init__(self, context: Context, arguments: Arguments) -> None:
        self._context = context
        self.recursive = "recursive" in arguments
        self._empty_folders = "dir" in arguments
        self._verbose = "verbose" in arguments
        self._guard_root = arguments.last_of("preserve-root", "no-preserve-root") != "no-preserve-root"
        self._kept_above = 0
        """The folders being visited at a lesser depth than this hold something that stays."""
        self.force, self.asking = False, "never"
        for key, value in arguments.given:
            if key == "force":
                self.force, self.asking = True, "never"
            elif key in ("i", "I", "interactive"):
                when = "once" if key == "I" else value or "always"
                self.asking = choose("--interactive", when, ("never no none", "once", "always yes"))
                self.force = self.force and self.asking == "never"

    def remove(self, path: str) -> None:
        context, fs = self._context, self._context.fs
        try:
            found = fs.lstat(path)
        except OSError as error:
            if not self.force or error.errno not in (errno.ENOENT, errno.ENOTDIR):
                context.fail(f"cannot remove {quote(path)}: {error.strerror}")
            return
        if not found.is_dir:
            self._delete(Entry(path, path, found, 0))
        elif not (self.recursive or self._empty_folders):
            context.fail(f"cannot remove {quote(path)}: Is a directory")
        elif base_name(path) in (".", ".."):
            context.fail(f"refusing to remove '.' or '..' directory: skipping {quote(path)}")
        elif not self.recursive:
            self._delete(Entry(path, path, found, 0))
        elif self._guard_root and found.ino == fs.stat("/").ino:
            same = "" if path == "/" else " (same as '/')"
            context.fail(f"it is dangerous to operate recursively on {quote(path)}{same}")
            context.fail("use --no-preserve-root to override this failsafe")
        else:
            self._kept_above = 0
            for entry in walk(fs, path, found, self._unreadable, leave=True):
                self._visit(entry)

    def _visit(self, entry: Entry) -> None:
        if entry.leaving and entry.depth < self._kept_above:
            self._kept_above = entry.depth
        elif entry.leaving or not entry.descend:
            self._delete(entry)
        elif (
            self.asking == "always"
            and self._context.fs.listdir(entry.path)
            and not confirm(self._context, f"rm: descend into directory {quote(entry.path)}? ")
        ):
            entry.descend, self._kept_above = False, entry.depth

    def _unreadable(self, entry: Entry, error: OSError) -> None:
        """An empty folder can go without being read. Any other has to stay."""
        try:
            self._context.fs.rmdir(entry.path)
        except OSError:
            self._failed(entry, error)
            self._kept_above = entry.depth + 1

    def _delete(self, entry: Entry) -> None:
        context, path, is_dir = self._context, entry.path, entry.stat.is_dir
        if self.asking == "always" and not confirm(
            context, f"rm: remove {kind_of(entry.stat)} {quote(path)}? "
        ):
            return
        try:
            (context.fs.rmdir if is_dir else context.fs.unlink)(path)
        except FileNotFoundError:
            pass  # It is gone, which is all that was asked.
        except OSError as error:
            if not (self.force and error.errno == errno.ENOTDIR):
                self._failed(entry, error)
            return
        if self._verbose:
            context.print(f"removed {'directory ' * is_dir}{quote(path)}")

    def _failed(self, entry: Entry, error: OSError) -> None:
        self._context.fail(f"cannot remove {quote(entry.path)}: {error.strerror}")
        self._kept_above = entry.depth


@command(
    "rm",
    "Remove files and directories.",
    options="""
    -d, --dir                 remove empty directories
    -f, --force               never ask, and say nothing of what does not exist
    -i                        ask before each removal
    -I                        ask once, before removing more than three files or recursively
        --interactive[=WHEN]  ask never, once or always
        --no-preserve-root    allow a recursive removal of /
        --one-file-system     stay on one filesystem, of which there is only one
        --preserve-root[=all]  refuse a recursive removal of / (the default)
    -r, -R, --recursive       remove directories and what is in them
    -v, --verbose             name what is removed
    """,
)
def rm(context: Context, arguments: Arguments) -> None:
    remover = _Remover(context, arguments)
    operands = arguments.operands if remover.force else required(arguments)
    if remover.asking == "once" and (remover.recursive or len(operands) > 3):
        what = f"{len(operands)} argument{'s' * (len(operands) != 1)}{' recursively' * remover.recursive}"
        if not confirm(context, f"rm: remove {what}? "):
            return
    for path in operands:
        tick()
        remover.remove(path)


@command("unlink", "Remove one file.", usage="FILE")
def unlink(context: Context, arguments: Arguments) -> None:
    path, *extra = required(arguments)
    if extra:
        raise UsageError(f"extra operand {quote_value(extra[0])}")
    try:
        context.fs.unlink(path)
    except OSError as error:
        raise CommandError(f"cannot unlink {quote(path)}: {error.strerror}") from None
