"""Requests that can take long, and so can show progress or run as jobs."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Concatenate, Generic, ParamSpec, Self, TypeVar

from google.protobuf import any_pb2
from google.protobuf.message import Message

from quern import _enums, _files, _transfers, _warnings, errors
from quern._caller import Caller
from quern._view import Execution, M, View
from quern.handles import File, Handle
from quern.progress import Progress, reporter
from quern.v1 import common_pb2, jobs_pb2

if TYPE_CHECKING:
    from quern.jobs import Job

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
P = ParamSpec("P")
S = TypeVar("S", bound="Service")


def unpack(caller: Caller, packed: any_pb2.Any) -> Any:
    if packed.TypeName() not in Result._by_message:
        raise errors.UnimplementedError(f"this client does not know {packed.TypeName()!r}")
    message_type, result_type = Result._by_message[packed.TypeName()]
    return result_type._receive(caller, _warnings.issue(message_type.FromString(packed.value)))


class Inputs:
    """Puts small inputs in a request, sends large ones ahead, and keeps their handles alive."""

    _SMALL_BYTES = 64 << 10

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._room = 8 << 20
        self.handles: list[Handle] = []

    def fits(self, size: int) -> bool:
        if size > max(self._room, self._SMALL_BYTES):
            return False
        self._room -= size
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
    makes_handles: bool = False

    def boxed(self) -> jobs_pb2.Work:
        fields = jobs_pb2.Work.DESCRIPTOR.fields
        (name,) = (each.name for each in fields if each.message_type is self.request.DESCRIPTOR)
        work = jobs_pb2.Work()
        getattr(work, name).CopyFrom(self.request)
        return work


class Service:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def _placement(self) -> dict[str, Any]:
        priority = _enums.number_of(common_pb2.Priority, self._caller.priority)
        return {"device": self._caller.device, "priority": priority}

    def _run(self, work: Work[R]) -> R:
        caller, repeatable = self._caller, not work.makes_handles
        if not caller.progress:
            return work.result_type._receive(caller, caller.call(work.request, repeatable))
        request = jobs_pb2.RunWithProgressRequest(work=work.boxed())
        with reporter(caller.progress) as report:
            for event in caller.stream(request, repeatable):
                if event.HasField("progress"):
                    report(Progress(event.progress))
        result: R = unpack(caller, event.response)
        return result


class Method(Generic[P, R]):
    """Call it to wait for the result. `submit` and `prepare` take the same arguments."""

    def __init__(self, service: Service, prepare: Callable[P, Work[R]]) -> None:
        functools.update_wrapper(self, prepare)
        self._service = service
        self.prepare = prepare

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._service._run(self.prepare(*args, **kwargs))

    def submit(self, *args: P.args, **kwargs: P.kwargs) -> "Job[R]":
        """Runs it as a job, which outlives this program and restarts of the daemon."""
        from quern.jobs import Jobs

        return Jobs(self._service._caller).submit(self.prepare(*args, **kwargs))


class workload(Generic[S, P, R]):
    """Makes a Method of a function that builds Work."""

    def __init__(self, prepare: Callable[Concatenate[S, P], Work[R]]) -> None:
        self._prepare = prepare
        self.__doc__ = prepare.__doc__

    def __get__(self, service: S, owner: type[S] | None = None) -> Method[P, R]:
        return Method(service, self._prepare.__get__(service, owner))
