"""Formats numbers as C's `long double`, in which bash's `printf` and `seq` hold them."""

from __future__ import annotations

import re
from decimal import Context, Decimal
from fractions import Fraction

FLOAT = re.compile(
    r"\s*([-+]?)(?:(0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(?:p[-+]?[0-9]{1,3})?)"
    r"|((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,9})?)|(inf(?:inity)?|nan))",
    re.I,
)
_MANTISSA_BITS = 64
_EXACT = Context(prec=20_000)


def magnitude(found: re.Match[str]) -> Decimal:
    """The long double nearest to a match of `FLOAT`, without its sign."""
    if found[2]:
        try:
            return Decimal(float.fromhex(found[2]))
        except OverflowError:
            return Decimal("inf")
    value = Decimal(found[3] or found[4])
    if not value.is_finite() or not value or abs(value.adjusted()) > 4932:
        return (
            Decimal("inf") if value.is_finite() and value > 1 else Decimal(0) if value.is_finite() else value
        )
    mantissa, exponent = _binary(value)
    if exponent >= 0:
        return Decimal(mantissa << exponent)
    return Decimal(mantissa * 5**-exponent).scaleb(exponent, _EXACT)


def _binary(value: Decimal) -> tuple[int, int]:
    """The mantissa, rounded to even, and the power of two."""
    top, bottom = value.as_integer_ratio()
    exponent = top.bit_length() - bottom.bit_length() - _MANTISSA_BITS
    top, bottom = top << max(-exponent, 0), bottom << max(exponent, 0)
    if top >= bottom << _MANTISSA_BITS:
        exponent, bottom = exponent + 1, bottom * 2
    mantissa, rest = divmod(top, bottom)
    return mantissa + (2 * rest + mantissa % 2 > bottom), exponent


def format_magnitude(value: Decimal, conversion: str, precision: int | None, alternate: bool) -> str:
    """For `a`, `e`, `f` or `g`."""
    if not value.is_finite():
        return "nan" if value.is_nan() else "inf"
    if conversion == "a":
        return _hexadecimal(value, precision)
    digits = 6 if precision is None else precision
    general = conversion == "g"
    if conversion == "f":
        mantissa, suffix = f"{value:.{digits}f}", ""
    else:
        digits = max(digits, 1) - 1 if general else digits
        mantissa, _, power = f"{value:.{digits}e}".partition("e")
        exponent = int(power) if value else 0
        suffix = f"e{exponent:+03}"
        if general and -4 <= exponent <= digits:
            mantissa, suffix = f"{value:.{digits - exponent}f}", ""
    if "." not in mantissa:
        return mantissa + "." * alternate + suffix
    return (mantissa.rstrip("0").rstrip(".") if general and not alternate else mantissa) + suffix


def _hexadecimal(value: Decimal, precision: int | None) -> str:
    mantissa, exponent = _binary(value) if value else (0, -60)
    digits = _rounded_digits(mantissa, 15, precision)
    # Rounding can carry out of the first digit, which then stands for four more bits.
    carried = mantissa >> 60 == 15 and digits[0] == "1"
    return f"0x{digits}p{exponent + 60 + 4 * carried:+}"


def hexadecimal_double(value: float, precision: int | None) -> str:
    """`%a` of a finite double, without its sign."""
    mantissa, _, exponent = abs(value).hex()[2:].partition("p")
    units = int(mantissa.replace(".", "").ljust(14, "0"), 16)
    return f"0x{_rounded_digits(units, 13, precision)}p{exponent}"


def _rounded_digits(units: int, places: int, precision: int | None) -> str:
    if precision is not None and precision < places:
        units = round(Fraction(units, 16 ** (places - precision))) * 16 ** (places - precision)
    digits = f"{units:0{places + 1}x}"
    fraction = digits[1:].rstrip("0").ljust(precision or 0, "0")
    return f"{digits[0]}{'.' * bool(fraction)}{fraction}"
