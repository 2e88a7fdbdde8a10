"""Integers as the API spells them. Decimal is exempt from the limit on the digits of an int."""

import operator
from decimal import Decimal
from typing import SupportsIndex

Integer = SupportsIndex | str
"""An integer, or text such as "2^71+2^40" or "1e6". Never a float, which may have lost digits."""


def spell(number: Integer | None) -> str:
    if number is None:
        return ""
    return number if isinstance(number, str) else str(Decimal(operator.index(number)))


def read(digits: str) -> int:
    return int(Decimal(digits))
