"""Results, which are typed views of the daemon's messages."""

import datetime
import inspect
import reprlib
import types
import typing
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from google.protobuf.message import Message

from quern import _enums, _integers
from quern.v1 import common_pb2

M = TypeVar("M", bound=Message)

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = _BRIEF.maxlong = 200


class View(Generic[M]):
    """Each public annotation of a subclass is the message's field of that name, as that type.

    Fields are converted on first use, so a tight loop pays only for what it reads.

    Attributes:
        message: The generated message, whose comments in proto/quern/v1 explain each field.
    """

    _fields: tuple[str, ...] = ()

    def __init__(self, message: M) -> None:
        self.message = message

    def __init_subclass__(cls) -> None:
        for name, hint in inspect.get_annotations(cls).items():
            if not name.startswith("_") and name not in vars(cls):
                field = cached_property(_reader(name, hint))
                field.__set_name__(cls, name)
                setattr(cls, name, field)
                cls._fields += (name,)

    @property
    def warnings(self) -> list[str]:
        """What the daemon left out or found doubtful. Each was also issued as a QuernWarning."""
        return list(getattr(self.message, "warnings", ()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.message == other.message

    def __repr__(self) -> str:
        is_set = {field.name for field, _ in self.message.ListFields()} - {"execution"}
        shown = (f"{name}={_brief(getattr(self, name))}" for name in self._fields if name in is_set)
        return f"{type(self).__name__}({', '.join(shown)})"


def _brief(value: object) -> str:
    return _integers.spell(value) if type(value) is int else _BRIEF.repr(value)


def _reader(name: str, hint: Any) -> Callable[[View[Any]], Any]:
    may_be_none = types.NoneType in typing.get_args(hint)
    if may_be_none:
        hint = typing.get_args(hint)[0]

    def read(view: View[Any]) -> Any:
        field, value = view.message.DESCRIPTOR.fields_by_name[name], getattr(view.message, name)
        if field.enum_type:
            return _enums.name_of(field.enum_type, value)
        if may_be_none and not (view.message.HasField(name) if field.has_presence else value):
            return None
        return _convert(hint, value)

    return read


def _convert(hint: Any, value: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is list:
        return [_convert(arguments[0], each) for each in value]
    if origin is np.ndarray:
        return np.array(value, typing.get_args(arguments[1])[0])
    if hint is int and isinstance(value, str):
        return _integers.read(value)
    if hint is datetime.timedelta:
        return value.ToTimedelta()
    if hint is datetime.datetime:
        return value.ToDatetime(datetime.UTC)
    if isinstance(value, common_pb2.File):
        contents = value.data or value.text.encode()
        return contents.decode() if hint is str else contents
    return hint(value)


Floats = np.ndarray[tuple[int], np.dtype[np.float64]]
Integers = np.ndarray[tuple[int], np.dtype[np.int64]]


class Execution(View[common_pb2.Execution]):
    """Where a call ran and where its time went."""

    device: str
    queue_duration: datetime.timedelta
    compile_duration: datetime.timedelta
    compute_duration: datetime.timedelta
