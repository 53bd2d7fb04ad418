"""Content of any size, in as many calls as the daemon's `requestBytes` makes necessary."""

from __future__ import annotations

import base64
import secrets
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from msgspec.structs import replace

from codework_protocol import methods
from codework_protocol.errors import CodeworkError, FileChanged, FileError
from codework_protocol.files import Part, WriteFile, Written
from codework_protocol.sandboxes import Exec

from .generated_methods import Methods

SMALL_BYTES = 128 * 1024
"""So much goes in one call without asking for the limit."""
PIECE_BYTES = 6 * 1024 * 1024
_PARTS_SINCE = 2
"""A daemon with a lower `protocolVersion` takes a file only whole."""
_ESCAPED = 6
"""The most bytes of JSON that one character can take."""


async def piece_bytes(client: Methods) -> int:
    return min(PIECE_BYTES, (await client.server_info(drivers=False)).limits.request_bytes // (_ESCAPED + 1))


async def write(client: Methods, params: WriteFile, content: str | bytes) -> Written:
    """`params` has no content yet. However many calls it takes, the file changes whole or not at all."""
    fits = len(content) <= SMALL_BYTES or len(content) <= (piece := await piece_bytes(client))
    if fits or (await client.server_info(drivers=False)).protocol_version < _PARTS_SINCE:
        whole = replace(params, content=content) if isinstance(content, str) else _with_bytes(params, content)
        return await client.call(methods.FS_WRITE, whole)
    data, upload_id = content.encode() if isinstance(content, str) else content, secrets.token_hex(8)
    for offset in range(0, len(data), piece):
        part = Part(upload_id=upload_id, offset=offset, last=offset + piece >= len(data))
        some = _with_bytes(replace(params, part=part), data[offset : offset + piece])
        written = await client.call(methods.FS_WRITE, some)
    return written


async def read(client: Methods, sandbox_id: str, path: str, snapshot_id: str | None) -> bytes:
    """A change between two parts is a `FileChanged`."""
    fetch = partial(
        client.fs_read, sandbox_id=sandbox_id, path=path, encoding="base64", snapshot_id=snapshot_id
    )
    found = await fetch(length=SMALL_BYTES)
    if len(data := base64.b64decode(found.content)) < SMALL_BYTES:
        return data
    piece = await piece_bytes(client)
    if found.size < piece:
        found = await fetch(length=piece)
        if len(data := base64.b64decode(found.content)) < piece:
            return data
    describe = partial(client.fs_stat, sandbox_id=sandbox_id, path=path, follow=True)
    before, pieces = None if snapshot_id else await describe(), list[bytes]()
    while not pieces or len(pieces[-1]) == piece:
        pieces.append(base64.b64decode((await fetch(offset=piece * len(pieces), length=piece)).content))
    if before is not None and before != await describe():
        raise FileChanged(f"{path} changed while it was read in parts. Read it again, or at a snapshot.")
    return b"".join(pieces)


async def read_text(client: Methods, sandbox_id: str, path: str, snapshot_id: str | None) -> str:
    try:
        return (await read(client, sandbox_id, path, snapshot_id)).decode()
    except UnicodeDecodeError as error:
        message = f"{path} is not UTF-8 at byte {error.start}. Read it with `read_bytes`, or as base64."
        raise FileError(message, errno="EILSEQ") from None


@asynccontextmanager
async def with_stdin(client: Methods, params: Exec, stdin: str | bytes) -> AsyncIterator[Exec]:
    """Input that does not fit the call waits in a temporary file of the sandbox. Text is in its encoding."""
    is_base64 = params.encoding == "base64"
    if len(stdin) <= SMALL_BYTES or len(stdin) <= await piece_bytes(client):
        with suppress(UnicodeDecodeError):
            stdin = (
                stdin
                if isinstance(stdin, str)
                else (base64.b64encode(stdin) if is_base64 else stdin).decode()
            )
        if isinstance(stdin, str):
            yield replace(params, stdin=stdin)
            return
    if isinstance(stdin, str) and is_base64:
        stdin = base64.b64decode("".join(stdin.split()), validate=True)
    sandbox_id = params.sandbox_id or ""
    made = await client.sandbox_exec(sandbox_id=sandbox_id, command="mktemp")
    if made.exit_code:
        raise FileError(f"The sandbox has no place for so much input: {made.stderr.strip()}")
    path = made.stdout.removesuffix("\n")
    try:
        mode = None if params.user is None else 0o644
        await write(client, WriteFile(sandbox_id=sandbox_id, path=path, content="", mode=mode), stdin)
        yield replace(params, command=f"eval -- {shlex.quote(params.command)} <{shlex.quote(path)}")
    finally:
        with suppress(CodeworkError):
            await client.fs_remove(sandbox_id=sandbox_id, path=path)


def _with_bytes(params: WriteFile, data: bytes) -> WriteFile:
    return replace(params, content=base64.b64encode(data).decode(), encoding="base64")
