"""The only files that SQLite can reach: images in memory, through a VFS of its own.

SQLite runs on a worker thread, and so never touches the tree. It reads a database from the chunks that the
file had when the transaction began, and writes to copies of them. After a commit the command's task swaps
the copies into the tree in one step, so a command that is stopped at any moment leaves a whole database.
Journals and temporary files exist only here.
"""

from __future__ import annotations

import itertools
import threading
from stat import S_IRUSR, S_IWUSR
from weakref import WeakValueDictionary

import apsw

from ....fs import Files
from ....fs.nodes import Stored
from ....runtime import charge, release, tick
from ....streams import FILE_CHUNK
from ...context import CommandError, Unsupported

_FORMAT_VERSIONS = slice(18, 20)
_WAL, _ROLLBACK = b"\2\2", b"\1\1"
_JOURNAL_MAGIC = b"\xd9\xd5\x05\xf9"
_SECTOR = 4096

Stamp = tuple[int, int, int]


class Budget:
    """The bytes that one command's images take, beyond what they share with the tree."""

    def __init__(self) -> None:
        self.used = self.limit = 0
        self.exceeded = False

    def take(self, size: int) -> None:
        if self.used + size > self.limit:
            self.exceeded = True
            raise apsw.FullError("database or disk is full")
        self.used += size


