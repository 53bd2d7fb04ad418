"""One run of a compiled program: its state, and the order of its sections."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from types import FrameType, FunctionType
from typing import Any, NoReturn

from codework_shell.commands.context import Context
from codework_shell.errors import LimitExceeded
from codework_shell.runtime import discard_gradually, tick
from codework_shell.stat import UID

from .compiler import FILE_NAME, Compiled
from .errors import Fatal
from .library import arithmetic, clock, fields, printf, strings, values
from .library.chance import Chance
from .library.main_input import MainInput, NextFile
from .library.ordering import Ordering
from .library.redirections import Redirections
from .library.settings import COUNTS, TEXTS, Settings
from .library.values import Value
from .sources import Sources
from .syntax.scanner import unescape

VERSION = "5.2.1"
MAX_CALL_DEPTH = 5000
_PROCINFO = {
    **dict.fromkeys(("uid", "euid", "gid", "egid"), UID),
    "FS": "FS",
    "platform": "posix",
    "strftime": clock.DEFAULT_LAYOUT,
    "version": VERSION,
}


class _Next(Exception):
    pass


class _Exit(Exception):
    pass


def _too_deep() -> NoReturn:
    raise LimitExceeded(f"function call depth limit exceeded ({MAX_CALL_DEPTH} calls)")


def _fatal(message: str) -> NoReturn:
    raise Fatal(message)


def _named(*functions: Callable[..., Any]) -> dict[str, Any]:
    return {function.__name__: function for function in functions}


_NAMESPACE = {
    "__builtins__": {},
    **_named(dict, float, int, isinstance, len, str, tick, NextFile, _Next, _Exit, _too_deep, _fatal),
    **_named(values.Text, values.TypedRegex, values.as_array, values.boxed, values.is_true, values.joined),
    **_named(values.store_scalar),
    **_named(values.new_array, values.parse_constant, values.scalar, values.store, values.subarray),
    **_named(
        values.copied_key,
        values.to_integer,
        values.to_number,
        values.type_name,
        arithmetic.modulo,
        arithmetic.power,
    ),
    **_named(fields.field_at, fields.resize, fields.set_field, printf.sprintf, printf.plain_sprintf),
    **_named(strings.change_case, strings.gensub, strings.index, strings.length, strings.match),
    **_named(strings.patsplit, strings.split, strings.substitute, strings.substr),
    **_named(clock.mktime, clock.strftime, clock.systime),
    **{f"math_{name}": function for name, function in arithmetic.FUNCTIONS.items()},
    "BLANK": values.BLANK,
    "UNSET": values.UNSET,
    "MAX_CALL_DEPTH": MAX_CALL_DEPTH,
}
"""What compiled code can name, beside what each run adds."""


class Machine:
    def __init__(self, context: Context, sources: Sources, compiled: Compiled, encoding: str) -> None:
        self._context = context
        self._sources = sources
        self._compiled = compiled
        self.settings = settings = Settings(self.warn, encoding, context.env)
        self.splitter = fields.FieldSplitter(settings)
        self.files = Redirections(context, settings)
        self.input = MainInput(context, settings, self.files, self.assign, self._run_section)
        self.status = 0
        self._has_run = False
        self._assigned_terminator: tuple[object, str] | None = None
        """A value that the program gave RT, and the record until whose end it lasts."""
        namespace = {
            **_NAMESPACE,
            "text": settings.text,
            "output_text": settings.output_text,
            "compare": settings.compare,
            "write": self.files.stdout.write,
            "machine": self,
            "settings": settings,
            "files": self.files,
            "splitter": self.splitter,
            **compiled.names,
        }
        sections, self._setters, self._functions = FunctionType(compiled.code, namespace)()
        self._sections: dict[str, Callable[..., None]] = sections

    def run(self, operands: list[str], assignments: Iterable[tuple[str, str]]) -> int:
        try:
            try:
                self._prepare(operands, assignments)
                self._run_sections()
                self.files.finish()
            except BaseException as failure:
                try:
                    self.files.abandon()
                finally:
                    self.input.abandon(failure)
                raise
        except (Fatal, OSError, ZeroDivisionError, _Next, NextFile) as error:
            message = {
                ZeroDivisionError: "division by zero attempted",
                _Next: "`next' cannot be called from this rule",
                NextFile: "`nextfile' cannot be called from this rule",
            }.get(type(error), getattr(error, "strerror", error))
            frames = reversed(list(traceback.walk_tb(error.__traceback__)))
            self._context.warn(f"{self._place(frames)}fatal: {message}")
            return 2
        return self.status & 0xFF

    def close(self) -> None:
        """Breaks the cycles that would keep the program's data until a full garbage collection."""
        for function in (*self._sections.values(), *self._functions.values()):
            for cell in function.__closure__ or ():
                value, cell.cell_contents = cell.cell_contents, None
                if isinstance(value, dict):
                    discard_gradually(value)
        vars(self).clear()

    def _prepare(self, operands: list[str], assignments: Iterable[tuple[str, str]]) -> None:
        settings = self.settings
        settings.ARGV["0"] = self._context.name
        settings.ARGC = 1
        if operands:
            settings.ARGC = strings.fill(settings.ARGV, [self._context.name, *operands], first=0)
        settings.PROCINFO.update(_PROCINFO)
        for name, text in assignments:
            self.assign(name, text)

    def _run_sections(self) -> None:
        try:
            self._run_section("BEGIN")
            if self._sections.keys() - {"BEGIN"}:
                self._run_rules()
        except _Exit:
            self.input.stop()
        try:
            self._run_section("END")
        except _Exit:
            pass
        self.input.stop()

    def _run_section(self, name: str) -> None:
        if name in self._sections:
            self._has_run = True
            self._sections[name]()

    def _run_rules(self) -> None:
        rules, needed = self._sections["main"], self._compiled.fields_needed
        while reader := self.input.refill():
            self._has_run = True
            try:
                rules(reader.batch, self.splitter.quickest(reader.records, reader.plain, needed))
            except NextFile:
                self.input.end_file()

    def _place(self, frames: Iterable[tuple[FrameType, int]]) -> str:
        """Where the program is, from the frames of Python, innermost first."""
        line = next((line for frame, line in frames if frame.f_code.co_filename == FILE_NAME), self._has_run)
        place = self._sources.place(int(line)) if line else ""
        count = self.input.reader.count if self.input.reader else 0
        return f"{place}(FILENAME={self.settings.FILENAME} FNR={count}) " if count else place

    def warn(self, message: str) -> None:
        self.files.stdout.flush()
        self._context.warn(f"{self._place(traceback.walk_stack(sys._getframe()))}warning: {message}")

    def assign(self, name: str, text: str) -> None:
        """An assignment on the command line."""
        value = unescape(text, self.warn)
        if name in ("inplace::suffix", "INPLACE_SUFFIX"):
            self.input.backup_suffix = value
        if name in TEXTS or name in COUNTS:
            self.set_builtin(name, value)
        elif name in self._setters:
            self._setters[name](value)

    # The rest is called by compiled code.

    @cached_property
    def ordering(self) -> Ordering:
        return Ordering(self.settings, self.find_function)

    @cached_property
    def chance(self) -> Chance:
        return Chance()

    def set_builtin(self, name: str, value: Value) -> None:
        settings = self.settings
        previous = getattr(settings, name)
        if name == "IGNORECASE":
            settings.IGNORECASE = int(values.is_true(value))
        else:
            setattr(settings, name, values.to_integer(value) if name in COUNTS else settings.text(value))
        if name in ("FS", "FPAT", "FIELDWIDTHS"):
            self.splitter.update(name)
        elif name == "RT":
            self._assigned_terminator = self._last_record(), settings.RT
        elif name in ("RS", "IGNORECASE") and getattr(settings, name) != previous:
            self.splitter.update()
            for reader in {self.input.reader, *self.files.readers()}:
                if reader:
                    reader.reconsider()

    def terminator(self) -> str:
        if self._assigned_terminator and self._assigned_terminator[0] == self._last_record():
            return self._assigned_terminator[1]
        return self.files.last_reader.terminator if self.files.last_reader else ""

    def _last_record(self) -> object:
        reader = self.files.last_reader
        return reader and (reader, reader.count)

    def checked_math(self, name: str, number: float) -> float:
        if number < 0:
            self.warn(f"{name}: received negative argument {number:g}")
        return arithmetic.FUNCTIONS[name](number)

    def find_function(self, name: str) -> Callable[..., Value] | None:
        return partial(self.call, name) if name in self._functions else None

    def call(self, name: str, depth: int, *arguments: Value) -> Value:
        """Calls a function that was not known until now."""
        if name not in self._functions:
            raise Fatal(f"function `{name}' not defined")
        function = self._functions[name]
        # A call that spreads its arguments uses the C stack, so it counts for more.
        return function(depth + 10, *arguments[: function.__code__.co_argcount - 1])
