"""Makes an archive, adds to one, or deletes from one."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ....dates import NANOS, parse_date
from ....runtime import tick
from ....stat import UID, USER, Stat
from ....streams import CHUNK, Stream
from ...choices import choose
from ...context import Context, Unsupported
from ...options import Arguments
from ...paths import join
from ...quoting import quote_value
from ...walk import Entry, walk
from ..codecs import compressor
from ..describe import local_zone
from ..modes import Mode
from .archive import FAILURE, Checkpoints, Writer, cannot_open, compression, members, path_of, reading
from .format import FILE, FOLDER, LINK, PIPE, SPARSE, Member, Unfit, pack_header, padding
from .naming import Naming
from .omissions import Omissions
from .request import BadUsage, Fatal, Request, Scope, Selection

_STYLES = ("gnu oldgnu", "ustar", "pax posix")
_PAX_DEFAULTS = ("delete=atime", "delete=ctime", "exthdr.name=%d/PaxHeaders/%f")
"""The recipe for a reproducible archive asks for these, and they always hold here."""


def _owner(text: str | None) -> tuple[str, int]:
    """NAME, ID or NAME:ID."""
    if text is None:
        return USER, UID
    name, _, number = text.rpartition(":")
    if re.fullmatch(r"\+?[0-9]{1,10}", number):
        return name or {0: "root", UID: USER}.get(int(number), ""), int(number)
    return text, 0 if text == "root" else UID


class Creator:
    def __init__(self, context: Context, request: Request) -> None:
        self._context, self._request = context, request
        self._options = options = request.options
        self._naming = Naming(context, options)
        self._verbosity = len(options.all("verbose"))
        self._style = choose(
            "--format", options.get("format", "pax" if "posix" in options else "gnu"), _STYLES
        )
        for keyword in ",".join(options.all("pax-option")).split(","):
            if keyword and keyword not in _PAX_DEFAULTS:
                raise Unsupported(f"--pax-option={keyword} is not supported")
        choose("--sort", options.get("sort", "name"), ("none", "name", "inode"))
        (user, self._uid), (group, self._gid) = _owner(options.get("owner")), _owner(options.get("group"))
        self._user, self._group = ("", "") if "numeric-owner" in options else (user, group)
        self._mtime, self._newer = self._time("mtime"), self._time("newer-mtime")
        try:
            self._mode = Mode(options.get("mode", "")) if "mode" in options else None
        except ValueError:
            raise Fatal("Invalid mode given on option") from None
        kind, level = compression(options)
        self._packer = compressor(kind, level) if kind else None
        self._checkpoints = Checkpoints(context, options, "Write")
        self._archived: dict[str, int] = {}
        """For --update, when each member that is there already was last modified."""
        self._own_files: set[int] = set()
        self._to_remove: list[Entry] = []

    def _time(self, key: str) -> int | None:
        text = self._options.get(key)
        if text is None:
            return None
        if text.startswith(("/", ".")) and (found := self._context.fs.probe(text)):
            return found.mtime_ns
        when = parse_date(text, local_zone(self._context))
        if when is None:
            raise BadUsage(f"--{key}: unknown date format {quote_value(text)}")
        return when

    def create(self) -> None:
        if not self._request.names and "files-from" not in self._options:
            raise BadUsage("Cowardly refusing to create an empty archive")
        try:
            path = path_of(self._options)
            output = self._context.stdout.retain() if path == "-" else self._context.fs.open(path, "w")
        except OSError as error:
            raise cannot_open(self._options, error) from None
        with output, self._writing(output) as writer:
            self._add_names(writer)
        self._remove_files()

    def append(self) -> None:
        with self._rewriting(None) as writer:
            self._add_names(writer)
        self._remove_files()

    def concatenate(self) -> None:
        with self._rewriting(None) as writer:
            for name, scope in self._request.names:
                self._copy_members(writer, Arguments([("file", scope.resolve(name))], []))

    def delete(self, selection: Selection) -> None:
        with self._rewriting(selection):
            pass

    @contextmanager
    def _writing(self, output: Stream) -> Iterator[Writer]:
        self._own_files.add(output.stat().ino)
        writer = Writer(output.write, self._options, self._packer, self._checkpoints)
        yield writer
        writer.finish()
        if "totals" in self._options:
            self._context.write_error(f"Total bytes written: {writer.size}\n")

    @contextmanager
    def _rewriting(self, dropped: Selection | None) -> Iterator[Writer]:
        """Starts a copy of the archive, which takes its place only if all goes well."""
        context, path = self._context, path_of(self._options)
        if path == "-":
            raise BadUsage("Options '-Aru' are incompatible with '-f -'")
        try:
            if dropped is None:
                context.fs.open(path, "c").close()
            path = context.fs.realpath(path)
        except OSError as error:
            raise cannot_open(self._options, error) from None
        self._own_files.add(context.fs.stat(path).ino)
        with context.fs.replacing(path) as output, self._writing(output) as writer:
            self._copy_members(writer, self._options, dropped)
            yield writer

    def _copy_members(self, writer: Writer, options: Arguments, dropped: Selection | None = None) -> None:
        with reading(self._context, options, updating=True) as reader:
            for member in members(self._context, reader, may_be_empty=True):
                if member.kind == SPARSE:
                    raise Unsupported(f"{member.name}: an archive with sparse files cannot be rewritten")
                if dropped is None or dropped.scope_of(member.name) is None:
                    self._archived[member.name] = member.mtime_ns
                    writer.write(pack_header(member, self._style))
                    for data in reader.content():
                        writer.write(data)
                    writer.write(padding(member.size))
        if self._context.status:
            raise Fatal(f"{path_of(self._options)}: left as it was")

    def _add_names(self, writer: Writer) -> None:
        fs, follow = self._context.fs, "dereference" in self._options
        for name, scope in self._request.names:
            if scope.folder and not fs.is_dir(scope.folder):
                reason = "Not a directory" if fs.probe(scope.folder) else "No such file or directory"
                raise Fatal(f"{scope.folder}: Cannot open: {reason}")
            name = name.rstrip("/") or name
            root = scope.resolve(name)
            if scope.excludes(name):
                continue
            try:
                found = fs.stat(root, follow)
            except OSError as error:
                self._naming.relative(name)
                self._unreadable(name, "Cannot stat", error)
                continue
            self._add_tree(writer, name, root, found, scope)

    def _add_tree(self, writer: Writer, name: str, root: str, found: Stat, scope: Scope) -> None:
        def shown(entry: Entry) -> str:
            return prefix + entry.path[below:] if entry.depth else name

        def unreadable(entry: Entry, error: OSError) -> None:
            self._unreadable(
                shown(entry), "Cannot stat" if error.errno == errno.ELOOP else "Cannot open", error
            )

        prefix, below = join(name, ""), len(join(root, ""))
        omissions = Omissions(self._context, self._options)
        recursive, removing = scope.switch("recursion", True), "remove-files" in self._options
        for entry in walk(self._context.fs, root, found, unreadable, follow="dereference" in self._options):
            path = shown(entry)
            if (scope.excluded and scope.excludes(path)) or (omissions and omissions.omits(entry, path)):
                entry.descend = False
                continue
            entry.descend &= recursive
            try:
                if self._add(writer, entry, path) and removing:
                    self._to_remove.append(entry)
            except OSError as error:
                unreadable(entry, error)
            except Unfit as error:
                self._context.fail(f"{path}: {error}; not dumped", FAILURE)

    def _add(self, writer: Writer, entry: Entry, path: str) -> bool:
        fs, found = self._context.fs, entry.stat
        if found.ino in self._own_files:
            if not entry.name.startswith(".edit"):
                self._context.warn(f"{path}: file is the archive; not dumped")
            return False
        member = self._member(entry, path)
        if self._is_old(member, found):
            return False
        if member.kind != FILE:
            writer.write(pack_header(member, self._style))
        elif not found.is_file:
            raise Unfit("unsupported file type")
        else:
            with fs.open(entry.path) as stream:
                writer.write(pack_header(member, self._style))
                self._copy(stream, writer, member.size, path)
        if self._verbosity:
            renamed = "show-transformed-names" in self._options
            line = self._naming.describe(
                member, member.name if renamed else path + "/" * found.is_dir, self._verbosity > 1
            )
            (self._context.write_error if path_of(self._options) == "-" else self._print)(line + "\n")
        return True

    def _print(self, text: str) -> None:
        self._context.print(text, end="")

    def _is_old(self, member: Member, found: Stat) -> bool:
        if self._newer is not None and not found.is_dir and found.mtime_ns < self._newer:
            return True
        archived = self._archived.get(member.name) if "update" in self._options else None
        return archived is not None and found.mtime_ns // NANOS <= archived // NANOS

    def _member(self, entry: Entry, path: str) -> Member:
        found, naming = entry.stat, self._naming
        name, mode, mtime = naming.transformed(naming.relative(path)), found.permissions, found.mtime_ns
        if self._mode:
            mode = self._mode.apply(mode, found.is_dir, self._context.fs.umask)
        if self._mtime is not None:
            mtime = min(mtime, self._mtime) if "clamp-mtime" in self._options else self._mtime
        member = Member(
            name, FILE, mode, found.size, mtime, "", self._uid, self._gid, self._user, self._group
        )
        if found.is_dir:
            member.name, member.kind, member.size = join(name, ""), FOLDER, 0
        elif found.is_pipe:
            member.kind, member.size = PIPE, 0
        elif found.is_link:
            member.kind, member.size = LINK, 0
            member.target = naming.transformed(self._context.fs.readlink(entry.path), "S")
        return member

    def _copy(self, stream: Stream, writer: Writer, size: int, path: str) -> None:
        """Writes exactly the size that the header gave, whatever has happened to the file since."""
        left = size
        while left and (data := stream.read(left)):
            writer.write(data)
            left -= len(data)
            tick()
        if left or stream.stat().size != size:
            self._context.status = self._context.status or 1
            if not {"no-file-changed", "none"}.intersection(self._options.all("warning")):
                self._context.warn(f"{path}: file changed as we read it")
        while left:
            writer.write(zeros := bytes(min(left, CHUNK)))
            left -= len(zeros)
        writer.write(padding(size))

    def _unreadable(self, path: str, action: str, error: OSError) -> None:
        if "ignore-failed-read" in self._options:
            self._context.warn(f"{path}: Warning: {action}: {error.strerror}")
        else:
            self._context.fail(f"{path}: {action}: {error.strerror}", FAILURE)

    def _remove_files(self) -> None:
        """Only once the archive is whole."""
        fs = self._context.fs
        for entry in reversed(self._to_remove):
            tick()
            try:
                (fs.rmdir if fs.lstat(entry.path).is_dir else fs.unlink)(entry.path)
            except OSError as error:
                action = "rmdir" if entry.stat.is_dir else "unlink"
                self._context.fail(f"{entry.path}: Cannot {action}: {error.strerror}", FAILURE)
