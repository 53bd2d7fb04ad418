"""gzip, bzip2 and xz as streams of chunks, in bounded steps and bounded memory."""

import bz2
import lzma
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple, Protocol

from ...errors import LimitExceeded
from ...limits import MIB
from ...runtime import charge, off_loop, release, tick
from ...streams import CHUNK
from ...tuning import step

Format = Literal["gzip", "bzip2", "xz", "lzma"]
MAGIC: dict[Format, bytes] = {"gzip": b"\x1f\x8b", "bzip2": b"BZh", "xz": b"\xfd7zXZ\0", "lzma": b"\x5d\0\0"}

_DEFLATE_STEP = step(16 * 1024)
"""What zlib takes about a millisecond to pack."""
_XZ_DECODER_BYTES = 80 * MIB
"""Enough for what `xz -9` writes."""
_XZ_DICTIONARY = 4 * MIB
_XZ_ENCODER_BYTES = 12 * _XZ_DICTIONARY
_BZIP2_BYTES = 8 * MIB
_LONGEST_GZIP_HEADER = MIB


class Damaged(Exception):
    def __init__(self, kind: Literal["format", "truncated", "corrupt", "crc", "length", "garbage"]) -> None:
        super().__init__(kind)
        self.kind = kind
        """After "garbage", all the data has been delivered, and something else followed it."""


class Input:
    """Chunks, from which exact amounts can be taken."""

    __slots__ = ("_chunks", "_data", "_offset")

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._data = b""
        self._offset = 0

    def peek(self, size: int) -> bytes:
        """Less than `size` only at the end."""
        while len(self._data) - self._offset < size and (more := next(self._chunks, None)) is not None:
            self._data, self._offset = self._data[self._offset :] + more, 0
        return self._data[self._offset : self._offset + size]

    def take(self, size: int) -> bytes:
        data = self.peek(size)
        self._offset += len(data)
        return data

    def take_some(self, most: int = CHUNK) -> bytes:
        """Nothing only at the end."""
        return self.take(min(most, len(self._data) - self._offset or most))

    def give_back(self, data: bytes) -> None:
        self._data, self._offset = data + self._data[self._offset :], 0

    def rest(self) -> Iterator[bytes]:
        return iter(self.take_some, b"")


def detect(start: bytes) -> Format | None:
    return next((name for name, magic in MAGIC.items() if start.startswith(magic)), None)


class Compressor(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...
    def flush(self) -> bytes: ...


class Deflater:
    """A raw deflate stream, with the checksum and size of what went in."""

    def __init__(self, level: int) -> None:
        self._zlib = zlib.compressobj(level, zlib.DEFLATED, -zlib.MAX_WBITS)
        self.crc = self.size = 0

    def compress(self, data: bytes, /) -> bytes:
        self.crc, self.size = zlib.crc32(data, self.crc), self.size + len(data)
        parts = []
        for start in range(0, len(data), _DEFLATE_STEP):
            parts.append(self._zlib.compress(data[start : start + _DEFLATE_STEP]))
            tick()
        return b"".join(parts)

    def flush(self) -> bytes:
        return self._zlib.flush()


class GzipHeader(NamedTuple):
    name: bytes = b""
    mtime: int = 0

    def pack(self, level: int) -> bytes:
        mtime = self.mtime if 0 <= self.mtime < 2**32 else 0
        speed = {1: 4, 9: 2}.get(level, 0)
        fields = struct.pack("<BBIBB", zlib.DEFLATED, 8 * bool(self.name), mtime, speed, 3)
        return MAGIC["gzip"] + fields + (self.name and self.name + b"\0")


class _Gzipper(Deflater):
    def __init__(self, level: int, header: GzipHeader) -> None:
        super().__init__(level)
        self._header = header.pack(level)

    def compress(self, data: bytes, /) -> bytes:
        header, self._header = self._header, b""
        return header + super().compress(data)

    def flush(self) -> bytes:
        return self._header + super().flush() + struct.pack("<II", self.crc, self.size & 0xFFFFFFFF)


class _OffLoop:
    """bzip2 and xz can work on one call for a tenth of a second."""

    def __init__(self, inner: Compressor, memory: int) -> None:
        charge(memory)
        self._inner, self._memory = inner, memory

    def compress(self, data: bytes, /) -> bytes:
        steps = (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))
        return b"".join([off_loop(partial(self._inner.compress, step)) for step in steps])

    def flush(self) -> bytes:
        release(self._memory)
        return off_loop(self._inner.flush)


