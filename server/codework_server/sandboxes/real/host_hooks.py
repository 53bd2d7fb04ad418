"""Runs a hook on the host. Unlike a held shell, this works with any bash, as macOS's 3.2, or with `sh`."""

from __future__ import annotations

import asyncio
import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from codework_protocol.errors import HookFailed

from ...git.command import REDIRECTING
from ...host_processes import end_processes
from ..interface import ExecOutcome, ExecRequest, StreamName
from .shell.shells import tag_digits

POLL_SECONDS = 0.02
PIPE_BYTES = 1 << 20
# The tag is that of `shell.bash`, by which a child that has left the process group is still found.
TAG_AND_RUN = 'ulimit -S -x "$1" 2>/dev/null; exec "$0" -c -- "$2" "${0##*/}"'


async def run_on_host(request: ExecRequest, folder: Path, key: str) -> ExecOutcome:
    """A hook is the user's own program, and gets the daemon's environment."""
    env = {name: value for name, value in os.environ.items() if name not in ("CODEWORK_TOKEN", *REDIRECTING)}
    shell, tag = shutil.which("bash") or "/bin/sh", _family(key) + tag_digits(secrets.token_hex(8))
    with ExitStack() as stack:
        pipes: dict[StreamName, tuple[int, int]] = {"stdout": os.pipe(), "stderr": os.pipe()}
        for reading, _ in pipes.values():
            stack.callback(_let_go, reading)
            os.set_blocking(reading, False)
        try:
            process = subprocess.Popen(
                [shell, "-c", TAG_AND_RUN, shell, tag, request.command],
                stdin=subprocess.DEVNULL,
                stdout=pipes["stdout"][1],
                stderr=pipes["stderr"][1],
                cwd=folder,
                env=env,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise HookFailed(f"The hook `{request.command[:200]}` could not start: {error}.") from None
        finally:
            for _, writing in pipes.values():
                os.close(writing)

        async def relay() -> bool:
            pieces = {stream: _read(reading) for stream, (reading, _) in pipes.items()}
            for stream, data in pieces.items():
                if data and request.on_output:
                    await request.on_output(stream, data)
            return any(pieces.values())

        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(request.timeout):
                    while process.poll() is None:
                        await asyncio.sleep(0 if await relay() else POLL_SECONDS)
        finally:
            if (code := process.returncode) is None:
                await asyncio.shield(end_processes(process.pid, tag))
                process.poll()
        await relay()
    status = 124 if code is None else code if code >= 0 else 128 - code
    return ExecOutcome(exit_code=status, stdout=b"", stderr=b"", timed_out=code is None)


async def end_host_hooks(key: str) -> None:
    """Ends what the hooks of a sandbox have left running, under this daemon or an earlier one."""
    await end_processes(tag=_family(key))


def _family(key: str) -> str:
    return tag_digits(f"{key} on the host")


def _read(pipe: int) -> bytes | None:
    """None if nothing has come yet, and no bytes at the end."""
    try:
        return os.read(pipe, PIPE_BYTES)
    except BlockingIOError:
        return None


def _let_go(pipe: int) -> None:
    """A background child must be able to go on writing, also after the daemon has ended."""
    try:
        if _read(pipe) != b"":
            os.set_blocking(pipe, True)
            discard = ["/bin/sh", "-c", "exec 3<&0; cat <&3 >/dev/null 2>&1 &"]
            quiet = subprocess.DEVNULL
            subprocess.run(discard, stdin=pipe, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
    finally:
        os.close(pipe)
