"""The files and commands that a program has open, by name."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from codework_shell.commands.children import start
from codework_shell.commands.context import Context
from codework_shell.errors import SIGPIPE, Signalled
from codework_shell.runtime import Task, tick
from codework_shell.streams import Stream, os_error, pipe
from codework_shell.text import encode

from ..errors import Fatal
from .records import RecordReader
from .settings import Settings

# Its size shows in the order of output from awk and from a command that it prints to.
_BUFFER = 32 * 1024
_MAX_BUFFERS = 256
_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")
_STANDARD_ERROR = ("/dev/stderr", "/dev/fd/2")


class Output:
    __slots__ = ("_capacity", "_name", "_parts", "_room", "stream")

    def __init__(self, stream: Stream, name: str, capacity: int = _BUFFER) -> None:
        self.stream = stream
        self._name = name
        self._parts: list[str] = []
        self._room = self._capacity = capacity

    def write(self, text: str) -> None:
        self._parts.append(text)
        self._room -= len(text) + 1
        if self._room < 0:
            self.flush()

    def flush(self) -> None:
        if self._parts:
            data = encode("".join(self._parts))
            self._parts.clear()
            self._room = self._capacity
            try:
                self._send(data)
            except OSError as error:
                raise Fatal(f'print to "{self._name}" failed: {error.strerror}') from None

    def _send(self, data: bytes) -> None:
        self.stream.write(data)

    def close(self) -> None:
        with self.stream:
            self.flush()


class _CommandInput(Output):
    """A command that stops reading is an error, where stdout's reader would be a signal."""

    __slots__ = ()

    def _send(self, data: bytes) -> None:
        try:
            self.stream.write(data)
        except Signalled as signal:
            raise os_error(errno.EPIPE) if signal.number == SIGPIPE else signal from None

    def close(self) -> None:
        with suppress(Fatal):
            super().close()


class Redirections:
    def __init__(self, context: Context, settings: Settings) -> None:
        self._context = context
        self._settings = settings
        self.stdout = Output(context.stdout, "standard output")
        self._stderr = Output(context.stderr, "/dev/stderr", capacity=0)
        self._outputs: dict[str, Output] = {}
        self._inputs: dict[str, RecordReader] = {}
        self._commands: dict[str, list[Task]] = {}
        self._stdin: RecordReader | None = None
        self.last_reader: RecordReader | None = None
        """The one that RT speaks of."""

    def readers(self) -> Iterator[RecordReader]:
        yield from self._inputs.values()
        if self._stdin:
            yield self._stdin

    def open_reader(self, name: str) -> RecordReader:
        """All who read stdin share one reader, so that none loses what another has read ahead."""
        if name in ("-", "/dev/stdin"):
            self._stdin = self._stdin or self._reader(self._context.stdin)
            self._stdin.stream.retain()
            return self._stdin
        if self._context.fs.is_dir(name):
            raise os_error(errno.EISDIR, name)
        return self._reader(self._context.fs.open(name))

    def _reader(self, stream: Stream) -> RecordReader:
        return RecordReader(stream, self._settings, self.stdout.flush)

    def write(self, text: str, mode: str, name: str) -> None:
        (self._outputs.get(name) or self._open_output(mode, name)).write(text)

    def _open_output(self, mode: str, name: str) -> Output:
        if not name:
            raise Fatal(f"expression for `{mode}' redirection has null string value")
        if mode[0] == "|":
            self._start(name, writing=True, reading=mode == "|&")
        elif name in _STANDARD_OUTPUT:
            return self.stdout
        elif name in _STANDARD_ERROR:
            return self._stderr
        else:
            try:
                stream = self._context.fs.open(name, "w" if mode == ">" else "a")
                self._outputs[name] = Output(stream, name, _BUFFER * (len(self._outputs) < _MAX_BUFFERS))
            except OSError as error:
                raise Fatal(f"cannot redirect to `{name}': {error.strerror}") from None
        return self._outputs[name]

    def read(self, mode: str, name: str) -> str | int:
        """A record, or else what `getline` returns."""
        try:
            if name not in self._inputs:
                if not name:
                    raise Fatal(f"expression for `{mode}' redirection has null string value")
                if mode == "<":
                    self._inputs[name] = self.open_reader(name)
                else:
                    self._start(name, writing=mode == "|&", reading=True)
            if mode == "|&" and name in self._outputs:
                self._outputs[name].flush()
            self.last_reader = self._inputs[name]
            record = self.last_reader.read()
        except OSError as error:
            self._settings.ERRNO = str(error.strerror)
            return -1
        return 0 if record is None else record

    def _start(self, command: str, writing: bool, reading: bool) -> None:
        stdin = stdout = None
        if writing:
            self.flush()
            stdin, ours = pipe()
            self._outputs[command] = _CommandInput(ours, command)
        if reading:
            theirs, stdout = pipe()
            self._inputs[command] = self._reader(theirs)
        task = start(self._context, partial(self._run, command, stdin, stdout), stdin, stdout)
        self._commands.setdefault(command, []).append(task)

    def _run(self, command: str, stdin: Stream | None = None, stdout: Stream | None = None) -> int:
        env = {name: self._settings.text(value) for name, value in self._settings.ENVIRON.items()}
        return self._context.run(["/bin/sh", "-c", command], stdin=stdin, stdout=stdout, env=env)

    def system(self, command: str) -> int:
        self.flush()
        return self._run(command)

    def flush(self, name: str = "") -> int:
        if name in self._outputs:
            self._outputs[name].flush()
        elif not name or name in _STANDARD_OUTPUT:
            for output in (self.stdout, *(() if name else self._outputs.values())):
                output.flush()
                tick()
        elif name not in _STANDARD_ERROR:
            self._settings.warn(f"fflush: `{name}' is not an open file, pipe or co-process")
            return -1
        return 0

    def close(self, name: str, end: str = "") -> int:
        if name not in self._outputs and name not in self._inputs:
            if name in _STANDARD_OUTPUT + _STANDARD_ERROR:
                return self.flush(name)
            self._settings.ERRNO = "close of redirection that was never opened"
            return -1
        if name in self._commands:
            self.stdout.flush()
        return self._close(name, end.lower())

    def _close(self, name: str, end: str = "") -> int:
        if end != "from" and name in self._outputs:
            self._outputs.pop(name).close()
        if end != "to" and name in self._inputs:
            self._inputs.pop(name).stream.close()
        if name in self._outputs or name in self._inputs:
            return 0
        return max((task.join() for task in self._commands.pop(name, [])), default=0)

    def finish(self) -> None:
        """Closes all, newest first. What the commands print comes before what is left for stdout."""
        for name in reversed([*self._inputs, *self._outputs]):
            self._close(name)
            tick()
        self.stdout.flush()

    def abandon(self) -> None:
        """Saves what output it can after a failure, and waits for no command."""
        try:
            for output in (*self._outputs.values(), self.stdout):
                try:
                    output.flush()
                except Fatal:
                    pass
        finally:
            for output in self._outputs.values():
                output.stream.close()
            for reader in self._inputs.values():
                reader.stream.close()
