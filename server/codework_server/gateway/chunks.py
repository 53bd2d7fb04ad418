"""Reads the rest of a long chunked body, with one step for each piece read and at most one copy."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator

from .wires import Wire

_BETWEEN_CHUNKS = re.compile(rb"\r\n([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\r\n]*)?\r\n")
_LONGEST_BETWEEN = 4096


async def remaining_chunks(wire: Wire) -> AsyncIterator[bytes]:
    """From the end of one chunk's data. Trailers are left unread, so the connection is used up."""
    left, held = 0, b""
    while piece := await wire.read():
        if len(piece) <= left:
            left -= len(piece)
            yield piece
            continue
        data = memoryview(held + piece)
        parts, at = [data[:left]], left
        while found := _BETWEEN_CHUNKS.match(data, min(at, len(data))):
            if not (size := int(found[1], 16)):
                yield b"".join(parts)
                return
            at = found.end() + size
            parts.append(data[found.end() : at])
        yield b"".join(parts)
        left, held = max(0, at - len(data)), bytes(data[at:])
        if len(held) > _LONGEST_BETWEEN:
            break
    raise ConnectionResetError
