"""Makes a patch of git's valid UTF-8, a piece at a time. These functions block."""

from __future__ import annotations

import codecs
import shutil
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from typing import IO

_PIECE_BYTES = 1024 * 1024


def is_text(file: IO[bytes], span: tuple[int, int] | None = None) -> bool:
    try:
        for _ in codecs.iterdecode(_pieces(file, *(span or (0, file.seek(0, 2)))), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def replace_what_is_not_text(patch: IO[bytes], binary: IO[bytes]) -> None:
    """Takes from the binary patch the files whose part of `patch` is not UTF-8."""
    with tempfile.TemporaryFile() as mixed:
        for plain, encoded in zip(_parts(patch), _parts(binary), strict=True):
            mixed.writelines(_pieces(patch, *plain) if is_text(patch, plain) else _pieces(binary, *encoded))
        mixed.seek(0)
        patch.seek(0)
        shutil.copyfileobj(mixed, patch)
        patch.truncate()


def _parts(file: IO[bytes]) -> list[tuple[int, int]]:
    """Where the part about each file begins and ends."""
    file.seek(0)
    starts, at, begins_line = [], 0, True
    while line := file.readline(_PIECE_BYTES):
        if begins_line and line.startswith(b"diff --git "):
            starts.append(at)
        at, begins_line = at + len(line), line.endswith(b"\n")
    return list(pairwise([*starts, at]))


def _pieces(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    for at in range(start, end, _PIECE_BYTES):
        yield file.read(min(_PIECE_BYTES, end - at))
