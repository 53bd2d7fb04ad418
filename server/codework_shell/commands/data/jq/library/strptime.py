"""The C library's `strptime`. Python's own needs a whole date, and compiles a pattern from the format."""

import re

from codework_shell.dates import UTC, civil_seconds
from codework_shell.dates.formatting import DIRECTIVES, MONTHS, WEEKDAYS
from codework_shell.dates.zones import DAY
from codework_shell.runtime import tick

from ..values import Value

_COMPOSITES = {
    "c": "%a %b %e %H:%M:%S %Y",
    **dict.fromkeys("Dx", "%m/%d/%y"),
    "F": "%Y-%m-%d",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
    **dict.fromkeys("TX", "%H:%M:%S"),
}
_SYNONYMS = {"e": "d", "k": "H", "l": "I", "A": "a", "B": "b", "h": "b", "t": "n"}
_RANGES = {
    **dict.fromkeys("Cyg", (0, 99)),
    **dict.fromkeys("YG", (0, 9999)),
    **dict.fromkeys("UWV", (0, 53)),
    **dict.fromkeys("mI", (1, 12)),
    "d": (1, 31),
    "H": (0, 23),
    "M": (0, 59),
    "S": (0, 61),
    "j": (1, 366),
    "u": (1, 7),
    "w": (0, 6),
}
_NAMES = {"a": WEEKDAYS, "b": MONTHS, "p": ("AM", "PM")}
_SKIPPED = {
    "n": re.compile(r"\s*"),
    "%": re.compile("%"),
    "Z": re.compile(r"\s*\S*"),
    "z": re.compile(r"\s*(?:Z|[-+][0-9]{2}(?::?[0-5][0-9])?)"),
}
_DIGITS = re.compile(r"\s*([0-9]{1,16})")
# What jq shows for a day of the week or of the year that it could not work out.
_NO_WEEKDAY, _NO_YEARDAY = 8, 367


def _read_number(text: str, at: int, letter: str, fields: dict[str, int]) -> int | None:
    if not (match := _DIGITS.match(text, at)):
        return None
    low, high = _RANGES.get(letter, (0, 10**16))
    digits = match[1][: len(str(high))]
    while len(digits) > 1 and int(digits[:-1]) * 10 > high:
        digits = digits[:-1]
    fields[letter] = int(digits)
    return match.start(1) + len(digits) if low <= fields[letter] <= high else None


def _read_field(text: str, at: int, letter: str, fields: dict[str, int]) -> int | None:
    if letter in _COMPOSITES:
        return _read(text, at, _COMPOSITES[letter], fields)
    if letter in _RANGES or letter == "s":
        return _read_number(text, at, letter, fields)
    for number, name in enumerate(_NAMES.get(letter, ())):
        for spelling in (name, name[:3]):
            if text[at : at + len(spelling)].lower() == spelling.lower():
                fields[letter] = number
                return at + len(spelling)
    match = _SKIPPED[letter].match(text, at) if letter in _SKIPPED else None
    return match.end() if match else None


def _read(text: str, start: int, layout: str, fields: dict[str, int]) -> int | None:
    """Fills `fields` by the letters of their directives, and returns where the reading ended."""
    at: int | None = start
    for item in DIRECTIVES.parse(layout):
        for part in item if isinstance(item, str) else [item]:
            tick()
            if at is None:
                return None
            if not isinstance(part, str):
                at = _read_field(text, at, _SYNONYMS.get(part.letter, part.letter), fields)
            elif part.isspace():
                at = _read_field(text, at, "n", fields)
            else:
                at = at + 1 if text.startswith(part, at) else None
    return at


def _year(fields: dict[str, int]) -> int:
    if "C" in fields:
        return fields["C"] * 100 + fields.get("y", 0)
    if "y" in fields:
        return fields["y"] + (1900 if fields["y"] >= 69 else 2000)
    return fields.get("Y", 1900)


def _broken_down(fields: dict[str, int]) -> list[Value]:
    if "s" in fields:
        at = UTC.moment(fields["s"])
        return [at.year, at.month - 1, at.day, at.hour, at.minute, at.second, at.weekday, at.yearday - 1]
    year, month, day = _year(fields), fields.get("b", fields.get("m", 1) - 1), fields.get("d", 0)
    if "j" in fields and "d" not in fields:
        at = UTC.moment(civil_seconds(year, 1, fields["j"]))
        month, day = at.month - 1, at.day
    hour = fields["I"] % 12 + 12 * fields.get("p", 0) if "I" in fields else fields.get("H", 0)
    weekday, yearday = _NO_WEEKDAY, _NO_YEARDAY
    if fields.keys() & set("CyYbmdj"):
        midnight = civil_seconds(year, month + 1, day)
        weekday, yearday = UTC.moment(midnight).weekday, (midnight - civil_seconds(year, 1, 1)) // DAY
    return [year, month, day, hour, fields.get("M", 0), fields.get("S", 0), fields.get("a", weekday), yearday]


def strptime(text: str, layout: str) -> list[Value] | None:
    """The broken-down time, followed by the rest of the text if that starts with a space."""
    fields: dict[str, int] = {}
    end = _read(text, 0, layout, fields)
    if end is None or text[end : end + 1].strip():
        return None
    return _broken_down(fields) + ([text[end:]] if text[end:] else [])
