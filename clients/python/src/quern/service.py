"""The base of `client.life` and the other services, whose long methods can also run as jobs."""

import functools
from collections.abc import Callable
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from quern import _enums
from quern._caller import Caller
from quern.jobs import Job, Jobs
from quern.progress import Progress, reporter
from quern.v1 import common_pb2, jobs_pb2
from quern.work import R, Work, unpack

P = ParamSpec("P")
S = TypeVar("S", bound="Service")


class Service:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def _device_and_priority(self) -> dict[str, Any]:
        priority = _enums.number_of(common_pb2.Priority, self._caller.priority)
        return {"device": self._caller.device, "priority": priority}

    def _run(self, work: Work[R]) -> R:
        caller = self._caller
        if not caller.progress:
            return work.result_type._receive(caller, caller.call(work.request))
        request = jobs_pb2.RunWithProgressRequest(work=work.to_proto())
        with reporter(caller.progress) as report:
            for event in caller.stream(request):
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

    def submit(self, *args: P.args, **kwargs: P.kwargs) -> Job[R]:
        """Runs it as a job, which outlives this program and restarts of the daemon."""
        return Jobs(self._service._caller).submit(self.prepare(*args, **kwargs))


class workload(Generic[S, P, R]):
    """Makes a Method of a function that builds Work."""

    def __init__(self, prepare: Callable[Concatenate[S, P], Work[R]]) -> None:
        self._prepare = prepare
        self.__doc__ = prepare.__doc__

    def __get__(self, service: S, owner: type[S] | None = None) -> Method[P, R]:
        return Method(service, self._prepare.__get__(service, owner))
