"""Requests that can take long, their inputs, and their results."""

import os
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Self, TypeVar

from google.protobuf import any_pb2
from google.protobuf.message import Message

from quern import _files, _transfers, _warnings, errors
from quern._caller import Caller
from quern._view import Execution, M, View
from quern.handles import File, Handle
from quern.v1 import common_pb2, jobs_pb2

FileLike = str | bytes | os.PathLike[str] | File
"""A file's contents as text or bytes, a Path to read, or a file that the daemon holds."""


class Result(View[M]):
    """The response to some work."""

    execution: Execution
    _by_message: ClassVar[dict[str, tuple[type[Message], type["Result[Any]"]]]] = {}

    def __init_subclass__(cls, of: type[Message]) -> None:
        super().__init_subclass__()
        Result._by_message[of.DESCRIPTOR.full_name] = of, cls

    @classmethod
    def _receive(cls, caller: Caller, message: M) -> Self:
        """Overridden to collect the files and adopt the handles that a response has."""
        return cls(message)


R = TypeVar("R", bound=Result[Any])


def unpack(caller: Caller, packed: any_pb2.Any) -> Any:
    if packed.TypeName() not in Result._by_message:
        raise errors.UnimplementedError(f"this client does not know {packed.TypeName()!r}")
    message_type, result_type = Result._by_message[packed.TypeName()]
    return result_type._receive(caller, _warnings.issue(message_type.FromString(packed.value)))


class Inputs:
    """Puts small inputs in a request, uploads large ones, and keeps their handles alive."""

    _SMALL_BYTES = 64 << 10

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._inline_bytes_left = 8 << 20
        self.handles: list[Handle] = []

    def fits(self, size: int) -> bool:
        if size > max(self._inline_bytes_left, self._SMALL_BYTES):
            return False
        self._inline_bytes_left -= size
        return True

    def name_of(self, handle: Handle) -> str:
        self.handles.append(handle)
        return handle.name

    def file(self, source: FileLike | memoryview) -> common_pb2.File:
        if isinstance(source, File):
            return common_pb2.File(handle=self.name_of(source))
        contents = source if isinstance(source, memoryview) else _files.contents_of(source)
        if self.fits(len(contents)):
            return common_pb2.File(data=bytes(contents))
        uploaded = File(self._caller, _transfers.upload(self._caller, memoryview(contents)))
        return common_pb2.File(handle=self.name_of(uploaded))


@dataclass(frozen=True)
class Work(Generic[R]):
    """A request that is ready to run or to submit, any number of times."""

    request: Message
    result_type: type[R]
    inputs: Inputs | None = field(default=None, repr=False)

    def to_proto(self) -> jobs_pb2.Work:
        """The request, in the field of jobs.proto's Work that has its type."""
        fields = jobs_pb2.Work.DESCRIPTOR.fields
        (name,) = (each.name for each in fields if each.message_type is self.request.DESCRIPTOR)
        work = jobs_pb2.Work()
        getattr(work, name).CopyFrom(self.request)
        return work
