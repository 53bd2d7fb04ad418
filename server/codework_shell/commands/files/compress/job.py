"""Compresses or decompresses the operands. An input goes only once its output is whole."""

from collections.abc import Callable, Iterator

from ....dates import NANOS
from ....stat import Stat
from ....streams import Stream
from ....text import decode, encode
from ...context import CommandError, Context
from ...options import Arguments
from ...paths import base_name
from ...walk import Entry, walk
from ..codecs import MAGIC, Damaged, GzipHeader, Input, compressor, decompress, read_gzip_header
from .tools import BZIP2, GZIP, Tool, saving, split_suffix

_GZIP_TRAILER = 8
_WARNINGS = ("folder", "suffixed", "unsuffixed", "garbage")


class Job:
    def __init__(self, context: Context, arguments: Arguments, tool: Tool) -> None:
        self._context, self._arguments, self._tool = context, arguments, tool
        self._testing = "test" in arguments
        self._unpacking = self._testing or arguments.last_of("compress", "decompress") == "decompress"
        self._in_place = not (self._testing or "stdout" in arguments)
        self._force = "force" in arguments
        self._suffixes = tool.suffixes
        if (suffix := arguments.get("suffix")) is not None:
            if not suffix or "/" in suffix:
                raise CommandError(f"invalid suffix '{suffix}'")
            self._suffixes = {suffix: "", **tool.suffixes}
        level = arguments.last_of("NUM", "fast", "best")
        self._level = (
            int(arguments.get("NUM", "")[-1]) if level == "NUM" else {"fast": 1, "best": 9}.get(level or "")
        )
        self._read = self._written = self._overhead = 0

    def run(self) -> None:
        for path in self._arguments.operands:
            if path == "-":
                self._convert(self._tool.stdin, self._context.stdin, GzipHeader(), self._context.write)
            else:
                self._operand(path)

    def _fault(self, fault: str, path: str, **facts: object) -> None:
        if fault not in _WARNINGS or "quiet" not in self._arguments:
            self._tool.report(self._context, fault, path=path, **facts)

    def _operand(self, path: str) -> None:
        fs, follow = self._context.fs, self._force or not self._in_place
        bare = not (fs.probe(path, False) or split_suffix(path, self._suffixes)[1])
        if self._unpacking and self._tool is GZIP and bare:
            path += next(iter(self._suffixes))
        try:
            found = fs.stat(path, follow)
        except OSError as error:
            self._fault("unreadable", path, reason=error.strerror)
            return
        if found.is_dir and "recursive" not in self._arguments:
            self._fault("folder", path)
            return
        for entry in walk(fs, path, found, self._unreadable, follow=follow):
            # Below a folder, files with the wrong kind of name are passed over without a word.
            due = bool(split_suffix(entry.path, self._suffixes)[1]) == self._unpacking
            forced = self._force and not self._unpacking
            if not entry.stat.is_dir and (due or forced or not entry.depth or entry.stat.is_link):
                self._file(entry.path, entry.stat)

    def _unreadable(self, entry: Entry, error: OSError) -> None:
        self._fault("unreadable", entry.path, reason=error.strerror)

    def _file(self, path: str, found: Stat) -> None:
        if self._in_place and not found.is_file:
            self._fault("link" if found.is_link else "special", path)
            return
        try:
            stream = self._context.fs.open(path)
        except OSError as error:
            self._fault("unreadable", path, reason=error.strerror)
            return
        header = GzipHeader(encode(base_name(path)), found.mtime_ns // NANOS)
        if self._arguments.last_of("name", "no-name") == "no-name":
            header = GzipHeader()
        with stream:
            if self._in_place:
                self._replace(path, found, stream, header)
            elif self._convert(path, stream, header, self._context.write):
                self._tell(path, "replaced with stdout")

    def _target(self, path: str) -> str | None:
        plain, suffix = split_suffix(path, self._suffixes)
        if self._unpacking and not suffix:
            self._fault("unsuffixed", path)
            return path + ".out" if self._tool is BZIP2 else None
        if not self._unpacking and suffix and not (self._force and self._tool is GZIP):
            self._fault("suffixed", path, suffix=suffix)
            return None
        return plain if self._unpacking else path + next(iter(self._suffixes))

    def _replace(self, path: str, found: Stat, stream: Stream, header: GzipHeader) -> None:
        fs, target = self._context.fs, self._target(path)
        if target is None:
            return
        if self._unpacking and self._arguments.last_of("name", "no-name") == "name":
            stored = _stored_header(stream)
            if name := base_name(decode(stored.name)):
                target = path.removesuffix(base_name(path)) + name
            found = found._replace(mtime_ns=stored.mtime * NANOS or found.mtime_ns)
        if target == path or (fs.probe(target, False) and not self._force):
            self._fault("exists", target)
            return
        try:
            with fs.replacing(target) as output:
                if not self._convert(path, stream, header, output.write):
                    raise _Abandoned
            fs.chmod(target, found.permissions)
            fs.utime(target, found.atime_ns, found.mtime_ns)
            if "keep" not in self._arguments:
                fs.unlink(path)
        except _Abandoned:
            return
        except OSError as error:
            self._fault("unwritable", target, reason=error.strerror)
            return
        self._tell(path, f"{'created' if 'keep' in self._arguments else 'replaced with'} {target}")

    def _convert(self, name: str, stream: Stream, header: GzipHeader, write: Callable[[bytes], None]) -> bool:
        """Returns whether the output is whole."""
        self._read = self._written = 0
        self._overhead = len(header.pack(0)) + _GZIP_TRAILER if self._tool is GZIP else 0
        if self._testing:
            write = _discard
        try:
            chunks = self._counted(stream)
            for data in self._unpacked(Input(chunks)) if self._unpacking else self._packed(chunks, header):
                self._written += len(data)
                write(data)
        except Damaged as damage:
            self._fault(damage.kind, name)
            return damage.kind == "garbage" and self._context.status != 1
        return True

    def _counted(self, stream: Stream) -> Iterator[bytes]:
        for data in self._context.chunks(stream):
            self._read += len(data)
            yield data

    def _packed(self, chunks: Iterator[bytes], header: GzipHeader) -> Iterator[bytes]:
        packer = compressor(self._tool.format, self._level, header)
        yield from map(packer.compress, chunks)
        yield packer.flush()

    def _unpacked(self, source: Input) -> Iterator[bytes]:
        magic = MAGIC[self._tool.format]
        if self._force and "stdout" in self._arguments and source.peek(len(magic)) != magic:
            return source.rest()
        if self._tool is GZIP and "verbose" in self._arguments:
            self._overhead = read_gzip_header(Input(iter([source.peek(2**16)])))[1] + _GZIP_TRAILER
        return decompress(self._tool.format, source)

    def _tell(self, path: str, outcome: str) -> None:
        if self._arguments.last_of("quiet", "verbose") == "verbose":
            size, packed = (self._written, self._read) if self._unpacking else (self._read, self._written)
            result = " OK" if self._testing else f"{saving(size, packed - self._overhead)} -- {outcome}"
            self._context.write_error(f"{path}:\t{result}\n")


class _Abandoned(Exception):
    """Drops an output that is not whole."""


def _discard(_: bytes) -> None:
    pass


def _stored_header(stream: Stream) -> GzipHeader:
    try:
        return read_gzip_header(Input(stream.chunks()))[0]
    except Damaged:
        return GzipHeader()
    finally:
        stream.seek(0)
