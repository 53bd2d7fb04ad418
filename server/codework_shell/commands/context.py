"""All that a command can reach: its arguments, streams, variables and the tree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

from ..fs import Files
from ..process_table import Process
from ..runtime import charge, notice, release, require_text, tick
from ..streams import CHUNK, CLOSED, Stream
from ..text import encode


class CommandError(Exception):
    """Ends a command with `NAME: message` on stderr. The status defaults to the declared one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class UsageError(CommandError):
    """Also prints GNU's pointer to `--help`."""


class Unsupported(CommandError):
    """Something that the real tool can do and this one cannot. It is also a notice."""


class WriteError(CommandError):
    """Stdout failed. It is no `OSError`, so that it is never reported as a fault of an input."""


class Launcher(Protocol):
    """How a command starts another. The interpreter provides it."""

    process: Process
    """The command's own, and through it the sandbox's table."""

    def launch(self, argv: Sequence[str], env: Mapping[str, str], files: Files) -> int:
        """Runs a program in the calling task, as `execvp` and `wait` would, and returns its status.

        Its descriptors are `files.fds`, which stay the caller's to close. Raises `OSError`
        (ENOENT, EACCES) if there is no such program to run.
        """

    def which(self, name: str, env: Mapping[str, str], files: Files) -> list[str]:
        """The paths at which `launch` would find a program, best first."""


_MOST_AT_ONCE = 16 * CHUNK
"""More output than this is written in slices, as each copy of it would hold the loop."""


class Context:
    __slots__ = ("_buffer", "_buffered", "_env", "args", "fs", "launcher", "name", "status")

    def __init__(
        self,
        argv: Sequence[str],
        fs: Files,
        env: Callable[[], Mapping[str, str]],
        launcher: Launcher,
    ) -> None:
        self.name = argv[0].rpartition("/")[2]
        self.args = list(argv[1:])
        self.fs = fs
        self.launcher = launcher
        self.status = 0
        """The exit status if the command returns None. `fail` sets it."""
        self._env = env
        self._buffer: list[bytes] = []
        self._buffered = 0

    @property
    def env(self) -> Mapping[str, str]:
        """The exported variables, gathered only for a command that asks."""
        return self._env()

    @property
    def stdin(self) -> Stream:
        return self.fs.fds.get(0, CLOSED)

    @property
    def stdout(self) -> Stream:
        """Unbuffered: `flush` before mixing it with `write`."""
        return self.fs.fds.get(1, CLOSED)

    @property
    def stderr(self) -> Stream:
        return self.fs.fds.get(2, CLOSED)

    # Output

    def write(self, data: bytes) -> None:
        """Buffers for stdout. It goes out before any error, wait for input or other program."""
        self._buffer.append(data)
        self._buffered += len(data)
        if self._buffered >= CHUNK // 2:
            self.flush()
            tick()

    def print(self, text: str = "", end: str = "\n") -> None:
        self.write(encode(text + end))

    def flush(self) -> None:
        if self._buffer:
            parts, size = self._buffer, self._buffered
            self._buffer, self._buffered = [], 0
            try:
                if size <= _MOST_AT_ONCE:
                    self.stdout.write(b"".join(parts))
                    return
                for data in parts:
                    for start in range(0, len(data), _MOST_AT_ONCE):
                        tick()
                        self.stdout.write(data[start : start + _MOST_AT_ONCE])
            except OSError as error:
                raise WriteError(f"write error: {error.strerror}") from None

    def open_output(self, path: str) -> Stream:
        """For a tool that knows `/dev/stderr` by name. Opening it anew would empty a file behind it."""
        return self.stderr.retain() if path == "/dev/stderr" else self.fs.open(path, "w")

    def write_error(self, text: str) -> None:
        """Writes to stderr as it stands. If stderr fails there is nobody to tell."""
        self.flush()
        try:
            self.stderr.write(encode(text))
        except OSError:
            pass

    def warn(self, message: str) -> None:
        self.write_error(f"{self.name}: {message}\n")

    def fail(self, message: str, status: int = 1) -> None:
        """Reports a fault after which the command goes on."""
        self.warn(message)
        self.status = status

    def notice(self, message: str) -> None:
        notice(f"{self.name}: {message}")

    # Input

    def open(self, operand: str) -> Stream:
        """Opens an input, where "-" is stdin. Use it in `with`."""
        return self.stdin.retain() if operand == "-" else self.fs.open(operand)

    def chunks(self, stream: Stream) -> Iterator[bytes]:
        """The stream as it comes. It ticks, and lets the output so far go before it waits."""
        while True:
            if self._buffer and not stream.ready():
                self.flush()
            data = stream.read()
            if not data:
                return
            yield data
            tick()

    def blocks(self, stream: Stream, end: bytes = b"\n") -> Iterator[bytes]:
        """Chunks of whole lines. Only the last one can lack the final `end`, which is one byte."""
        partial: list[bytes] = []
        held = 0
        for data in self.chunks(stream):
            cut = data.rfind(end) + 1
            if not cut:
                charge(len(data))
                held += len(data)
                require_text(held, "line")
                partial.append(data)
                continue
            block = b"".join([*partial, data[:cut]]) if partial else data[:cut]
            partial = [data[cut:]] if cut < len(data) else []
            if held:
                release(held)
                held = 0
                tick()
            yield block
        if partial:
            block = b"".join(partial)
            partial.clear()
            tick()
            yield block

    def line_batches(self, stream: Stream, end: bytes = b"\n") -> Iterator[list[bytes]]:
        """Lists of lines without their ends, for a command to which a missing last one is nothing."""
        for block in self.blocks(stream, end):
            lines = block.split(end)
            if not lines[-1]:
                lines.pop()
            tick()
            yield lines

    # Other programs

    def run(
        self,
        argv: Sequence[str],
        *,
        stdin: Stream | None = None,
        stdout: Stream | None = None,
        stderr: Stream | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
    ) -> int:
        """Runs a program to its end; a shell command is `["sh", "-c", text]`. See `Launcher.launch`."""
        self.flush()
        fds = dict(self.fs.fds)
        for fd, stream in enumerate((stdin, stdout, stderr)):
            if stream:
                fds[fd] = stream
        folder = self.fs.cwd if cwd is None else self.fs.realpath(cwd)
        files = Files(self.fs.tree, folder, self.fs.umask, fds)
        return self.launcher.launch(argv, self.env if env is None else env, files)
