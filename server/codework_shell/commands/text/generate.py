"""seq and yes."""

import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from ...formats.directives import Directives, Layout
from ...formats.floats import FLOAT, magnitude
from ...runtime import tick
from ...streams import CHUNK
from ...text import encode
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote_value
from .inputs import check_operands, limit_length
from .old_forms import rewriting

_DECIMAL = re.compile(
    r"\s*\+?(-?)(?=\.?[0-9])([0-9]{0,1000})(?:\.([0-9]{0,1000}))?(?:[eE]([-+]?[0-9]{1,3}))?"
)
_HEXADECIMAL = re.compile(r"[-+]?0[xX][0-9a-fA-F]{1,100}")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_DIRECTIVES = Directives(lengths="L")
_NEGATIVE = re.compile(r"-[0-9.]")
_ENDLESS = 10**2500


class Number(NamedTuple):
    value: Fraction | int
    whole_width: int
    """The characters before the point, as the number was written."""
    places: int


def _number(text: str) -> Number:
    if found := _DECIMAL.fullmatch(text):
        sign, whole, fraction, exponent = found.groups("")
        if not fraction and not exponent:
            return Number(int(sign + whole), len(sign + whole), 0)
        shift = int(exponent or 0)
        value = int(sign + whole + fraction) * Fraction(10) ** (shift - len(fraction))
        return Number(value, len(sign) + max(1, len(whole) + shift), max(0, len(fraction) - shift))
    if _HEXADECIMAL.fullmatch(text):
        return Number(int(text, 16), 0, 0)
    if _INFINITY.fullmatch(text):
        return Number(-_ENDLESS if text[0] == "-" else _ENDLESS, 0, 0)
    if text.lower().lstrip("+-") == "nan":
        raise UsageError(f"invalid ‘not-a-number’ argument: {quote_value(text)}")
    raise UsageError(f"invalid floating point argument: {quote_value(text)}")


class _Format(NamedTuple):
    before: str
    layout: Layout
    letter: str
    after: str

    def writer(self, scale: int) -> Callable[[int], str]:
        """Python's `%` serves while a double has digits to spare. GNU's numbers are long doubles."""
        before, after = self.before.replace("%", "%%"), self.after.replace("%", "%%")
        template = before + self.layout.for_python(self.letter) + after
        quick = 2**53 if scale == 1 and self.letter not in "aA" else 0
        return lambda units: template % units if abs(units) < quick else self._exactly(units, scale)

    def _exactly(self, units: int, scale: int) -> str:
        tick()
        found = FLOAT.match(f"{Decimal(units)}e-{len(str(scale)) - 1}")
        assert found
        return self.before + self.layout.real(magnitude(found), units < 0, self.letter) + self.after


def _checked_format(text: str) -> _Format:
    before, directives, after = _DIRECTIVES.parse_single(text)
    if not directives:
        problem = "has no % directive"
    elif not (letter := directives[0].letter):
        problem = "ends in %"
    elif letter not in "efgaEFGA":
        problem = f"has unknown %{letter} directive"
    elif directives[1:]:
        problem = "has too many % directives"
    else:
        layout = directives[0].layout
        limit_length(layout.width + (layout.precision or 0), "width")
        return _Format(before, layout, letter, after)
    raise CommandError(f"format {quote_value(text)} {problem}")


def _formatter(arguments: Arguments, first: Number, last: Number, places: int) -> Callable[[int], str]:
    """Writes a number that is given in units of the last decimal place."""
    scale = 10**places
    if (text := arguments.get("format")) is not None:
        return _checked_format(text).writer(scale)
    width = max(first.whole_width, last.whole_width) if "equal-width" in arguments else 0
    if not places:
        return f"%0{width}d".__mod__ if width else str

    def fixed(units: int) -> str:
        whole, fraction = divmod(abs(units), scale)
        return f"{'-' * (units < 0)}{whole}".zfill(width) + f".{fraction:0{places}d}"

    return fixed


def _options_ended(words: list[str]) -> list[str]:
    """Marks the end of the options before a negative number."""
    for at, word in enumerate(words):
        if _NEGATIVE.match(word) and (not at or words[at - 1] not in ("-s", "-f", "--separator", "--format")):
            if "--" in words[:at] or seq.table.parse(words[:at], in_order=True).operands:
                break
            return [*words[:at], "--", *words[at:]]
    return words


@rewriting(_options_ended)
@command(
    "seq",
    "Print the numbers from FIRST to LAST.",
    usage="[OPTION]... [FIRST [INCREMENT]] LAST",
    parsing="in_order",
    options="""
    -f, --format=FORMAT     write each number with a printf format: %a, %e, %f or %g
    -s, --separator=STRING  put STRING between the numbers, not a newline
    -w, --equal-width       pad with zeros to one width
    """,
)
def seq(context: Context, arguments: Arguments) -> None:
    check_operands(arguments.operands, 1, 3)
    if "format" in arguments and "equal-width" in arguments:
        raise UsageError("format string may not be specified when printing equal width strings")
    *leading, last = map(_number, arguments.operands)
    first, step = [*leading, Number(1, 1, 0), Number(1, 1, 0)][:2]
    if not step.value:
        raise UsageError(f"invalid Zero increment value: {quote_value(arguments.operands[1])}")
    places = max(first.places, step.places)
    show, separator = _formatter(arguments, first, last, places), arguments.get("separator", "\n")
    start, stride = int(first.value * 10**places), int(step.value * 10**places)
    numbers = range(start, start + ((last.value - first.value) // step.value + 1) * stride, stride)
    batch = CHUNK // 8 // (len(show(start)) + len(separator) + 1) + 1
    while numbers:
        text, numbers = separator.join(map(show, numbers[:batch])), numbers[batch:]
        context.write(encode(text + (separator if numbers else "\n")))
        tick()


@command("yes", "Print a line of the STRINGs, or 'y', for ever.", usage="[STRING]...")
def yes(context: Context, arguments: Arguments) -> None:
    line = encode(" ".join(arguments.operands or "y") + "\n")
    block = line * (CHUNK // len(line) or 1)
    try:
        while True:
            context.stdout.write(block)
            tick()
    except OSError as error:
        raise CommandError(f"standard output: {error.strerror}") from None
