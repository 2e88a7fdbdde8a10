"""Converts between ints and the strings that hold large integers in the API.

It goes through Decimal, which is exempt from Python's limit on the digits of an int.
"""

import operator
import re
from decimal import Decimal
from typing import SupportsIndex, overload

Integer = SupportsIndex | str
"""An integer, or text such as "2^71+2^40", "63,728,127", "10**6" or "1e6". Never a float, which may
have lost digits."""

_MAX_BITS = 65_536
_LITERAL = re.compile(
    r"\s*(?P<whole>[1-9]\d{0,2}(?:,\d{3})+|_*\d[\d_]*)(?:\.(?P<fraction>[\d_]*))?"
    r"(?:e\+?(?P<exponent>\d[\d_]*))?\s*",
    re.ASCII | re.IGNORECASE,
)


def spell(number: Integer | None) -> str:
    """For a field that is a string, whose text the daemon reads."""
    if number is None:
        return ""
    return number if isinstance(number, str) else str(Decimal(operator.index(number)))


def read(digits: str) -> int:
    return int(Decimal(digits))


@overload
def value_of(number: Integer) -> int: ...
@overload
def value_of(number: None) -> None: ...
def value_of(number: Integer | None) -> int | None:
    """For a field that is an integer. Text is read as the daemon would read it."""
    if not isinstance(number, str):
        return None if number is None else operator.index(number)
    text = number.strip()
    terms = re.split(r"(?<![eE])([+-])", "0" + text if text.startswith("-") else text)
    try:
        return sum(
            (-1 if sign == "-" else 1) * _product(term)
            for sign, term in zip(["+", *terms[1::2]], terms[::2], strict=True)
        )
    except ValueError as error:
        raise ValueError(f"{number[:80]!r} is not a count: {error}") from None


def _product(term: str) -> int:
    product = 1
    for factor in term.replace("**", "^").split("*"):
        base, caret, exponent = factor.partition("^")
        product *= _power(_literal(base), _literal(exponent) if caret else 1)
        if product.bit_length() > _MAX_BITS:
            raise ValueError(f"it has more than {_MAX_BITS} bits")
    return product


def _power(base: int, exponent: int) -> int:
    if exponent > _MAX_BITS or exponent * (base.bit_length() - 1) > _MAX_BITS:
        raise ValueError(f"it has more than {_MAX_BITS} bits")
    return int(base**exponent)


def _literal(text: str) -> int:
    if not (match := _LITERAL.fullmatch(text)):
        raise ValueError("write it as 63,728,127, 10**6 or 1e3, with commas only between thousands")
    whole, fraction, exponent = (re.sub("[,_]", "", each) for each in match.groups(""))
    if not exponent and len(fraction) == 3 and len(whole) <= 3 and whole[0] != "0":
        raise ValueError("it could be a fraction or thousands; leave out the point")
    scaled = read(whole + fraction) * _power(10, read(exponent or "0"))
    value, rest = divmod(scaled, _power(10, len(fraction)))
    if rest:
        raise ValueError("it is not a whole number")
    return value
