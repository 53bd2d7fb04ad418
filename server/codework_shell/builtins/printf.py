"""`printf`."""

from __future__ import annotations

import functools
import re
import time

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.registry import BuiltinError, UsageError, builtin, write
from codework_shell.errors import LimitExceeded
from codework_shell.expand import access
from codework_shell.expand.arithmetic import wrap
from codework_shell.expand.operators import plain_integer
from codework_shell.expand.sizes import LARGE, check_length
from codework_shell.formats import floats
from codework_shell.formats.directives import Directive, Directives, Layout
from codework_shell.formats.escapes import PRINTF_ARGUMENT, PRINTF_FORMAT
from codework_shell.process.environment import Environment
from codework_shell.process.state import State
from codework_shell.runtime import tick
from codework_shell.streams import CHUNK
from codework_shell.syntax.quoting import backslash_quote
from codework_shell.text import decode, encode, join_bytes
from codework_shell.tuning import cache_size, shortcut_up_to

_DIRECTIVES = Directives(lengths="hjlLtz", conversions=r"\([^)]{0,4096}\)T|.?", stars=True)
_INTEGER = re.compile(r"\s*([-+]?)(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([0-9]+))")
_MOST_DIGITS = 100_000
_FEW_ARGUMENTS = shortcut_up_to(100)


def _parse(form: str) -> list[str | Directive]:
    return [PRINTF_FORMAT.decode(item) if isinstance(item, str) else item for item in _DIRECTIVES.parse(form)]


_parse_cached = functools.lru_cache(cache_size(256))(_parse)
_MAX_CACHED_FORMAT = shortcut_up_to(500)


@builtin("printf", "[-v var] format [arguments]", "Write the arguments as the format says.")
def printf(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "v:")
    target = access.parse_target(options["v"]) if options else None
    if options and not target:
        raise BuiltinError(f"`{options['v']}': not a valid identifier", 2)
    if not operands:
        raise UsageError
    printer = _Printer(sh, operands[:0:-1], streams=target is None)
    try:
        printer.run((_parse_cached if len(operands[0]) < _MAX_CACHED_FORMAT else _parse)(operands[0]))
    except BuiltinError as error:
        sh.warn(f"printf: {error}")
        printer.status = 1
    text = "".join(printer.output)
    if target:
        access.assign(sh, target.name, join_bytes(text.partition("\0")[0]), target.subscript)
    elif text:
        write(sh, text)
    return printer.status


def harmless_text(args: list[str]) -> str | None:
    """What `printf` would write, if that is short and nothing in its format can fail or assign."""
    if not args or args[0].startswith("-") or len(args[0]) >= _MAX_CACHED_FORMAT:
        return None
    if len(args) > _FEW_ARGUMENTS or sum(map(len, args)) > CHUNK:
        return None
    items, rest, output = _parse_cached(args[0]), args[:0:-1], []
    while True:
        before = len(rest)
        for item in items:
            if isinstance(item, str):
                output.append(item)
            elif item.text != "%s":
                return None
            elif rest:
                output.append(rest.pop())
        if len(rest) in (0, before):
            return "".join(output)