class Image:
    """A file in memory, with the methods that apsw asks of one. A chunk may be short: the rest is zeros."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._chunks: list[bytes] = []
        self._changed: dict[int, bytearray] = {}
        self._size = 0

    def _own(self, index: int) -> bytearray:
        if index not in self._changed:
            self._budget.take(FILE_CHUNK)
            self._changed[index] = bytearray(self._chunk(index).ljust(FILE_CHUNK, b"\0"))
        return self._changed[index]

    def _chunk(self, index: int) -> bytes | bytearray:
        return self._changed.get(index) or (self._chunks[index] if index < len(self._chunks) else b"")

    def _forget_changes(self) -> None:
        self._budget.used -= FILE_CHUNK * len(self._changed)
        self._changed = {}

    def xRead(self, amount: int, offset: int) -> bytes:
        data, end = b"", min(offset + amount, self._size)
        while offset < end:
            index, start = divmod(offset, FILE_CHUNK)
            length = min(end - offset, FILE_CHUNK - start)
            data += self._chunk(index)[start : start + length].ljust(length, b"\0")
            offset += length
        return data

    def xWrite(self, data: bytes, offset: int) -> None:
        done = 0
        while done < len(data):
            index, start = divmod(offset + done, FILE_CHUNK)
            part = data[done : done + FILE_CHUNK - start]
            self._own(index)[start : start + len(part)] = part
            done += len(part)
        self._size = max(self._size, offset + len(data))

    def xTruncate(self, size: int) -> None:
        count = -(-size // FILE_CHUNK)
        del self._chunks[count:]
        for index in [index for index in self._changed if index >= count]:
            del self._changed[index]
            self._budget.used -= FILE_CHUNK
        self._size = size

    def xFileSize(self) -> int:
        return self._size

    def xClose(self) -> None:
        self._forget_changes()

    def xLock(self, level: int) -> None:
        """Nothing else can see the file."""

    xUnlock = xLock

    def xSync(self, flags: int) -> None:
        """There is no disk to wait for."""

    def xCheckReservedLock(self) -> bool:
        return False

    def xFileControl(self, operation: int, pointer: int) -> bool:
        return False

    def xSectorSize(self) -> int:
        return _SECTOR

    def xDeviceCharacteristics(self) -> int:
        return apsw.SQLITE_IOCAP_POWERSAFE_OVERWRITE


class _WriteLock:
    """Which command may write to one file of one tree, and the version that it has to start from."""

    def __init__(self) -> None:
        self.holder: DatabaseFile | None = None
        self.latest: Stamp | None = None


_locks: WeakValueDictionary[tuple[int, int], _WriteLock] = WeakValueDictionary()
_locking = threading.Lock()


class DatabaseFile(Image):
    """The image of a file in the tree. Only the methods that start with x run on the worker thread."""

    def __init__(self, budget: Budget, fs: Files, path: str, read_only: bool) -> None:
        super().__init__(budget)
        found = fs.probe(path)
        self.path = path
        self.read_only = read_only or bool(found and not found.mode & S_IWUSR)
        self.closed = self._committed = self.write_ahead = False
        self._tree, self._level, self._loaded = fs.tree, apsw.SQLITE_LOCK_NONE, 0
        self._stamp: Stamp | None = None
        _refuse_unfinished(fs, path)
        access = S_IRUSR if self.read_only else S_IRUSR | S_IWUSR
        self._handle = fs.tree.open(path, access, None if read_only else 0o644 & ~fs.umask)
        self._lock = _locks.setdefault((id(fs.tree), self._handle.node.ino), _WriteLock())

    def _current_stamp(self) -> Stamp:
        node = self._handle.node
        return node.ino, node.size, node.mtime

    def refresh(self) -> None:
        """Between transactions, takes up what others have committed."""
        stamp = self._lock.latest = self._current_stamp()
        if stamp == self._stamp or (self._stamp and self._level != apsw.SQLITE_LOCK_NONE):
            return
        size, chunks = self._handle.node.size, self._handle.node.copy().chunks
        release(self._loaded)
        self._loaded = FILE_CHUNK * sum(isinstance(chunk, Stored) for chunk in chunks)
        charge(self._loaded)
        self._forget_changes()
        self._chunks = [chunk.load() if isinstance(chunk, Stored) else bytes(chunk) for chunk in chunks]
        self._size, self._stamp = size, stamp
        self.write_ahead = bool(size) and self._chunks[0][_FORMAT_VERSIONS] == _WAL
        if self.write_ahead:
            self._chunks[0] = _with_format(self._chunks[0], _ROLLBACK)

    def publish(self) -> None:
        """After a transaction, puts what it committed in the tree, and lets the next writer in."""
        committed, self._committed = self._committed, False
        try:
            if self._stamp and (self._changed or self._size != self._stamp[1]):
                # Without a commit the image is dropped, so nothing depends on a rollback having worked.
                base, self._stamp = self._stamp, None
                if committed:
                    self._swap_in(base)
        finally:
            if self._level < apsw.SQLITE_LOCK_RESERVED:
                self._unlock()

    def _swap_in(self, base: Stamp) -> None:
        count, changed = -(-self._size // FILE_CHUNK), {}
        first_resized = max(0, min(-(-base[1] // FILE_CHUNK), count) - 1)
        self._chunks += [b""] * (count - len(self._chunks))
        for index in {*self._changed, *range(first_resized, count)}:
            chunk = bytes(self._chunk(index).ljust(FILE_CHUNK, b"\0")[: self._size - index * FILE_CHUNK])
            changed[index] = self._chunks[index] = chunk
            if self._changed.pop(index, None):
                self._budget.used -= FILE_CHUNK
            tick()
        if self.write_ahead and 0 in changed:
            changed[0] = _with_format(changed[0], _WAL)
        if not self._handle.linked or self._current_stamp() != base:
            raise CommandError(
                f"{self.path} was changed or removed by another command; the transaction is lost"
            )
        self._tree.replace_chunks(self._handle, self._size, changed)
        self._stamp = self._lock.latest = self._current_stamp()

    def _unlock(self) -> None:
        with _locking:
            if self._lock.holder is self:
                self._lock.holder = None

    def let_go(self) -> None:
        """A worker that has not stopped yet can take no lock after this."""
        self.closed = True
        self._unlock()
        self._tree.close(self._handle)
        release(self._loaded)

    def xLock(self, level: int) -> None:
        with _locking:
            lock = self._lock
            if level >= apsw.SQLITE_LOCK_RESERVED and lock.holder is not self:
                if lock.holder or lock.latest != self._stamp or self.closed:
                    raise apsw.BusyError("database is locked")
                lock.holder = self
        self._level = level

    def xUnlock(self, level: int) -> None:
        self._level = level

    def xFileControl(self, operation: int, pointer: int) -> bool:
        self._committed |= operation == apsw.SQLITE_FCNTL_COMMIT_PHASETWO
        return False

    def xClose(self) -> None:
        """What was committed stays until it is published."""
        self._level, self.closed = apsw.SQLITE_LOCK_NONE, True


def _with_format(first_chunk: bytes, versions: bytes) -> bytes:
    """With an empty log, a database in write-ahead mode differs from another only in these two bytes."""
    return first_chunk[: _FORMAT_VERSIONS.start] + versions + first_chunk[_FORMAT_VERSIONS.stop :]


def _refuse_unfinished(fs: Files, path: str) -> None:
    """A database that came from elsewhere may be whole only together with its log or its journal."""
    for suffix, start in (("-wal", b""), ("-journal", _JOURNAL_MAGIC)):
        if (found := fs.probe(path + suffix)) and found.is_file and found.size:
            with fs.open(path + suffix) as stream:
                if stream.read().startswith(start):
                    raise Unsupported(
                        f"{path}{suffix} holds changes that cannot be read here: "
                        "open and close the database with SQLite before copying it in"
                    )


class Storage(apsw.VFS):
    """The host's VFS lends it only the clock and random bytes."""

    _numbers = itertools.count()

    def __init__(self, fs: Files) -> None:
        self.name = f"codework-{next(self._numbers)}"
        super().__init__(self.name, base="", maxpathname=4096, iVersion=2)
        self.budget = Budget()
        self.files: list[DatabaseFile] = []
        self.wanted: str | None = None
        """The database that SQLite last failed to open. The task can `offer` it, and try again."""
        self._fs, self._cwd = fs, fs.cwd
        self._offered: dict[str, DatabaseFile] = {}

    def offer(self, name: str, read_only: bool) -> DatabaseFile:
        file = DatabaseFile(self.budget, self._fs, self._fs.absolute(name), read_only)
        self.files.append(file)
        self._offered[self.xFullPathname(name)] = file
        file.refresh()
        return file

    def xFullPathname(self, name: str) -> str:
        return name if name.startswith("/") else f"{self._cwd.rstrip('/')}/{name}"

    def xOpen(self, name: str | apsw.URIFilename | None, flags: list[int]) -> Image:  # type: ignore[override]
        flags[1] = flags[0]
        if name is None or not flags[0] & apsw.SQLITE_OPEN_MAIN_DB:
            return Image(self.budget)
        path = name if isinstance(name, str) else name.filename()
        file = self._offered.pop(path, None)
        if file is None:
            self.wanted = path
            raise apsw.CantOpenError(f"unable to open database: {path.removeprefix(self.xFullPathname(''))}")
        if file.read_only:
            flags[1] = apsw.SQLITE_OPEN_READONLY
        return file

    def xAccess(self, pathname: str, flags: int) -> bool:
        """SQLite asks only about journals and logs."""
        return False

    def xDelete(self, filename: str, syncdir: bool) -> None:
        """A journal is gone once it is closed."""

    def xDlOpen(self, filename: str) -> int:
        return 0
