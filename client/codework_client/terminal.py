"""Attaches this process's terminal to one in a sandbox."""

from __future__ import annotations

import asyncio
import contextlib
import os
import select
import subprocess
import termios
import tty
from collections.abc import Iterator
from typing import Any

from codework_protocol.errors import CodeworkError
from codework_protocol.racing import first_of
from codework_protocol.terminals import TerminalResult

from .errors import ConnectionFailed, ConnectionLost
from .generated_methods import Methods

_READ_WAIT_MS = 10_000
_TICK_SECONDS = 0.1
_CLOSE_SECONDS = 5
_PASSED_ON = ("TERM", "COLORTERM")
_END_OF_FILE = b"\x04"

_RESET = (
    "\x1b[?1047l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[0m"
)
"""What a program that is killed leaves on: the other screen, a hidden cursor, mouse and key reports."""

# Its stdin closes without a line only if this process dies, whatever the signal and the thread.
_GUARD = 'saved=$(stty -g <&2); echo; read -r _ || { stty "$saved" <&2; printf %s "$1" >&2; }'


async def attach(client: Methods, **params: Any) -> TerminalResult:
    """`params` are those of `terminal.open`. Returns when the process in the sandbox ends."""
    env = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    columns, rows = size = _size()
    opened = await client.terminal_open(**params, env=env, rows=rows, columns=columns)
    terminal_id, result = opened.terminal_id, None
    try:
        with _raw_mode():
            await first_of(_show_output(client, terminal_id), _send_input(client, terminal_id, size))
        result = await client.terminal_close(terminal_id=terminal_id)
        return result
    finally:
        if os.isatty(1) and (result is None or result.exit_code > 128):
            os.write(1, _RESET.encode())
        if result is None:
            with contextlib.suppress(CodeworkError, TimeoutError):  # Its lease runs out anyway.
                await asyncio.wait_for(client.terminal_close(terminal_id=terminal_id), _CLOSE_SECONDS)


async def _show_output(client: Methods, terminal_id: str) -> None:
    offset, ended = 0, False
    while not ended:
        output = await client.terminal_read(terminal_id=terminal_id, offset=offset, wait_ms=_READ_WAIT_MS)
        await asyncio.to_thread(_write_all, output.data)
        offset, ended = output.offset, output.ended


def _write_all(data: bytes) -> None:
    while data:
        select.select([], [1], [])
        data = data[os.write(1, data) :]


async def _send_input(client: Methods, terminal_id: str, size: tuple[int, int]) -> None:
    """The size is polled, because only the main thread can have a signal handler."""
    reading = True
    while True:
        typed = await asyncio.to_thread(_wait_for_keys, reading)
        if (now := _size()) != size:
            columns, rows = size = now
            await client.terminal_resize(terminal_id=terminal_id, rows=rows, columns=columns)
        if typed:
            keys = os.read(0, 65536)
            reading = bool(keys)
            # Keys that may or may not have arrived must not be typed twice.
            with contextlib.suppress(ConnectionFailed, ConnectionLost):
                await client.terminal_write(terminal_id=terminal_id, data=keys or _END_OF_FILE)


def _wait_for_keys(reading: bool) -> bool:
    return bool(select.select([0] * reading, [], [], _TICK_SECONDS)[0])


def _size() -> tuple[int, int]:
    for descriptor in (1, 0):
        with contextlib.suppress(OSError):
            columns, rows = os.get_terminal_size(descriptor)
            return columns or 80, rows or 24
    return 80, 24


@contextlib.contextmanager
def _raw_mode() -> Iterator[None]:
    """Ctrl-C and the like then go to the sandbox as keys."""
    if not os.isatty(0):
        yield
        return
    saved, pipe = termios.tcgetattr(0), subprocess.PIPE
    command = ["/bin/sh", "-c", _GUARD, "sh", _RESET]
    with subprocess.Popen(
        command, bufsize=0, stdin=pipe, stdout=pipe, stderr=0, start_new_session=True
    ) as guard:
        assert guard.stdin is not None and guard.stdout is not None
        guard.stdout.readline()
        try:
            tty.setraw(0, termios.TCSANOW)
            yield
        finally:
            with contextlib.suppress(termios.error, OSError):  # The terminal may have hung up.
                termios.tcsetattr(0, termios.TCSADRAIN, saved)
                guard.stdin.write(b"\n")
