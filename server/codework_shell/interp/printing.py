"""`echo` and most uses of `printf` only turn their arguments into text, for which they need no shell."""

from __future__ import annotations

from contextlib import suppress

from codework_shell.builtins.echo import echoed_text
from codework_shell.errors import SIGPIPE, Signalled
from codework_shell.fs import Files
from codework_shell.runtime import tick
from codework_shell.streams import CLOSED
from codework_shell.text import encode

NAMES = ("echo", "printf")


def output(name: str, args: list[str], xpg_echo: bool = False) -> bytes | None:
    """None if it takes a shell to tell."""
    if name == "echo":
        return encode(echoed_text(args, xpg_echo))
    # Like any builtin, it is loaded only for a script that needs it.
    from codework_shell.builtins.printf import harmless_text

    text = harmless_text(args)
    return None if text is None else encode(text)


def write(name: str, data: bytes, files: Files) -> int:
    """Writes to stdout. Returns the status that `echo` or `printf` would have after that write."""
    tick()
    try:
        if data:
            files.fds.get(1, CLOSED).write(data)
    except OSError as error:
        with suppress(OSError):
            files.fds.get(2, CLOSED).write(encode(f"{name}: write error: {error.strerror}\n"))
        return 1
    except Signalled as signal:
        if type(signal) is Signalled and signal.number == SIGPIPE:
            return 128 + SIGPIPE
        raise
    return 0
