"""Values that follow one another in steps: integers, years, months or days."""

import re
from datetime import date

from ...context import CommandError
from .call import parse_integer

_DATE = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")


class Series:
    """Gives each value its place. The first date says which unit they all have."""

    def __init__(self, of_dates: bool) -> None:
        self._of_dates = of_dates
        self._fields = 0

    def place(self, text: str) -> int:
        if not self._of_dates:
            return parse_integer(text, "each value", None)
        found = _DATE.fullmatch(text)
        fields = [int(field) for field in found.groups() if field] if found else [0]
        try:
            day = date(*[*fields, 1, 1][:3])
        except ValueError:
            raise CommandError(f"'{text[:80]}' is not a date such as 2024, 2024-03 or 2024-03-31") from None
        self._fields = self._fields or len(fields)
        if len(fields) != self._fields:
            raise CommandError(f"'{text}' has another unit than the dates before it")
        return (day.year, 12 * day.year + day.month - 1, day.toordinal())[self._fields - 1]

    def text(self, place: int) -> str:
        if not self._of_dates:
            return str(place)
        if self._fields == 3:
            return date.fromordinal(place).isoformat()
        return f"{place:04}" if self._fields == 1 else f"{place // 12:04}-{place % 12 + 1:02}"
