"""A sandbox in the terms that frameworks expect: argument lists, bytes and `OSError`."""

from __future__ import annotations

import base64
import errno
import math
import os
import posixpath
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from codework_protocol.errors import FileError, FileNotFound, SandboxNotFound

from ..sandbox import Sandbox

_NO_TIMEOUT_MS = 365 * 24 * 3600 * 1000
_PIECE_BYTES = 4 * 1024 * 1024
_CODES = {os.strerror(code): code for code in errno.errorcode}


@dataclass(frozen=True)
class Finished:
    exit_code: int
    stdout: bytes
    stderr: bytes
    """With the daemon's notices, for which no framework has a field."""
    timed_out: bool
    truncated: bool


def command_line(argv: Iterable[object]) -> str:
    """With `exec`, the first word is a program: never a builtin, a keyword or an assignment."""
    return f"exec -- {shlex.join(map(str, argv))}"


def as_lines(notices: Iterable[str]) -> str:
    return "".join(f"\n[codework: {notice}]" for notice in notices)


async def run(
    sandbox: Sandbox,
    command: str,
    *,
    stdin: bytes = b"",
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    user: str | None = None,
    timeout: float | None = None,
) -> Finished:
    """Without a `timeout`, in seconds, it waits for as long as it takes."""
    result = await sandbox.exec(
        command,
        stdin=stdin,
        cwd=cwd,
        env=dict(env or {}),
        user=user,
        timeout_ms=_NO_TIMEOUT_MS if timeout is None else max(1, math.ceil(timeout * 1000)),
        encoding="base64",
    )
    if result.cancelled and (await sandbox.refresh()).state == "closing":
        raise SandboxNotFound(f"The sandbox {sandbox.id} was closed while the command ran.")
    stderr = base64.b64decode(result.stderr) + as_lines(result.notices).encode()
    return Finished(
        result.exit_code, base64.b64decode(result.stdout), stderr, result.timed_out, result.truncated
    )


@contextmanager
def os_errors(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFound as error:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from error
    except FileError as error:
        raise OSError(
            getattr(errno, error.details.get("errno", ""), errno.EIO), error.message, path
        ) from error


async def run_on_path(
    sandbox: Sandbox, command: str, path: str, *, stdin: bytes = b"", user: str | None = None
) -> bytes:
    """Returns the output. A failure is the `OSError` that the command's message names."""
    done = await run(sandbox, command, stdin=stdin, env={"LC_ALL": "C"}, user=user)
    if done.exit_code or done.truncated:
        message = done.stderr.decode(errors="replace").strip()
        raise OSError(_CODES.get(message.partition("\n")[0].rpartition(": ")[2], errno.EIO), message, path)
    return done.stdout


async def read_file(sandbox: Sandbox, path: str, user: str | None = None, limit: float = math.inf) -> bytes:
    """A file of more than `limit` bytes is an `EFBIG`, and is not fetched."""
    too_large = OSError(errno.EFBIG, os.strerror(errno.EFBIG), path)
    if user is None:
        with os_errors(path):
            if (
                limit < math.inf
                and (entry := await sandbox.stat(path, follow=True)).size > limit
                and entry.type == "file"
            ):
                raise too_large
            return await sandbox.read_bytes(path)
    # Only a command can have a user, and its output has a limit.
    pieces: list[bytes] = []
    while not pieces or len(pieces[-1]) == _PIECE_BYTES:
        command = f"dd if={shlex.quote(path)} bs={_PIECE_BYTES} skip={len(pieces)} count=1"
        pieces.append(await run_on_path(sandbox, command, path, user=user))
        if sum(map(len, pieces)) > limit:
            raise too_large
    return b"".join(pieces)


async def write_file(sandbox: Sandbox, path: str, data: bytes, user: str | None = None) -> None:
    """Makes the missing parents."""
    if user is None:
        with os_errors(path):
            await sandbox.write(path, data)
    else:
        command = f"mkdir -p -- {shlex.quote(posixpath.dirname(path) or '.')} && cat >{shlex.quote(path)}"
        await run_on_path(sandbox, command, path, stdin=data, user=user)
