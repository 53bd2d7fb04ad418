"""numfmt."""

import math
import re
from collections.abc import Callable, Iterator
from fractions import Fraction

from codework_shell.errors import LimitExceeded
from codework_shell.formats.directives import Directives
from codework_shell.runtime import require, tick
from codework_shell.text import decode

from ..choices import choose
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from ..quoting import quote_value
from ..sizes import read_size
from ..text.cut import parse_list
from ..text.inputs import limit_length

MAX_PRECISION = 100

_POWERS = "KMGTPEZY"
_NUMBER = re.compile(r"(-?(?:[0-9]+|(?=\.))(?:\.([0-9]+)|(?!\.)))(?![0-9.])[ \t]*")
_DIRECTIVES = Directives("0' -")
_FIELD = re.compile(r"([ \t\n]*[^ \t\n]*)([ \t\n]?)")
_ROUNDINGS: dict[str, Callable[[Fraction], int]] = {
    "up": math.ceil,
    "down": math.floor,
    "from-zero": lambda value: math.ceil(value) if value > 0 else math.floor(value),
    "towards-zero": math.trunc,
    "nearest": lambda value: math.trunc(value + Fraction(1 if value > 0 else -1, 2)),
}


class _Invalid(Exception):
    pass


@command(
    "numfmt",
    "Convert numbers to or from forms such as 1.5K. They come from the operands, or else from stdin.",
    usage="[OPTION]... [NUMBER]...",
    options="""
        -d, --delimiter=X      split fields at X instead of at white space
            --field=FIELDS     convert these fields, listed as for cut; 1 by default
            --format=FORMAT    write with a format that has one %f
            --from=UNIT        read suffixes as none, auto, si, iec or iec-i
            --from-unit=N      the size of one unit of input
            --grouping         group digits as the locale does, which is not at all
            --header[=N]       copy the first N lines, 1 by default
            --invalid=MODE     on an invalid number: abort, fail, warn or ignore
            --padding=N        pad to N characters, on the right if N is negative
            --round=METHOD     up, down, from-zero (the default), towards-zero or nearest
            --suffix=SUFFIX    add SUFFIX to the output, and allow it in the input
            --to=UNIT          write suffixes as none, si, iec or iec-i
            --to-unit=N        the size of one unit of output
        -z, --zero-terminated  lines end with NUL
    """,
)
def numfmt(context: Context, arguments: Arguments) -> None:
    converter = _Converter(context, arguments)
    end = "\0" if "zero-terminated" in arguments else "\n"
    headers = (
        _positive(arguments.get("header") or "1", "invalid header value") if "header" in arguments else 0
    )
    for operand in arguments.operands:
        converter.line(operand, end)
    for block in () if arguments.operands else context.blocks(context.stdin, end.encode()):
        limit_length(max(map(len, block.split(end.encode()))))
        *lines, last = decode(block).split(end)
        for line, ending in [(line, end) for line in lines] + [(last, "")] * bool(last):
            if headers:
                context.print(line, ending)
                headers -= 1
            else:
                converter.line(line, ending)


def _positive(text: str, problem: str, suffixes: str = "") -> int:
    # A unit of K is 1000 here, and Ki is 1024.
    size = read_size(text + "B" if text[-1:].isalpha() else text, suffixes)
    if not size:
        raise CommandError(f"{problem} {quote_value(text)}")
    return size