class _Printer:
    __slots__ = ("_flushed", "_length", "_rest", "_sh", "_stopped", "_streams", "output", "status")

    def __init__(self, sh: State, rest: list[str], streams: bool) -> None:
        self._sh, self._rest, self._streams = sh, rest, streams
        self._stopped = False
        self._flushed = self._length = self.status = 0
        self.output: list[str] = []

    def run(self, items: list[str | Directive]) -> None:
        """The format is used again while it takes arguments and some remain."""
        rest, output = self._rest, self.output
        while True:
            before = len(rest)
            for item in items:
                if isinstance(item, str):
                    text = item
                elif item.text == "%s":
                    text = rest.pop() if rest else ""
                else:
                    text = self._convert(item)
                output.append(text)
                self._length += len(text) + 1
                if self._length > LARGE:
                    self._overflow()
                if self._stopped:
                    return
            if len(rest) in (0, before):
                return
            tick()

    def _overflow(self) -> None:
        check_length(self._length)
        if self._streams:
            text, self._length = "".join(self.output), 0
            self.output.clear()
            self._flushed += len(encode(text))
            write(self._sh, text)

    def _next(self) -> str:
        return self._rest.pop() if self._rest else ""

    def _convert(self, directive: Directive) -> str:
        letter = directive.letter
        if not letter:
            raise BuiltinError(f"`{directive.text}': missing format character")
        layout = directive.starred(self._integer) if directive.stars else directive.layout
        if letter in "diouxX":
            return layout.integer(self._integer(letter in "di"), letter)
        if letter in "aAeEfFgG":
            return self._real(letter, layout)
        text = self._text(letter, layout.precision)
        return layout.pad(text) if letter in "cQ" else layout.text(text)

    def _text(self, letter: str, precision: int | None) -> str:
        match letter:
            case "s":
                return self._next()
            case "c":
                return decode(encode(self._next()[:1])[:1]) or "\0"
            case "b":
                text, self._stopped = PRINTF_ARGUMENT.decode_to_stop(self._next())
                return text
            case "q":
                return backslash_quote(self._next())
            case "Q":
                return backslash_quote(self._next()[:precision])
            case _ if len(letter) > 1:
                return self._time(letter[1:-2] or "%X")
            case "n":
                if target := access.parse_target(self._next()):
                    written = self._flushed + len(encode("".join(self.output)))
                    access.assign(self._sh, target.name, str(written), target.subscript)
                return ""
        raise BuiltinError(f"`{letter}': invalid format character")

    def _time(self, form: str) -> str:
        from codework_shell import dates

        seconds = self._integer() if self._rest else -1
        if seconds in (-1, -2):
            seconds = int(time.time() - (time.monotonic() - self._sh.started) * (seconds == -2))
        zone = dates.find_zone(Environment(self._sh).get("TZ"))
        text = dates.strftime(form, seconds * dates.NANOS if abs(seconds) < 1 << 55 else 0, zone)
        # Bash formats into a buffer of this size, and prints nothing if it overflows.
        return text if len(text) < 128 else ""

    def _complain(self, text: str) -> None:
        kind = "octal " if re.match("0[0-9]", text) else "hex " if text.startswith("0x") else ""
        self._sh.warn(f"printf: {text}: invalid {kind}number")
        self.status = 1

    def _character_code(self, text: str) -> int:
        if len(text) < 2 or text[1] < "\x80":
            return ord(text[1:2] or "\0")
        return (
            encode(text[1])[0] if "\udc80" <= text[1] <= "\udcff" or self._sh.is_bytewise() else ord(text[1])
        )

    def _integer(self, signed: bool = True) -> int:
        text = self._next()
        if (number := plain_integer(text)) is not None:
            return number
        if text[:1] in "'\"":
            return self._character_code(text)
        found = _INTEGER.match(text)
        if not found or found.end() < len(text):
            self._complain(text)
        if not found:
            return 0
        digits, base = (found[2], 16) if found[2] else (found[3], 8) if found[3] else (found[4], 10)
        size, negative = int(digits.lstrip("0")[:30] or "0", base), found[1] == "-"
        largest = (1 << 63) - (not negative) if signed else (1 << 64) - 1
        if size > largest:
            self._sh.warn(f"printf: warning: {text}: Numerical result out of range")
            size, negative = largest, negative and signed
        return wrap(-size if negative else size)

    def _real(self, letter: str, layout: Layout) -> str:
        text = self._next()
        if text[:1] in "'\"":
            text = str(self._character_code(text))
        found = floats.FLOAT.match(text, 0, 4000)
        if not found or found.end() < len(text):
            self._complain(text)
        found = found or floats.FLOAT.match("0")
        assert found
        if (layout.precision or 0) > _MOST_DIGITS:
            raise LimitExceeded(f"printf precision limit exceeded ({_MOST_DIGITS} digits)")
        return layout.real(floats.magnitude(found), found[1] == "-", letter)
