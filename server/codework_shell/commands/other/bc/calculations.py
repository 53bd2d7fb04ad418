"""Works out `echo "scale=2; $a / $b" | bc` without the parser, which would take most of the time."""

import re
from decimal import Decimal

from . import numbers

_NUMBER = r"[0-9]{1,30}(?:\.[0-9]{1,30})?"
_CALCULATION = re.compile(
    rf" *(?:scale *= *([0-9]{{1,2}}) *; *)?({_NUMBER}(?: *[-+*/] *{_NUMBER}){{0,20}}) *\n"
)
_SIGN = re.compile(r" *([-+*/]) *")


def calculate(text: str, scale: int) -> Decimal | None:
    """The value of one line that only adds, subtracts, multiplies and divides numbers. None for any other."""
    found = _CALCULATION.fullmatch(text)
    if not found:
        return None
    scale = int(found[1] or scale)
    first, *rest = _SIGN.split(found[2])
    terms = [("+", Decimal(first))]
    for sign, number in zip(rest[::2], map(Decimal, rest[1::2]), strict=True):
        if sign in "+-":
            terms.append((sign, number))
        elif sign == "/" and not number:
            return None
        else:
            operation = numbers.multiply if sign == "*" else numbers.divide
            terms[-1] = terms[-1][0], operation(terms[-1][1], number, scale)
    total = terms[0][1]
    for sign, term in terms[1:]:
        total = numbers.add(total, term) if sign == "+" else numbers.subtract(total, term)
    return total