def compressor(kind: Format, level: int | None = None, header: GzipHeader | None = None) -> Compressor:
    if kind == "gzip":
        return _Gzipper(level or 6, header or GzipHeader())
    if kind == "bzip2":
        return _OffLoop(bz2.BZ2Compressor(level or 9), _BZIP2_BYTES)
    # The dictionary of the higher presets would take more memory than a sandbox has.
    method = lzma.FILTER_LZMA2 if kind == "xz" else lzma.FILTER_LZMA1
    filters = [{"id": method, "preset": 6 if level is None else level, "dict_size": _XZ_DICTIONARY}]
    container = lzma.FORMAT_XZ if kind == "xz" else lzma.FORMAT_ALONE
    return _OffLoop(lzma.LZMACompressor(container, filters=filters), _XZ_ENCODER_BYTES)


def read_gzip_header(source: Input) -> tuple[GzipHeader, int]:
    """The header, and its length."""
    if source.peek(2) != MAGIC["gzip"]:
        raise Damaged("format" if len(source.peek(2)) == 2 else "truncated")
    method, flags, mtime = struct.unpack("<2xBBI2x", _exactly(source, 10))
    if method != zlib.DEFLATED:
        raise Damaged("corrupt")
    length, texts = 10, []
    if flags & 4:
        length += 2 + len(_exactly(source, int.from_bytes(_exactly(source, 2), "little")))
    for flag in (8, 16):
        text = bytearray()
        while flags & flag and not text.endswith(b"\0"):
            text += _exactly(source, 1)
            tick()
            if len(text) > _LONGEST_GZIP_HEADER:
                raise Damaged("corrupt")
        texts.append(bytes(text[:-1]))
        length += len(text)
    return GzipHeader(texts[0], mtime), length + len(_exactly(source, flags & 2))


def _exactly(source: Input, size: int) -> bytes:
    data = source.take(size)
    if len(data) < size:
        raise Damaged("truncated")
    return data


def inflate(source: Input) -> Iterator[bytes]:
    """One raw deflate stream. What follows it stays in `source`."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof:
        packed = inflater.unconsumed_tail or source.take_some()
        try:
            data = inflater.decompress(packed, CHUNK)
        except zlib.error:
            raise Damaged("corrupt") from None
        if data:
            yield data
        elif not packed and not inflater.eof:
            raise Damaged("truncated")
        tick()
    source.give_back(inflater.unused_data)


def _gunzip(source: Input) -> Iterator[bytes]:
    read_gzip_header(source)
    crc = size = 0
    for data in inflate(source):
        crc, size = zlib.crc32(data, crc), size + len(data)
        yield data
    stated_crc, stated_size = struct.unpack("<II", _exactly(source, 8))
    if stated_crc != crc:
        raise Damaged("crc")
    if stated_size != size & 0xFFFFFFFF:
        raise Damaged("length")


def _unpack_off_loop(kind: Format, source: Input) -> Iterator[bytes]:
    if not source.peek(len(MAGIC[kind])).startswith(MAGIC[kind]):
        raise Damaged("format")
    memory = _BZIP2_BYTES if kind == "bzip2" else _XZ_DECODER_BYTES
    charge(memory)
    unpacker = bz2.BZ2Decompressor() if kind == "bzip2" else lzma.LZMADecompressor(memlimit=memory)
    while not unpacker.eof:
        packed = source.take_some() if unpacker.needs_input else b""
        if unpacker.needs_input and not packed:
            raise Damaged("truncated")
        try:
            data = off_loop(partial(unpacker.decompress, packed, 4 * CHUNK))
        except (OSError, lzma.LZMAError) as error:
            if "Memory usage limit" in str(error):
                raise LimitExceeded(f"xz decoder memory limit exceeded ({memory} bytes)") from None
            raise Damaged("corrupt") from None
        if data:
            yield data
    source.give_back(unpacker.unused_data)
    release(memory)


def decompress(kind: Format, source: Input) -> Iterator[bytes]:
    """Every stream of the input in turn. Raises `Damaged`."""
    unpack: Callable[[Input], Iterator[bytes]] = (
        _gunzip if kind == "gzip" else partial(_unpack_off_loop, kind)
    )
    while True:
        yield from unpack(source)
        while source.peek(1) == b"\0":
            source.give_back(source.take_some().lstrip(b"\0"))
        if not source.peek(1):
            return
        if source.peek(len(MAGIC[kind])) != MAGIC[kind]:
            raise Damaged("garbage")
