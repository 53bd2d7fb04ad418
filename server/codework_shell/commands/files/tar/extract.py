"""Lists, extracts and compares the members of an archive."""

import errno
from collections.abc import Callable, Iterator
from stat import S_IFDIR, S_IFIFO, S_IFLNK, S_IFMT, S_IFREG
from typing import TypeVar

from ....dates import NANOS
from ....runtime import charge, release, tick
from ....stat import UID
from ....streams import Source, os_error
from ...context import Context
from ...options import Arguments
from ...paths import base_name, dir_name, is_within, join
from ...quoting import quote_value
from ..backups import Backups
from ..codecs import Input
from ..folders import make_with_parents
from ..ln import NO_HARD_LINKS
from .archive import FAILURE, members, path_of, reading
from .format import FILE, FOLDER, HARD_LINK, LABEL, LINK, PIPE, Member
from .naming import Naming
from .request import BadUsage, Fatal, Request, Scope, Selection

T = TypeVar("T")

_ACTIONS = {FOLDER: "Cannot mkdir", FILE: "Cannot open", PIPE: "Cannot mkfifo"}
_OLD_FILES = ("keep-old-files", "skip-old-files", "keep-newer-files", "overwrite", "unlink-first")
_TYPES = {FOLDER: S_IFDIR, LINK: S_IFLNK, PIPE: S_IFIFO}


class _Skipped(Exception):
    """A file that exists is to be kept."""


def _rule_for_old_files(options: Arguments) -> str | None:
    rules = list(dict.fromkeys(key for key, _ in options.given if key in _OLD_FILES))
    if len(rules) > 1:
        raise BadUsage(f"'--{rules[1]}' cannot be used with '--{rules[0]}'")
    return rules[0] if rules else None


