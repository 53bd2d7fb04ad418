"""Runs source text a line at a time, keeping what it compiles for the next run of the same text."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from typing import NamedTuple

from codework_shell.errors import BUG_STATUS, BUGS, report_bug
from codework_shell.expand.errors import ArithmeticFailure, FatalError, ShellError, TopLevelError
from codework_shell.expand.sizes import check_length, read_record
from codework_shell.process.control import Exit
from codework_shell.process.state import Run, State
from codework_shell.runtime import notice, tick
from codework_shell.streams import Stream, os_error
from codework_shell.syntax.parser import Parser
from codework_shell.syntax.scanner import BadArray, BadCondition, BadSubstitution, ParseError
from codework_shell.text import decode, encode
from codework_shell.tuning import shortcut_up_to

_LONGEST_CACHED = shortcut_up_to(32 * 1024)
_CACHE_LENGTH = 128 * 1024
_CACHE_ENTRIES = 200


class _Step(NamedTuple):
    run: Run
    extglob: bool
    """The option as it was when this was parsed."""
    remaining: int
    """How much of the source is after it."""
    next_line: int


class _Cache:
    def __init__(self) -> None:
        self._steps: dict[tuple[str, int], list[_Step]] = {}
        self._length = 0

    def steps(self, source: str, line: int) -> list[_Step] | None:
        if len(source) > _LONGEST_CACHED:
            return None
        steps = self._steps.get((source, line))
        if steps is None:
            # The oldest go one by one: freeing them all at once would stall the loop.
            self._length += len(source)
            while self._length > _CACHE_LENGTH or len(self._steps) >= _CACHE_ENTRIES:
                oldest = next(iter(self._steps))
                self._length -= len(oldest[0])
                del self._steps[oldest]
            steps = self._steps[source, line] = []
        return steps


_cache = _Cache()


class Unparsable(Exception):
    """A syntax error that has been reported, and the status with which it ends a whole script."""

    def __init__(self, status: int) -> None:
        self.status = status


def run_source(sh: State, source: str, origin: str | None = None, line: int = 1) -> int:
    """`origin`, such as `eval` or `-c`, is named in a syntax error. A shell's script file has none."""
    status = 0
    for step in _steps(sh, source, origin, line):
        status = _run_line(sh, step.run, origin is None)
    return status


def run_input(sh: State) -> int:
    """Runs the script on stdin as it comes. The lines after each command are that command's input."""
    line = 1
    while (stream := sh.files.fds.get(0)) and (source := _read_command(sh, stream)):
        run_source(sh, source, None, line)
        line += source.count("\n")
    return sh.status


def _read_command(sh: State, stream: Stream) -> str:
    """Takes whole lines up to the end of one command. It reads twice as much each time that is too little."""
    data = bytearray()
    while True:
        wanted = 2 * len(data)
        while (more := read_record(stream, b"\n", data)) and len(data) < wanted and stream.ready():
            check_length(len(data))
        text = decode(data.replace(b"\0", b""))
        parser = Parser(text)
        parser.extglob, parser.aliases = "extglob" in sh.options, sh.active_aliases or {}
        try:
            parser.next_command()
        except ParseError as error:
            if error.context is not None or isinstance(error, BadCondition) or not more:
                return text
            continue
        rest = parser.source[parser.position :]
        if rest or not more or not (parser.warnings or text.endswith("\\\n")):
            stream.unread(encode(rest))
            return text[: len(text) - len(rest)]


def _steps(sh: State, source: str, origin: str | None, line: int) -> Iterator[_Step]:
    """Each line is parsed with the options and aliases that the lines before it have left."""
    steps = _cache.steps(source, line)
    parser: Parser | None = None
    position = index = 0
    while position < len(source):
        tick()
        extglob, aliases = "extglob" in sh.options, sh.active_aliases
        if aliases or (steps and index < len(steps) and steps[index].extglob != extglob):
            steps = None
        if steps and index < len(steps) and not parser:
            step = steps[index]
        else:
            parser = parser or Parser(source, line, position)
            parser.extglob, parser.aliases = extglob, aliases or {}
            if not (parsed := _parse_step(sh, parser, origin)):
                _echo(sh, source[position:])
                return
            step, source = parsed, parser.source
            if parser.warnings or step.run is _fail:
                steps = None
                _report_warnings(sh, parser)
            if steps is not None and index == len(steps):
                steps.append(step)
        end = len(source) - step.remaining
        _echo(sh, source[position:end])
        index, position, line = index + 1, end, step.next_line
        if "noexec" not in sh.options:
            yield step


def _echo(sh: State, lines: str) -> None:
    if "verbose" in sh.options:
        sh.write_error(lines.removesuffix("\n") + "\n")


def _fail(sh: State) -> int:
    sh.status = 1
    return 1


def _parse_step(sh: State, parser: Parser, origin: str | None) -> _Step | None:
    try:
        command = parser.next_command()
    except ParseError as error:
        _report_warnings(sh, parser)
        place = f"{sh.file}: {origin}: line {error.line}" if origin else f"{sh.file}: line {error.line}"
        sh.write_error(f"{place}: {error.message}\n")
        if error.context is not None:
            sh.write_error(f"{place}: `{error.context}'\n")
        if isinstance(error, BadArray):
            return _step(parser, _fail)
        if isinstance(error, BadCondition):
            notice(
                "bash: a syntax error in [[ ]] ended the script; as in bash 5.2, the status does not show it"
            )
            raise Unparsable(sh.status) from None
        raise Unparsable(127 if isinstance(error, BadSubstitution) and origin == "-c" else 2) from None
    if command is None:
        return None
    return _step(parser, sh.family.interpreter.compile_command(command))


def _step(parser: Parser, run: Run) -> _Step:
    return _Step(run, parser.extglob, len(parser.source) - parser.position, parser.line)


def _report_warnings(sh: State, parser: Parser) -> None:
    for line, warning in parser.warnings:
        sh.write_error(f"{sh.file}: line {line}: {warning}\n")
    parser.warnings.clear()


def _run_line(sh: State, run: Run, at_top: bool) -> int:
    try:
        return run(sh)
    except ShellError as error:
        error.reported(sh)
        if sh.shell or isinstance(error, FatalError) or (isinstance(error, TopLevelError) and not at_top):
            raise
        if "posix" in sh.options or ("errexit" in sh.options and not isinstance(error, ArithmeticFailure)):
            raise Exit(1) from None
        sh.status = sh.pipe_status = 1
        return 1
    except BUGS as error:
        notice(message := report_bug(error))
        sh.warn(message)
        if "errexit" in sh.options:
            raise Exit(BUG_STATUS) from None
        sh.status = sh.pipe_status = BUG_STATUS
        return BUG_STATUS


def evaluate(sh: State, source: str, origin: str, line: int) -> int:
    """Runs text as `eval`, `source` and traps do: one level deeper, and a syntax error only fails it."""
    command = sh.command
    sh.trace_level += 1
    try:
        with sh.deeper(origin or "source"):
            status = run_source(sh, source, origin, line)
    except Unparsable:
        status = 2
    finally:
        sh.trace_level -= 1
    sh.command = command
    return status


def read_script(stream: Stream) -> str:
    data = bytearray()
    for chunk in stream.chunks():
        check_length(len(data) + len(chunk))
        data += chunk
    if b"\0" in data[:80].partition(b"\n")[0]:
        raise os_error(errno.ENOEXEC)
    return decode(data).replace("\0", "")
