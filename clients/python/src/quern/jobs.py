"""Work that outlives its caller and restarts of the daemon."""

import contextlib
import dataclasses
import datetime
import time
import uuid
from collections.abc import Iterator
from typing import Any, Generic, Literal

from google.longrunning import operations_proto_pb2 as operations

from quern import errors
from quern._caller import Caller, Priority
from quern._view import Execution, View
from quern.progress import Progress, ProgressOption, reporter
from quern.v1 import jobs_pb2
from quern.work import R, Work, unpack

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]

_LONGEST_OUTAGE_SECONDS = 300


class JobStatus(View[jobs_pb2.JobMetadata]):
    workload: str
    state: JobState
    request_id: str
    requested_device: str
    priority: Priority
    create_time: datetime.datetime
    start_time: datetime.datetime | None
    end_time: datetime.datetime | None
    progress: Progress
    execution: Execution
    part_count: int
    crash_count: int
    waiting_for: str


class Job(Generic[R]):
    """A job on the daemon. Dropping this object does not affect it.

    Attributes:
        name: Such as "operations/9f86d081...", by which `client.jobs.get` finds it again.
        status: As of the last `wait` or `refresh`.
    """

    def __init__(self, caller: Caller, operation: operations.Operation) -> None:
        self._caller = caller
        self._update(operation)

    def _update(self, operation: operations.Operation) -> None:
        self.name: str = operation.name
        self.status = JobStatus(jobs_pb2.JobMetadata.FromString(operation.metadata.value))

    def refresh(self) -> JobStatus:
        self._update(self._caller.call(operations.GetOperationRequest(name=self.name)))
        return self.status

    def wait(self, timeout: float | None = None, progress: ProgressOption | None = None) -> R:
        """The job's result, or its error. This outlasts a restart of the daemon.

        If `timeout` seconds pass first, the job goes on and DeadlineExceededError is raised.
        """
        with reporter(self._caller.progress if progress is None else progress) as report:
            for operation in self._watch(timeout):
                self._update(operation)
                if not operation.done:
                    report(self.status.progress)
            if operation.HasField("error"):
                raise errors.from_status(operation.error)
        result: R = unpack(self._caller, operation.response)
        return result

    def _watch(self, timeout: float | None) -> Iterator[operations.Operation]:
        start = time.monotonic()
        while True:
            remaining = None if timeout is None else start + timeout - time.monotonic()
            caller = dataclasses.replace(
                self._caller, timeout=remaining, retry_seconds=_LONGEST_OUTAGE_SECONDS
            )
            updates = caller.stream(jobs_pb2.WatchJobRequest(name=self.name))
            yield (operation := next(updates))
            with contextlib.suppress(errors.UnavailableError):
                for operation in updates:
                    yield operation
            if operation.done:
                return

    def cancel(self) -> None:
        self._caller.call(operations.CancelOperationRequest(name=self.name))

    def delete(self) -> None:
        """Makes the daemon forget a job that is done."""
        self._caller.call(operations.DeleteOperationRequest(name=self.name))

    def __repr__(self) -> str:
        return f"<quern.Job {self.name} {self.status.state}>"


class Jobs:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def submit(self, work: Work[R], request_id: str | None = None) -> Job[R]:
        """Submits what a method's `prepare` gave. An id that a job has already returns that job."""
        request_id = request_id or str(uuid.uuid4())
        request = jobs_pb2.SubmitJobRequest(work=work.to_proto(), request_id=request_id)
        return Job(self._caller, self._caller.call(request))

    def get(self, name: str) -> Job[Any]:
        return Job(self._caller, self._caller.call(operations.GetOperationRequest(name=name)))

    def list(self, state: JobState | None = None) -> Iterator[Job[Any]]:
        """The jobs of this identity, newest first."""
        request = operations.ListOperationsRequest(filter=state and f"state = {state.upper()}")
        while True:
            page = self._caller.call(request)
            yield from (Job(self._caller, operation) for operation in page.operations)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token
