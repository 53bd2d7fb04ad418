"""GNU's `strftime`, in the C locale."""

from calendar import isleap
from collections.abc import Callable
from functools import lru_cache

from ..formats.directives import Directive, Directives
from ..runtime import require
from ..tuning import cache_size
from .zones import NANOS, UTC, Moment, Zone

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")

DIRECTIVES = Directives("-_0+^#", lengths="EO", conversions=":{1,3}z|[^%]?", precision=False)
_COMPOSITES = {
    "c": "%a %b %e %H:%M:%S %Y",
    "D": "%m/%d/%y",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
    "T": "%H:%M:%S",
    "x": "%m/%d/%y",
    "X": "%H:%M:%S",
}
_WORDS: dict[str, Callable[[Moment], str]] = {
    "a": lambda at: WEEKDAYS[at.weekday][:3],
    "A": lambda at: WEEKDAYS[at.weekday],
    "b": lambda at: MONTHS[at.month - 1][:3],
    "B": lambda at: MONTHS[at.month - 1],
    "h": lambda at: MONTHS[at.month - 1][:3],
    "n": lambda at: "\n",
    "p": lambda at: "AM" if at.hour < 12 else "PM",
    "P": lambda at: "am" if at.hour < 12 else "pm",
    "t": lambda at: "\t",
    "Z": lambda at: at.abbreviation,
}
_NUMBERS: dict[str, tuple[int, Callable[[Moment], int]]] = {
    "C": (2, lambda at: at.year // 100),
    "d": (2, lambda at: at.day),
    "e": (2, lambda at: at.day),
    "g": (2, lambda at: _iso_week(at)[0] % 100),
    "G": (4, lambda at: _iso_week(at)[0]),
    "H": (2, lambda at: at.hour),
    "I": (2, lambda at: at.hour % 12 or 12),
    "j": (3, lambda at: at.yearday),
    "k": (2, lambda at: at.hour),
    "l": (2, lambda at: at.hour % 12 or 12),
    "m": (2, lambda at: at.month),
    "M": (2, lambda at: at.minute),
    "q": (1, lambda at: (at.month + 2) // 3),
    "S": (2, lambda at: at.second),
    "u": (1, lambda at: at.weekday or 7),
    "U": (2, lambda at: (at.yearday + 6 - at.weekday) // 7),
    "V": (2, lambda at: _iso_week(at)[1]),
    "w": (1, lambda at: at.weekday),
    "W": (2, lambda at: (at.yearday + 6 - (at.weekday - 1) % 7) // 7),
    "y": (2, lambda at: at.year % 100),
    "Y": (4, lambda at: at.year),
}


def _parse(layout: str) -> list[str | Directive]:
    return list(DIRECTIVES.parse(layout))


_parse_short = lru_cache(cache_size(64))(_parse)


def strftime(layout: str, time_ns: int, zone: Zone = UTC) -> str:
    moment = zone.moment(time_ns // NANOS)
    pieces, size = [], 0
    for item in _parse_short(layout) if len(layout) < 200 else DIRECTIVES.parse(layout):
        if isinstance(item, str):
            pieces.append(item)
            continue
        if item.layout.width:
            size += item.layout.width
            require(size)
        pieces.append(_field(item, moment, time_ns, zone))
    return "".join(pieces)


def _field(directive: Directive, moment: Moment, time_ns: int, zone: Zone) -> str:
    flags, width, letter = directive.layout.flags, directive.layout.width or None, directive.letter
    padding = flags.replace("^", "").replace("#", "")[-1:]
    if letter == "F":
        return strftime(
            f"%{padding or ('0' if width else '+')}{max((width or 10) - 6, 1)}Y-%m-%d", time_ns, zone
        )
    if letter in _COMPOSITES:
        text = strftime(_COMPOSITES[letter], time_ns, zone)
        return _pad_word(text.upper() if "^" in flags else text, padding, width)
    if letter in _WORDS:
        return _pad_word(_cased(_WORDS[letter](moment), letter, flags), padding, width)
    number = _number(letter, moment, time_ns, padding, width)
    return _pad_word(directive.text, padding, width) if number is None else number


def _iso_week(at: Moment) -> tuple[int, int]:
    """A week belongs to the year of its Thursday."""
    year, thursday = at.year, at.yearday + 3 - (at.weekday - 1) % 7
    if thursday < 1:
        year -= 1
        thursday += 365 + isleap(year)
    elif thursday > 365 + isleap(year):
        return year + 1, 1
    return year, (thursday + 6) // 7


def _cased(word: str, letter: str, flags: str) -> str:
    if letter == "P" or ("#" in flags and letter in "pZ"):
        return word.lower()
    return word.upper() if "^" in flags or "#" in flags else word


def _pad_word(word: str, padding: str, width: int | None) -> str:
    return word if padding == "-" else word.rjust(width or 0, "0" if padding in ("0", "+") else " ")


def _number(letter: str, at: Moment, time_ns: int, padding: str, width: int | None) -> str | None:
    if letter == "N":
        digits = f"{time_ns % NANOS:09}"[: width or 9]
        if padding == "-" and width is None:
            return digits
        digits = digits.rstrip("0") or "0"
        return digits if padding == "-" else digits.ljust(width or 9, " " if padding == "_" else "0")
    if letter.endswith("z"):
        return _offset(at.offset, len(letter) - 1, padding, width)
    if letter == "s":
        usual, value = 1, time_ns // NANOS
    elif letter in _NUMBERS:
        usual, value = _NUMBERS[letter][0], _NUMBERS[letter][1](at)
    else:
        return None
    signed = padding == "+" and letter in "CGY" and max(width or 0, len(str(value))) > usual
    sign = "-" if value < 0 else "+" if signed else ""
    return _pad_number(sign + str(abs(value)), padding or "_" * (letter in "ekl"), width or usual)


def _pad_number(text: str, padding: str, width: int) -> str:
    return text if padding == "-" else text.rjust(width) if padding == "_" else text.zfill(width)


def _offset(offset: int, colons: int, padding: str, width: int | None) -> str:
    hours, rest = divmod(abs(offset), 3600)
    minutes, seconds = divmod(rest, 60)
    if colons == 3:
        colons = 2 if seconds else 1 if minutes else 3
    forms = (f"{hours * 100 + minutes}", f"{hours}:{minutes:02}", f"{hours}:{minutes:02}:{seconds:02}", hours)
    return _pad_number(f"{'-' if offset < 0 else '+'}{forms[colons]}", padding, width or (5, 6, 9, 3)[colons])
