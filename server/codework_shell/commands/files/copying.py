"""Copies files and trees, and decides for cp, mv and install whether a target may be replaced."""

import errno
from dataclasses import dataclass

from ...stat import Stat
from ..choices import choose
from ..context import Context, UsageError
from ..options import Arguments
from ..paths import base_name, canonical, dir_name, is_within, join
from ..quoting import quote, quote_if_needed
from ..walk import Entry, walk
from .backups import Backups
from .operands import confirm


class Refused(Exception):
    """One file cannot be placed. The command reports it and goes on."""


class Replacer:
    """The rules for a target that exists already."""

    def __init__(self, context: Context, arguments: Arguments) -> None:
        self._context = context
        self.backups = Backups(context, arguments)
        # For cp, --force is about targets that cannot be opened, and does not undo the other two.
        rivals = ("interactive", "no-clobber", *["force"] * (context.name == "mv"))
        self._existing = arguments.last_of(*rivals)
        if self.backups and self._existing == "no-clobber":
            raise UsageError("options --backup and --no-clobber are mutually exclusive")
        which = choose("--update", arguments.get("update", "all") or "older", ("all", "none", "older"))
        self._update = which == "older"
        if which == "none":
            self._existing = "no-clobber"
        self.created: set[str] = set()
        """The targets that earlier operands made."""

    def allows(self, source: str, found: Stat, target: str, old: Stat) -> bool:
        """False if the target is to be left in peace. Raises `Refused` if that is an error."""
        moving = self._context.name == "mv"
        if self._existing == "no-clobber" and (moving or not found.is_dir):
            return False
        if found.ino == old.ino and found.ino:
            raise Refused(f"{quote(source)} and {quote(target)} are the same file")
        if self._update and not found.is_dir and found.mtime_ns <= old.mtime_ns:
            return False
        if self._existing == "interactive" and (moving or not found.is_dir):
            question = f"{self._context.name}: overwrite {quote(target)}? "
            if not confirm(self._context, question):
                return False
        if found.is_dir != old.is_dir and not (moving and self.backups):
            if old.is_dir:
                raise Refused(f"cannot overwrite directory {quote(target)} with non-directory")
            raise Refused(f"cannot overwrite non-directory {quote(target)} with directory {quote(source)}")
        if target in self.created and not old.is_dir and not self.backups:
            raise Refused(f"will not overwrite just-created {quote(target)} with {quote(source)}")
        return True

    def back_up(self, target: str) -> str:
        """Makes the backup, and returns the words in which --verbose tells of it."""
        try:
            return f" (backup: {quote(self.backups.make(target))})"
        except OSError as error:
            raise Refused(f"cannot backup {quote(target)}: {error.strerror}") from None


