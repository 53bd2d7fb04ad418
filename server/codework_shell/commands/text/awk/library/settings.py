"""The built-in variables, and the conversions and comparisons that depend on them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cached_property

from codework_shell.patterns import Dialect, Pattern, PatternError, compile_pattern

from ..errors import Fatal
from .printf import sprintf
from .values import BLANK, UNSET, Array, NumericField, Value, new_array, numeric_value, scalar, special_text

TEXTS = {
    "CONVFMT": "%.6g",
    "ERRNO": "",
    "FIELDWIDTHS": "",
    "FILENAME": "",
    "FPAT": "[^[:space:]]+",
    "FS": " ",
    "OFMT": "%.6g",
    "OFS": " ",
    "ORS": "\n",
    "RS": "\n",
    "RT": "",
    "SUBSEP": "\x1c",
}
COUNTS = ("ARGC", "ARGIND", "FNR", "IGNORECASE", "NR", "RLENGTH", "RSTART")
ARRAYS = ("ARGV", "ENVIRON", "PROCINFO")


class Settings:
    """Compiled code reads these attributes by the names that awk gives them."""

    CONVFMT: str
    ERRNO: str
    FIELDWIDTHS: str
    FILENAME: str
    FPAT: str
    FS: str
    OFMT: str
    OFS: str
    ORS: str
    RS: str
    RT: str
    SUBSEP: str

    def __init__(self, warn: Callable[[str], None], encoding: str, env: Mapping[str, str]) -> None:
        self.warn = warn
        self._env = env
        self.encoding = encoding
        """ASCII makes every byte a character."""
        vars(self).update(TEXTS)
        self.ARGC = self.ARGIND = self.FNR = self.IGNORECASE = self.NR = self.RLENGTH = self.RSTART = 0
        self.ARGV: Array = new_array()
        self.PROCINFO: Array = new_array()
        self._patterns: dict[tuple[str, int], Pattern] = {}

    @cached_property
    def ENVIRON(self) -> Array:
        """Few programs use it, and it takes longer to fill than most take to run."""
        array = new_array()
        array.update(self._env)
        return array

    def text(self, value: Value) -> str:
        kind = value.__class__
        if kind is str:
            return value  # type: ignore[no-any-return]
        if kind is float:
            return str(int(value)) if value.is_integer() else _fraction_text(value, self.CONVFMT)
        return str(value if kind is int else scalar(value))

    def output_text(self, value: Value) -> str:
        if value.__class__ is float and not value.is_integer():
            return _fraction_text(value, self.OFMT)
        return self.text(value)

    def field_text(self, value: Value) -> str:
        """A value in the form in which a field holds it."""
        if isinstance(value, str):
            return value
        if value is UNSET:
            return BLANK
        if value.__class__ is not float or value.is_integer():
            return self.text(value)
        field = NumericField(self.text(value))
        field.value = value
        return field

    def compare(self, left: Value, right: Value) -> float:
        """Less than, equal to or more than zero; NaN if they have no order."""
        first = numeric_value(left)
        if first is not None and (second := numeric_value(right)) is not None:
            return 0 if first == second else first - second
        return self.compare_texts(self.text(left), self.text(right))

    def compare_texts(self, left: str, right: str) -> int:
        if self.IGNORECASE:
            left, right = left.lower(), right.lower()
        return 0 if left == right else -1 if left < right else 1

    def pattern(self, source: str) -> Pattern:
        key = (source, self.IGNORECASE)
        if key not in self._patterns:
            if len(self._patterns) > 500:
                self._patterns.clear()
            try:
                self._patterns[key] = compile_pattern(source, Dialect.AWK, ignore_case=bool(self.IGNORECASE))
            except PatternError as error:
                raise Fatal(f"invalid regexp: {error.message}: /{source}/") from None
        return self._patterns[key]


def _fraction_text(number: float, layout: str) -> str:
    if not math.isfinite(number):
        return special_text(number)
    return f"{number:.6g}" if layout == "%.6g" else sprintf("{:.6g}".format, layout, (number,))
