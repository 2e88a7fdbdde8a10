"""A bidirectional stream on which each request gets exactly one response."""

import queue
import weakref
from typing import Any

import grpc
from google.protobuf.message import Message

from quern import _warnings, errors
from quern._caller import Caller


class RequestResponseStream:
    """Once the stream has failed or been closed, every `receive` raises the same error."""

    def __init__(self, caller: Caller, request_type: type[Message]) -> None:
        self._unanswered = 0
        self._error: errors.QuernError | None = None
        # A thread of gRPC's takes the requests from here, and ends when it gets None.
        self._requests: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._end_requests = weakref.finalize(self, self._requests.put, None)
        self._call = caller.start(request_type(), caller.timeout, iter(self._requests.get, None))

    def round_trip(self, request: Message) -> Any:
        if self._unanswered and not self._error:
            raise RuntimeError("receive the answers to earlier requests first")
        self.send(request)
        return self.receive()

    def send(self, request: Message) -> None:
        """Never waits. The request must not change afterwards."""
        self._unanswered += 1
        if not self._error:
            self._requests.put(request)

    def receive(self) -> Any:
        if not self._unanswered:
            raise RuntimeError("every request has had its answer")
        response = None if self._error else self._read()
        if self._error:
            raise self._error
        self._unanswered -= 1
        return _warnings.issue(response)

    def close(self) -> None:
        if self._unanswered:
            self._end(errors.CancelledError("closed by the client"))
        elif not self._error:
            # Waits for the status, by when the daemon has freed what the stream held.
            self._end_requests()
            self._read()

    def _read(self) -> Any:
        """The next response, or None if the stream has ended."""
        try:
            return next(self._call)
        except StopIteration:
            self._end(errors.UnavailableError("the stream has ended"))
        except grpc.RpcError as failure:
            self._end(errors.from_rpc(failure))
        except BaseException:
            # Such as Ctrl-C. The response that is on its way must not answer a later request.
            self._end(errors.CancelledError("the stream was interrupted"))
            raise
        return None

    def _end(self, error: errors.QuernError) -> None:
        self._error = self._error or error
        self._call.cancel()
        self._end_requests()