class _Converter:
    def __init__(self, context: Context, arguments: Arguments) -> None:
        self._context = context
        get = arguments.get
        self._source = choose("--from", get("from", "none"), ["none", "auto", "si", "iec", "iec-i"])
        self._target = choose("--to", get("to", "none"), ["none", "si", "iec", "iec-i"])
        self._round = _ROUNDINGS[choose("--round", get("round", "from-zero"), list(_ROUNDINGS))]
        self._invalid = choose("--invalid", get("invalid", "abort"), ["abort", "fail", "warn", "ignore"])
        units = (_positive(get(key, "1"), "invalid unit size:", _POWERS) for key in ("from-unit", "to-unit"))
        self._factor = Fraction(*units)
        self._suffix = get("suffix", "")
        self._delimiter = get("delimiter")
        if len(self._delimiter or "") > 1:
            raise CommandError("the delimiter must be a single character")
        self._fields = parse_list("1-" if get("field") == "-" else get("field", "1"), True, False)
        padding = get("padding", "0")
        if "padding" in arguments and not re.fullmatch(r"[-+]?0*[1-9][0-9]{0,17}", padding):
            raise CommandError(f"invalid padding value {quote_value(padding)}")
        self._padding, self._zeros, self._before, self._after = int(padding), 0, "", ""
        self._precision: int | None = None
        if "format" in arguments:
            if "grouping" in arguments:
                raise CommandError("--grouping cannot be combined with --format")
            self._read_format(get("format", ""))
        if "grouping" in arguments and self._target != "none":
            raise CommandError("grouping cannot be combined with --to")
        require(4 * (abs(self._padding) + self._zeros))

    def _read_format(self, layout: str) -> None:
        (self._before, directives, _), shown = _DIRECTIVES.parse_single(layout), quote_value(layout)
        if not directives:
            raise CommandError(f"format {shown} has no % directive")
        if not directives[0].letter:
            raise CommandError(f"format {shown} ends in %")
        if directives[0].letter != "f":
            raise CommandError(f"invalid format {shown}, directive must be %[0]['][-][N][.][N]f")
        if directives[1:]:
            raise CommandError(f"format {shown} has too many % directives")
        # GNU's numfmt leaves a `%%` after the number as it is.
        self._after = layout[directives[0].end :]
        flags, width, self._precision = directives[0].layout
        if "0" in flags and "-" not in flags:
            self._zeros = width
        elif width:
            self._padding = -width if "-" in flags else width

    def line(self, line: str, end: str) -> None:
        for index, (field, separator) in enumerate(self._split(line)):
            tick()
            if any(span.start <= index < span.stop for span in self._fields):
                field = self._convert(field, index)
            self._context.print(field, separator)
        self._context.print(end=end)

    def _split(self, line: str) -> Iterator[tuple[str, str]]:
        if self._delimiter is not None:
            delimiter = self._delimiter or "\0"
            *fields, last = line.split(delimiter)
            yield from ((field, delimiter) for field in fields)
            yield last, ""
            return
        for found in _FIELD.finditer(line):
            yield found[1], " " * len(found[2])
            if not found[2]:
                return

    def _convert(self, field: str, index: int) -> str:
        field = field.removesuffix(self._suffix) if field != self._suffix else field
        digits = field.lstrip(" \t")
        try:
            text = self._write(*self._read(digits)) + self._suffix
        except _Invalid as error:
            if self._invalid == "abort":
                raise CommandError(str(error), 2) from None
            if self._invalid != "ignore":
                self._context.fail(str(error), 2 if self._invalid == "fail" else 0)
            return field
        keeps_column = self._delimiter is None and (index or digits != field)
        padding = self._padding or (len(field) if keeps_column else 0)
        return self._before + (text.rjust(padding) if padding > 0 else text.ljust(-padding)) + self._after

    def _read(self, text: str) -> tuple[Fraction, int]:
        """The value, and how many decimals it was written with."""
        found, shown = _NUMBER.match(text), quote_value(text[:1000])
        if not found:
            raise _Invalid(f"invalid number: {shown}")
        if len(found[1]) > MAX_PRECISION or len(found[1].partition(".")[0].lstrip("-0")) > 27:
            raise _Invalid(f"value too large to be converted: {shown}")
        value, suffix = Fraction(found[1]) * self._factor, text[found.end() :]
        if suffix and suffix[0] not in _POWERS:
            raise _Invalid(f"invalid suffix in input: {shown}")
        if suffix and self._source == "none":
            raise _Invalid(f"rejecting suffix in input: {shown} (consider using --from)")
        binary = suffix[1:2] == "i" and self._source in ("auto", "iec-i")
        if self._source == "iec-i" and not binary:
            raise _Invalid(f"missing 'i' suffix in input: {shown} (e.g Ki/Mi/Gi)")
        if extra := suffix[1 + binary :]:
            raise _Invalid(f"invalid suffix in input {shown}: {quote_value(extra)}")
        if not suffix:
            return value, len(found[2] or "")
        return value * (1024 if binary or self._source == "iec" else 1000) ** (
            _POWERS.index(suffix[0]) + 1
        ), 0

    def _write(self, value: Fraction, decimals: int) -> str:
        precision = self._precision
        if abs(value) >= 10**27:
            raise _Invalid(f"value too large to be printed: '{float(value):g}' (cannot handle values > 999Y)")
        if self._target == "none":
            decimals = decimals if precision is None else precision
            if abs(value) >= 10**19:
                raise _Invalid(f"value too large to be printed: '{float(value):g}' (consider using --to)")
            return self._digits(self._rounded(value, decimals), decimals)
        base, power = 1000 if self._target == "si" else 1024, 0
        while abs(value) >= base:
            value, power = value / base, power + 1
        value = self._rounded(value, int(abs(value) < 10) if precision is None else min(3 * power, precision))
        if abs(value) >= base and power < len(_POWERS):
            value, power = value / base, power + 1
        decimals = int(power > 0 and abs(value) < 10) if precision is None else precision
        unit = _POWERS[power - 1] + "i" * (self._target == "iec-i") if power else ""
        return self._digits(value, decimals) + unit

    def _rounded(self, value: Fraction, decimals: int) -> Fraction:
        if max(decimals, self._precision or 0) > MAX_PRECISION:
            raise LimitExceeded(f"precision limit exceeded ({MAX_PRECISION} digits)")
        return Fraction(self._round(value * 10**decimals), 10**decimals)

    def _digits(self, value: Fraction, decimals: int) -> str:
        whole, part = divmod(round(abs(value) * 10**decimals), 10**decimals)
        return f"{'-' * (value < 0)}{whole}{f'.{part:0{decimals}}' if decimals else ''}".zfill(self._zeros)