@dataclass
class Copier:
    context: Context
    replacer: Replacer
    recursive: bool = False
    follow_operands: bool = True
    follow_all: bool = False
    keep_mode: bool = False
    default_mode: bool = False
    keep_times: bool = False
    force: bool = False
    remove_first: bool = False
    symbolic: bool = False
    content: bool = True
    verbose: bool = False

    def copy(self, source: str, target: str) -> bool:
        """Returns whether the operand itself was copied."""
        context, fs = self.context, self.context.fs
        try:
            found = fs.stat(source, self.follow_operands)
        except OSError as error:
            context.fail(f"cannot stat {quote(source)}: {error.strerror}")
            return False
        if found.is_dir and not self.recursive:
            context.fail(f"-r not specified; omitting directory {quote(source)}")
            return False
        made: dict[int, bool] = {}
        """The folders that are copied to, by inode number, and whether each is new."""
        copied, below = False, len(join(source, ""))
        for entry in walk(fs, source, found, self._unreadable, follow=self.follow_all, leave=True):
            path = join(target, entry.path[below:]) if entry.depth else target
            try:
                if entry.leaving:
                    self._finish_folder(entry.stat, path, made)
                elif entry.stat.ino in made and self._is_inside(target, source):
                    raise Refused(f"cannot copy a directory, {quote(source)}, into itself, {quote(target)}")
                elif self._place(entry, path, made):
                    copied = True
            except Refused as refusal:
                entry.descend = False
                context.fail(str(refusal))
        self.replacer.created.add(target)
        return copied

    def _is_inside(self, target: str, source: str) -> bool:
        fs = self.context.fs
        return self.follow_all or is_within(canonical(fs, target, "none"), canonical(fs, source, "none"))

    def _unreadable(self, entry: Entry, error: OSError) -> None:
        if error.errno == errno.ELOOP:
            self.context.fail(f"cannot copy cyclic symbolic link {quote(entry.path)}")
        else:
            self.context.fail(f"cannot access {quote(entry.path)}: {error.strerror}")

    def _place(self, entry: Entry, target: str, made: dict[int, bool]) -> bool:
        fs, source, found = self.context.fs, entry.path, entry.stat
        if found.is_link and self.follow_all:
            raise Refused(f"cannot stat {quote(source)}: No such file or directory")
        as_link = not found.is_dir and (found.is_link or self.symbolic)
        replaces_name = as_link or self.remove_first or bool(self.replacer.backups)
        old, note = self._existing(target, follow=not (replaces_name or found.is_dir)), ""
        if old is not None:
            if found.is_link and not old.is_link and (linked := fs.probe(source)) and linked.ino == old.ino:
                raise Refused(f"{quote(source)} and {quote(target)} are the same file")
            if not self.replacer.allows(source, found, target, old):
                return False
            if self.replacer.backups and not old.is_dir:
                old, note = None, self.replacer.back_up(target)
            elif not old.is_dir and (self.remove_first or (as_link and (self.force or not self.symbolic))):
                old = None
                self._remove(target)
        if found.is_dir:
            self._open_folder(found, target, old, made)
        if self.verbose and not (found.is_dir and old):
            self.context.print(f"{quote(source)} -> {quote(target)}{note}")
        if as_link:
            self._link(entry, target)
        elif found.is_pipe and self.recursive:
            if old is None:
                fs.mkfifo(target, found.permissions)
        elif not found.is_dir:
            self._copy_file(source, found, target, old)
        return True

    def _existing(self, target: str, follow: bool) -> Stat | None:
        fs = self.context.fs
        try:
            old = fs.lstat(target)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Refused(f"cannot stat {quote(target)}: {error.strerror}") from None
        if not (old.is_link and follow):
            return old
        if linked := fs.probe(target):
            return linked
        raise Refused(f"not writing through dangling symlink {quote(target)}")

    def _remove(self, target: str) -> None:
        try:
            self.context.fs.unlink(target)
        except OSError as error:
            raise Refused(f"cannot remove {quote(target)}: {error.strerror}") from None
        if self.verbose:
            self.context.print(f"removed {quote(target)}")

    def _open_folder(self, found: Stat, target: str, old: Stat | None, made: dict[int, bool]) -> None:
        fs = self.context.fs
        if old is None:
            try:
                fs.mkdir(target)
                fs.chmod(target, found.permissions | 0o700)
            except OSError as error:
                raise Refused(f"cannot create directory {quote(target)}: {error.strerror}") from None
        made[fs.stat(target).ino] = old is None

    def _finish_folder(self, found: Stat, target: str, made: dict[int, bool]) -> None:
        fs = self.context.fs
        if made.get(fs.stat(target).ino):
            fs.chmod(target, (0o777 if self.default_mode else found.permissions & 0o1777) & ~fs.umask)
        self.keep_attributes(found, target)

    def _link(self, entry: Entry, target: str) -> None:
        fs, source = self.context.fs, entry.path
        if self.symbolic and source[0] != "/" and canonical(fs, dir_name(target), "none") != fs.realpath("."):
            raise Refused(
                f"{quote_if_needed(target)}: can make relative symbolic links only in current directory"
            )
        try:
            fs.symlink(source if self.symbolic else fs.readlink(source), target)
        except OSError as error:
            names = f"{quote(target)} to {quote(source)}" if self.symbolic else quote(target)
            raise Refused(f"cannot create symbolic link {names}: {error.strerror}") from None
        if self.keep_times:
            fs.utime(target, entry.stat.atime_ns, entry.stat.mtime_ns, follow=False)

    def _copy_file(self, source: str, found: Stat, target: str, old: Stat | None) -> None:
        fs = self.context.fs
        try:
            reader = fs.open(source)
        except OSError as error:
            raise Refused(f"cannot open {quote(source)} for reading: {error.strerror}") from None
        with reader:
            if self.force and old and not old.mode & 0o200:
                self._remove(target)
            mode = 0o666 if self.default_mode else found.permissions & 0o777
            try:
                writer = fs.open(target, "w" if self.content else "c", mode)
            except OSError as error:
                reason = "Not a directory" if base_name(target) and target.endswith("/") else error.strerror
                raise Refused(f"cannot create regular file {quote(target)}: {reason}") from None
            with writer:
                try:
                    for data in reader.chunks() if self.content else ():
                        writer.write(data)
                except OSError as error:
                    raise Refused(f"error writing {quote(target)}: {error.strerror}") from None
        if old is None or old.is_file:
            self.keep_attributes(found, target)

    def keep_attributes(self, found: Stat, target: str) -> None:
        if self.keep_times:
            self.context.fs.utime(target, found.atime_ns, found.mtime_ns)
        if self.keep_mode:
            self.context.fs.chmod(target, found.permissions)
