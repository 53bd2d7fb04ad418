"""One run of a subcommand: its operands, flags, inputs and output. `subcommand` declares one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import chain
from textwrap import dedent
from typing import TypeVar, overload

from codework_shell.fs import Files
from codework_shell.runtime import discarding
from codework_shell.streams import CHUNK, Stream

from ...context import CommandError, Context, Unsupported, UsageError, WriteError
from ...declare import Command, command
from ...files.codecs import Damaged, Input, compressor, decompress
from ...options import Arguments
from ..separators import find_misreading
from .sizes import fit_text
from .table import Table, texts_of
from .writer import Writer

K = TypeVar("K")
T = TypeVar("T")

_DELIMITERS = {"tsv": "\t", "tab": "\t", "ssv": ";", "scsv": ";", "psv": "|"}
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_COMMON_OPTIONS = {
    "p": "-p, --parallel  accepted: the result is the same on one thread",
    "t": "-t, --threads N  accepted: the result is the same on one thread",
    "o": "-o, --output FILE  write to FILE instead of stdout",
    "n": "-n, --no-headers  the first row is data, not column names",
    "d": "-d, --delimiter CHAR  the input's delimiter (default: by extension, else a comma)",
    "h": "-h, --help  show this text",
}


def extension_of(path: str) -> str:
    return path.removesuffix(".gz").rpartition(".")[2].lower() if "." in path else ""


def delimiter_of(path: str) -> str:
    return _DELIMITERS.get(extension_of(path), ",")


class _Chunks(Stream):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        super().__init__()
        self._input = Input(chunks)

    def read(self, size: int = CHUNK) -> bytes:
        return self._input.take_some(size)


class _Gzipped(Stream):
    def __init__(self, target: Stream) -> None:
        super().__init__()
        self._target, self._packer = target, compressor("gzip")

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), CHUNK):
            self._target.write(self._packer.compress(data[start : start + CHUNK]))

    def finish(self) -> None:
        self._target.write(self._packer.flush())


def _gunzip(path: str, stream: Stream) -> Iterator[bytes]:
    try:
        yield from decompress("gzip", Input(stream.chunks()))
    except Damaged as error:
        raise CommandError(f"{path}: invalid gzip data ({error.kind})") from None


def _refuse_zstd(path: str) -> None:
    if path.endswith(".zst"):
        raise Unsupported(f"{path}: zstd compression is not supported")


class Call:
    def __init__(self, context: Context, arguments: Arguments, resources: ExitStack) -> None:
        self.context = context
        self.arguments = arguments
        self.get = arguments.get
        self._resources = resources
        self._took_stdin = False

    # The command line

    def __contains__(self, flag: str) -> bool:
        return flag in self.arguments

    def operands(self, *names: str, has_input: bool = True) -> list[str]:
        """The named operands, and then the input, which is "-" if it is left out."""
        given = self.arguments.operands
        if len(given) < len(names):
            raise UsageError(f"missing {names[len(given)]}")
        if extra := given[len(names) + has_input :]:
            raise UsageError(f"unexpected argument '{extra[0]}'")
        return [*given, "-"][: len(names) + has_input]

    @overload
    def integer(self, flag: str, *, least: int | None = 0) -> int | None: ...
    @overload
    def integer(self, flag: str, default: int, *, least: int | None = 0) -> int: ...
    def integer(self, flag: str, default: int | None = None, *, least: int | None = 0) -> int | None:
        text = self.get(flag)
        return default if text is None else parse_integer(text, f"--{flag}", least)

    def character(self, flag: str, default: str) -> str:
        text = self.get(flag, default).replace("\\t", "\t")
        if len(text) != 1 or not text.isascii():
            raise CommandError(f"--{flag}: could not convert '{text}' to a single ASCII character")
        return text

    def choice(self, flag: str, *choices: str) -> str:
        """The first choice is the default."""
        text = self.get(flag, choices[0])
        if text not in choices:
            raise CommandError(f"--{flag} must be one of {', '.join(choices)}, not '{text}'")
        return text

    def one_of(self, *flags: str) -> str | None:
        """Which of some flags that exclude each other is given."""
        given = [flag for flag in flags if flag in self]
        if len(given) > 1:
            raise CommandError(f"--{given[0]} cannot be used with --{given[1]}")
        return given[0] if given else None

    def needs(self, flag: str, *others: str) -> None:
        """Refuses a flag that means nothing without one of the others."""
        if flag in self and not any(other in self for other in others):
            raise CommandError(f"--{flag} needs {' or '.join(f'--{other}' for other in others)}")

    def allow_only(self, flags: str, reason: str) -> None:
        for flag, _ in self.arguments.given:
            if flag not in flags.split():
                raise CommandError(f"--{flag} does not apply to {reason}")

    def expression(self, operand: str) -> str:
        return self.text(operand) if "evaluate-file" in self else operand

    # Input

    def open(self, path: str) -> Stream:
        """An input, decompressed if its name ends in .gz. It is closed when the call ends."""
        _refuse_zstd(path)
        if path == "-":
            if self._took_stdin:
                raise CommandError("At most one <stdin> input is allowed.")
            self._took_stdin = True
        try:
            stream = self._resources.enter_context(self.context.open(path))
        except OSError as error:
            raise CommandError(f"{path}: {error.strerror}") from None
        return _Chunks(_gunzip(path, stream)) if path.endswith(".gz") else stream

    def texts(self, path: str) -> Iterator[str]:
        return texts_of(self.context.blocks(self.open(path)))

    def text(self, path: str) -> str:
        parts, size = [], 0
        for part in self.texts(path):
            fit_text(size := size + len(part))
            parts.append(part)
        return "".join(parts)

    def lines(self, path: str) -> Iterator[str]:
        for text in self.texts(path):
            yield from text.replace("\r\n", "\n").removesuffix("\n").split("\n")

    def table(self, path: str, has_headers: bool | None = None) -> Table:
        return self.table_from(self.texts(path), path, has_headers)

    def only_table(self, has_headers: bool | None = None) -> Table:
        """The input of a subcommand that has no other operand."""
        return self.table(self.operands()[0], has_headers)

    def table_from(self, texts: Iterator[str], path: str, has_headers: bool | None = None) -> Table:
        start = next(texts, "")
        if has_headers is None:
            has_headers = "no-headers" not in self
        return Table(chain([start], texts), self._delimiter(path, start), has_headers)

    def hold(self, items: Iterable[T]) -> list[T]:
        """A list as long as the input. It is freed in steps when the call ends."""
        held = self._resources.enter_context(discarding(list[T]()))
        held.extend(items)
        return held

    def holding(self, empty: dict[K, T]) -> dict[K, T]:
        """The same for a table that the caller fills."""
        return self._resources.enter_context(discarding(empty))

    def first_row(self, path: str) -> tuple[str, str, Iterator[str]]:
        """The delimiter, the text of the first row, and the rest of the input, which is not parsed."""
        texts = self.texts(path)
        text = next(texts, "")
        delimiter = self._delimiter(path, text)
        mark = re.escape(delimiter)
        row = re.compile(rf'[\r\n]*+(?>(?:"(?>[^"]++|"")*+"|(?!"))[^{mark}\n]*+{mark}?+)*+\n')
        while not (found := row.match(text)) and (more := next(texts, None)) is not None:
            fit_text(len(text := text + more))
        end = found.end() if found else len(text)
        return delimiter, text[:end], chain([text[end:]], texts)

    def _delimiter(self, path: str, start: str) -> str:
        """Raises a notice if the start of the input does not look as if it had that delimiter."""
        delimiter = self.character("delimiter", delimiter_of(path))
        if delimiter in '"\r\n':
            raise CommandError(f"--delimiter cannot be {delimiter!r}")
        if problem := find_misreading(start, delimiter, "use -d '{}'".format):
            self.context.notice(problem)
        return delimiter

    # Output

    @cached_property
    def out(self) -> Writer:
        return Writer(self.context.write, delimiter_of(self.get("output", "")))

    def emit(self, table: Table, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """Writes rows, after their headers if the input had any."""
        if table.has_headers and table.width:
            self.out.row(headers)
        self.out.rows(rows)


def parse_integer(text: str, what: str, least: int | None = 0) -> int:
    if not _INTEGER.fullmatch(text) or (least is not None and int(text) < least):
        bound = "" if least is None else f" of at least {least}"
        raise CommandError(f"{what} must be an integer{bound}, not '{text}'")
    return int(text)


@contextmanager
def _redirected(context: Context, path: str) -> Iterator[Context]:
    """A context whose stdout is a file. One that exists, and may be the input, changes only on success."""
    _refuse_zstd(path)
    files = context.fs
    found = None if path.startswith("/dev/") else files.probe(path)
    with files.replacing(files.realpath(path)) if found and found.is_file else files.open(path, "w") as file:
        stream = _Gzipped(file) if path.endswith(".gz") else file
        view = Files(files.tree, files.cwd, files.umask, {**files.fds, 1: stream})
        inner = Context([context.name], view, lambda: context.env, context.launcher)
        yield inner
        inner.flush()
        if isinstance(stream, _Gzipped):
            try:
                stream.finish()
            except OSError as error:
                raise WriteError(f"write error: {error.strerror}") from None


def _aligned(options: list[str]) -> str:
    pairs = [line.strip().partition("  ")[::2] for line in options if line.strip()]
    pairs = [("    " + flags if flags.startswith("--") else flags, text.strip()) for flags, text in pairs]
    width = max(len(flags) for flags, _ in pairs)
    return "\n".join(f"{flags:{width}}  {text}" for flags, text in pairs)


DECLARED: dict[str, Command] = {}
"""Every subcommand, by name."""


def subcommand(
    name: str, summary: str, usage: str = "[FILE]", options: str = "", common: str = "ond"
) -> Callable[[Callable[[Call], None]], Callable[[Call], None]]:
    """`common` has the letters of the shared options that it takes."""
    declaration = _aligned(dedent(options).splitlines() + [_COMMON_OPTIONS[key] for key in common + "h"])

    def declare(function: Callable[[Call], None]) -> Callable[[Call], None]:
        def run(context: Context, arguments: Arguments) -> None:
            path = arguments.get("output", "-")
            if "in-place" in arguments:
                if path != "-" or arguments.operands in ([], ["-"]):
                    raise CommandError("--in-place needs an input file, and no --output")
                path = arguments.operands[0]
                context.fs.stat(path)
            with ExitStack() as resources:
                if path != "-":
                    context = resources.enter_context(_redirected(context, path))
                call = Call(context, arguments, resources)
                call.integer("threads")
                function(call)

        DECLARED[name] = command(f"xan {name}", summary, usage=f"[OPTION]... {usage}", options=declaration)(
            run
        )
        return function

    return declare
