"""Converts enum values to and from their short names, such as "descent" for SIEVE_DESCENT."""

from typing import Any

from google.protobuf.descriptor import EnumDescriptor


def _prefix(enum: EnumDescriptor) -> str:
    return str(enum.values_by_number[0].name).removesuffix("UNSPECIFIED")


def name_of(enum: EnumDescriptor, number: int) -> str | None:
    """None for the unspecified value, and for one that is newer than this client."""
    if not number or number not in enum.values_by_number:
        return None
    return str(enum.values_by_number[number].name).removeprefix(_prefix(enum)).lower()


def number_of(wrapper: Any, name: str | None) -> Any:
    if name is None:
        return 0
    enum = wrapper.DESCRIPTOR
    if value := enum.values_by_name.get(_prefix(enum) + name.upper()):
        return value.number
    choices = ", ".join(repr(name_of(enum, each.number)) for each in enum.values[1:])
    raise ValueError(f"{name!r} is not a {enum.name}; choose from {choices}")
