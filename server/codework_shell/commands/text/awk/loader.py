"""Gathers a program from the command line, files and libraries, and compiles it once."""

from __future__ import annotations

from codework_shell.commands.context import CommandError, Context
from codework_shell.errors import LimitExceeded
from codework_shell.text import decode, encode
from codework_shell.tuning import cache_size, shortcut_up_to

from .compiler import Compiled, compile_program
from .errors import ProgramError
from .shapes import Outline
from .sources import COMMAND_LINE, Source, Sources
from .syntax.extensions import first_extension
from .syntax.parser import parse

MAX_TEXT = 1 << 20
_MAX_CACHED_TEXT = shortcut_up_to(16 * 1024)

_MOST_CACHED = cache_size(64)
_compiled: dict[tuple[str, frozenset[str], str], Compiled] = {}
"""Programs that have no warning and no `@include`."""


class Loader:
    def __init__(self, context: Context, encoding: str) -> None:
        self._context = context
        self.encoding = encoding
        self._pieces: list[Source] = []
        self._libraries: list[Source] = []
        self._included: set[str] = set()
        self.in_place = False
        self.portable = False
        """Whether to refuse gawk's extensions."""

    def recode(self, text: str) -> str:
        return text if text.isascii() else encode(text).decode(self.encoding, "surrogateescape")

    def add_text(self, text: str) -> None:
        self._pieces.append(Source(COMMAND_LINE, self.recode(text)))

    def add_file(self, path: str) -> None:
        self._pieces.append(self._read(path))

    def include(self, name: str) -> None:
        if name.removesuffix(".awk") == "inplace":
            self.in_place = True
        elif name not in self._included:
            self._libraries.append(self._read(name))
        self._included.add(name)

    def _read(self, name: str) -> Source:
        files = self._context.fs
        path = f"{name}.awk" if not files.probe(name) and files.probe(f"{name}.awk") else name
        try:
            with self._context.open(path) as stream:
                return Source(name, self.recode(decode(stream.read_all())))
        except OSError as error:
            message = f"fatal: cannot open source file `{name}' for reading: {error.strerror}"
            raise CommandError(message, 2) from None

    def build(self, assigned: frozenset[str]) -> tuple[Sources, Compiled]:
        """`assigned` are the variables that the command line sets."""
        sources = Sources(self._libraries + self._pieces)
        text = sources.text
        if len(text) > MAX_TEXT:
            raise LimitExceeded(f"program size limit exceeded ({MAX_TEXT} characters)")
        key, outline = (text, assigned, self.encoding), None
        cached = len(text) < _MAX_CACHED_TEXT and not self.portable
        if cached and (compiled := _compiled.get(key) or (outline := Outline(*key)).recall()):
            return sources, compiled
        try:
            program = parse(text)
            if not self._included.issuperset(program.includes):
                for name in program.includes:
                    self.include(name)
                return self.build(assigned)
            if self.portable and (extension := first_extension(program)):
                raise CommandError(f"fatal: {extension} is a gawk extension", 2)
            for warning, offset in program.warnings.items():
                self._context.warn(f"{sources.place(sources.line_at(offset))}warning: {warning}")
            if outline is None or program.warnings or program.includes:
                return sources, compile_program(program, *key)
            if len(_compiled) >= _MOST_CACHED:
                del _compiled[next(iter(_compiled))]
            compiled = _compiled[key] = outline.compile(program)
            return sources, compiled
        except ProgramError as error:
            lines = sources.describe(error)
            raise CommandError(f"\n{self._context.name}: ".join(lines)) from None
