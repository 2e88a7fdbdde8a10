"""A stream in both directions, on which each request gets one response.

gRPC's public streams hand each message between three Python threads, which costs about as much as a
small likelihood. This drives the call from the caller's thread, through the same core interface as
gRPC's own single-threaded streams.
"""

import collections
import time
from typing import Any

from google.protobuf.message import Message
from grpc._cython import cygrpc  # type: ignore[attr-defined]

from quern import _warnings, errors
from quern._caller import Caller

_STARTED, _WRITTEN, _READ, _ENDED = range(4)


class Conversation:
    def __init__(self, caller: Caller, method: str, response_type: type[Message]) -> None:
        self._parse = response_type.FromString
        self._unanswered = 0
        self._answers: collections.deque[bytes] = collections.deque()
        self._is_reading = self._is_writing = False
        self._end: errors.QuernError | None = None
        metadata = caller.connection.metadata
        start = (
            cygrpc.SendInitialMetadataOperation(metadata, 0),
            cygrpc.ReceiveInitialMetadataOperation(0),
        )
        self._batches_due = 2
        self._call = caller.connection.core_channel.segregated_call(
            cygrpc.PropagationConstants.GRPC_PROPAGATE_DEFAULTS,
            method.encode(),
            None,
            None if caller.timeout is None else time.time() + caller.timeout,
            metadata,
            None,
            [(start, _STARTED), ((cygrpc.ReceiveStatusOnClientOperation(0),), _ENDED)],
        )

    def ask(self, request: Message) -> Any:
        if self._unanswered and not self._end:
            raise RuntimeError("receive the answers to earlier requests first")
        self._unanswered += 1
        if not self._end:
            # As one batch, the round trip wakes this thread once.
            write = cygrpc.SendMessageOperation(request.SerializeToString(), 0)
            self._is_reading = self._begin(_READ, write, cygrpc.ReceiveMessageOperation(0))
        return self.receive()

    def send(self, request: Message) -> None:
        self._unanswered += 1
        if not self._end:
            write = cygrpc.SendMessageOperation(request.SerializeToString(), 0)
            self._is_writing = self._begin(_WRITTEN, write)
        while self._is_writing:
            self._advance()

    def receive(self) -> Any:
        if not self._unanswered:
            raise RuntimeError("every request has had its answer")
        while not self._answers:
            if self._end and not self._is_reading:
                raise self._end
            self._advance()
        self._unanswered -= 1
        return _warnings.issue(self._parse(self._answers.popleft()))

    def close(self) -> None:
        if self._unanswered:
            self._cancel()
        elif not self._end:
            self._begin(_WRITTEN, cygrpc.SendCloseFromClientOperation(0))
        while self._batches_due:
            self._next_event()

    def __del__(self) -> None:
        if hasattr(self, "_call"):
            self._cancel()

    def _cancel(self) -> None:
        self._call.cancel(cygrpc.StatusCode.cancelled, "closed by the client")

    def _begin(self, tag: int, *operations: object) -> bool:
        """False if the call has ended."""
        has_begun = bool(self._call.operate(operations, tag))
        self._batches_due += has_begun
        return has_begun

    def _advance(self) -> None:
        # Also while writing: a daemon whose answers are not read stops reading in its turn.
        if not (self._is_reading or self._end) and len(self._answers) < self._unanswered:
            self._is_reading = self._begin(_READ, cygrpc.ReceiveMessageOperation(0))
        self._next_event()

    def _next_event(self) -> None:
        try:
            event = self._call.next_event()
        except BaseException:
            # Such as Ctrl-C, after which gRPC has cancelled the call and dropped its events.
            self._end = errors.CancelledError("the stream was interrupted")
            self._batches_due, self._is_reading, self._is_writing = 0, False, False
            raise
        self._batches_due -= 1
        operation = event.batch_operations[-1]
        if event.tag == _WRITTEN:
            self._is_writing = False
        elif event.tag == _READ:
            self._is_reading = False
            if (answer := operation.message()) is not None:
                self._answers.append(answer)
        elif event.tag == _ENDED:
            self._end = errors.from_trailers(
                operation.code() or cygrpc.StatusCode.unavailable,
                operation.details() or "the stream has ended",
                operation.trailing_metadata(),
            )