class Extractor:
    def __init__(self, context: Context, request: Request, selection: Selection) -> None:
        self._context, self._fs = context, context.fs
        self._request, self._selection = request, selection
        self._options = options = request.options
        self._naming = Naming(context, options)
        self._verbosity = len(options.all("verbose")) + ("list" in options)
        same_mode = options.last_of("preserve-permissions", "no-same-permissions") == "preserve-permissions"
        self._mode_mask = 0o7777 if same_mode else 0o777 & ~context.fs.umask
        self._old_files = _rule_for_old_files(options)
        self._same_owner = options.last_of("same-owner", "no-same-owner") == "same-owner"
        self._backups = Backups(context, options)
        self._touch = "touch" in options
        self._top = options.get("one-top-level")
        if self._top == "":
            self._top = base_name(path_of(options)).partition(".t")[0]
        self._folders: list[tuple[str, Member]] = []
        """Their modes and times are set last."""
        self._links: list[tuple[str, Member, int]] = []
        """Links that lead upwards are made last, so that no later member is written through one."""

    def run(self) -> None:
        context, options = self._context, self._options
        listing, renamed = "list" in options, "show-transformed-names" in options
        actions = {"diff": self._compare, "to-stdout": self._print, "to-command": self._pipe}
        act = next((action for key, action in actions.items() if key in options), self._extract)
        with reading(context, options) as reader:
            if not listing:
                self._check_folders()
            for member in members(context, reader):
                scope = self._selection.scope_of(member.name)
                if scope is None or (name := self._name(member, listing)) is None:
                    continue
                if self._verbosity:
                    self._show(member, name + "/" * (member.kind == FOLDER) if renamed else member.name)
                if not listing and member.kind != LABEL:
                    act(member, name, scope, reader.content())
        self._finish()

    def _check_folders(self) -> None:
        for folder in {scope.folder for _, scope in self._request.names} or {self._request.scope.folder}:
            try:
                self._fs.stat(join(folder or ".", "."))
            except OSError as error:
                raise Fatal(f"{folder}: Cannot open: {error.strerror}") from None

    def _name(self, member: Member, listing: bool) -> str | None:
        name = self._naming.extracted(member.name)
        if listing:
            return name
        if ".." in member.name and ".." in member.name.split("/") and "absolute-names" not in self._options:
            self._context.fail(f"{member.name}: Member name contains '..'", FAILURE)
            return None
        if name and self._top and not is_within(name.removeprefix("./"), self._top):
            return join(self._top, name)
        return name or None

    def _show(self, member: Member, name: str) -> None:
        line = self._naming.describe(member, name, self._verbosity > 1)
        if "to-stdout" in self._options:
            self._context.write_error(line + "\n")
        else:
            self._context.print(line)

    def _print(self, member: Member, name: str, _: Scope, content: Iterator[bytes]) -> None:
        if member.kind == FILE:
            for data in content:
                self._context.write(data)
        elif member.size:
            self._unsupported(name)

    def _pipe(self, member: Member, name: str, scope: Scope, content: Iterator[bytes]) -> None:
        if member.kind != FILE:
            return
        facts = {
            "TAR_ARCHIVE": path_of(self._options),
            "TAR_FILENAME": name,
            "TAR_FILETYPE": "f",
            "TAR_MODE": f"{member.mode:04o}",
            "TAR_MTIME": str(member.mtime_ns // NANOS),
            "TAR_REALNAME": member.name,
            "TAR_SIZE": str(member.size),
        }
        charge(member.size)
        status = self._context.run(
            ["sh", "-c", self._options.get("to-command", "")],
            stdin=Source(b"".join(content)),
            env={**self._context.env, **facts},
            cwd=scope.folder or None,
        )
        release(member.size)
        if status and "ignore-command-error" not in self._options:
            self._context.fail(f"{name}: Child returned status {status}", FAILURE)

    def _unsupported(self, name: str) -> None:
        self._context.notice("devices and sparse files cannot be extracted")
        self._context.fail(f"{name}: Cannot extract: Operation not supported", FAILURE)

    def _extract(self, member: Member, name: str, scope: Scope, content: Iterator[bytes]) -> None:
        path = scope.resolve(name)
        try:
            if member.kind == FILE:
                self._write(path, member, content)
            elif member.kind == FOLDER:
                self._folder(path, member)
            elif member.kind == LINK:
                self._link(path, member)
            elif member.kind == PIPE:
                self._create(path, member, lambda: self._fs.mkfifo(path))
                self._fs.chmod(path, member.mode & self._mode_mask)
                self._set_time(path, member)
            elif member.kind == HARD_LINK:
                self._copy(scope.resolve(self._naming.extracted(member.target, "H")), path, member)
            else:
                self._unsupported(name)
            if self._same_owner and (member.uid, member.gid) != (UID, UID):
                owner = f"uid {member.uid}, gid {member.gid}"
                self._context.fail(
                    f"{name}: Cannot change ownership to {owner}: Operation not permitted", FAILURE
                )
        except _Skipped:
            if self._old_files == "keep-newer-files":
                self._context.warn(f"Current {quote_value(name)} is newer or same age")
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise Fatal(f"{name}: Cannot write: {error.strerror}") from None
            verb = "create symlink" if member.kind == LINK else "hard link"
            action = _ACTIONS.get(member.kind, f"Cannot {verb} to {quote_value(member.target)}")
            self._context.fail(f"{name}: {action}: {error.strerror}", FAILURE)

    def _create(self, path: str, member: Member, make: Callable[[], T]) -> T:
        """Makes the missing folders above a path, or removes what is in the way, if that is what it takes."""
        try:
            return make()
        except FileNotFoundError:
            make_with_parents(self._fs, dir_name(path))
        except FileExistsError:
            old = self._fs.lstat(path)
            if self._old_files == "keep-old-files":
                raise
            newer = self._old_files == "keep-newer-files" and old.mtime_ns >= member.mtime_ns
            if newer or self._old_files == "skip-old-files":
                raise _Skipped from None
            if old.is_dir and self._fs.listdir(path):
                raise
            if self._backups and not old.is_dir:
                self._back_up(path)
            else:
                (self._fs.rmdir if old.is_dir else self._fs.unlink)(path)
        return make()

    def _back_up(self, path: str) -> None:
        backup = self._backups.make(path)
        if self._verbosity:
            self._context.print(f"Renaming {quote_value(path)} to {quote_value(backup)}")

    def _write(self, path: str, member: Member, content: Iterator[bytes]) -> None:
        fs, mode = self._fs, member.mode & self._mode_mask
        with self._create(path, member, lambda: fs.open(path, "x", mode)) as stream:
            for data in content:
                stream.write(data)
        if mode & fs.umask:
            fs.chmod(path, mode)
        if not self._touch:
            fs.utime(path, None, member.mtime_ns)

    def _copy(self, source: str, path: str, member: Member) -> None:
        self._context.notice(f"{NO_HARD_LINKS}, so those in the archive were extracted as copies")
        if self._fs.stat(source).is_pipe:
            raise os_error(errno.ENOTSUP, source)
        with self._fs.open(source) as stream:
            self._write(path, member, stream.chunks())

    def _folder(self, path: str, member: Member) -> None:
        old = self._fs.probe(path, "keep-directory-symlink" in self._options)
        if not (old and old.is_dir):
            self._create(path, member, lambda: self._fs.mkdir(path))
        elif self._old_files in ("keep-old-files", "skip-old-files") or "no-overwrite-dir" in self._options:
            return
        elif old.mode & 0o700 != 0o700:
            self._fs.chmod(path, old.permissions | 0o700)
        charge(len(path) + len(member.name))
        self._folders.append((path, member))

    def _link(self, path: str, member: Member) -> None:
        fs = self._fs
        member.target = self._naming.transformed(member.target, "S")
        if member.target.startswith("/") or ".." in member.target.split("/"):
            with self._create(path, member, lambda: fs.open(path, "x", 0)) as placeholder:
                charge(len(path) + len(member.target))
                self._links.append((path, member, placeholder.stat().ino))
        else:
            self._create(path, member, lambda: fs.symlink(member.target, path))
            self._set_time(path, member)

    def _set_time(self, path: str, member: Member) -> None:
        if not self._touch:
            self._fs.utime(path, None, member.mtime_ns, follow=False)

    def _finish(self) -> None:
        fs = self._fs
        for path, member, placeholder in self._links:
            tick()
            if (found := fs.probe(path, False)) and found.ino == placeholder:
                fs.unlink(path)
                fs.symlink(member.target, path)
                self._set_time(path, member)
        for path, member in reversed(self._folders):
            tick()
            if (found := fs.probe(path, False)) and found.is_dir:
                self._set_time(path, member)
                fs.chmod(path, member.mode & self._mode_mask)

    def _compare(self, member: Member, name: str, scope: Scope, content: Iterator[bytes]) -> None:
        try:
            differences = self._differences(member, scope.resolve(name), content)
        except OSError as error:
            self._context.fail(f"{name}: Warning: Cannot stat: {error.strerror}", self._context.status or 1)
            return
        for difference in differences:
            self._context.print(f"{name}: {difference}")
            self._context.status = self._context.status or 1

    def _differences(self, member: Member, path: str, content: Iterator[bytes]) -> list[str]:
        found = self._fs.lstat(path)
        if S_IFMT(found.mode) != _TYPES.get(member.kind, S_IFREG):
            return ["File type differs"]
        if found.is_link:
            return ["Symlink differs"] * (self._fs.readlink(path) != member.target)
        differences = ["Mode differs"] * (found.permissions != member.mode)
        if member.kind != FILE:
            return differences
        differences += ["Mod time differs"] * (found.mtime_ns // NANOS != member.mtime_ns // NANOS)
        if found.size != member.size:
            return [*differences, "Size differs"]
        with self._fs.open(path) as stream:
            own = Input(stream.chunks())
            return differences + ["Contents differ"] * any(own.take(len(data)) != data for data in content)
