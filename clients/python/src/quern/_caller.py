"""Makes calls: deadlines, retries and errors."""

import functools
import itertools
import random
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import grpc
from google.protobuf.message import Message

from quern import _methods, _warnings, errors
from quern._connection import Connection
from quern.progress import ProgressOption

T = TypeVar("T")
Priority = Literal["low", "normal", "high"]


@dataclass(frozen=True)
class Caller:
    connection: Connection
    device: str = ""
    priority: Priority | None = None
    timeout: float | None = None
    retry_seconds: float = 5
    progress: ProgressOption = False

    def call(self, request: Message, retries_outages: bool = True) -> Any:
        attempt = functools.partial(self.start, request)
        return _warnings.issue(self.retry(request, attempt, retries_outages))

    def stream(self, request: Message) -> Generator[Any, None, None]:
        """The responses. The call is tried again only until the first has come."""

        def first_response(timeout: float | None) -> tuple[Any, Any]:
            responses = self.start(request, timeout)
            return next(responses, None), responses

        first, responses = self.retry(request, first_response)
        try:
            if first is not None:
                issued: set[str] = set()
                for response in itertools.chain([first], responses):
                    yield _warnings.issue(response, issued)
        except grpc.RpcError as error:
            raise errors.from_rpc(error) from None
        finally:
            responses.cancel()

    def start(self, request: Message, timeout: float | None, body: object = None) -> Any:
        """One attempt. For a method that takes a stream, `body` iterates over the requests."""
        stub = self.connection.stub(request)
        return stub(body or request, timeout=timeout, metadata=self.connection.metadata)

    def retry(
        self, request: Message, attempt: Callable[[float | None], T], retries_outages: bool = True
    ) -> T:
        """Makes attempts to send the request, each with the seconds that are left.

        An error with a retry delay is always retried, since the daemon did nothing. UNAVAILABLE
        leaves that open, so it is retried only if the request is idempotent.
        """
        start, backoff = time.monotonic(), 0.05
        give_up = None
        while True:
            remaining = None if self.timeout is None else start + self.timeout - time.monotonic()
            try:
                return attempt(remaining)
            except grpc.RpcError as failure:
                error = errors.from_rpc(failure)
            delay = error.retry_delay
            is_outage = delay is None and isinstance(error, errors.UnavailableError)
            if is_outage and retries_outages and _methods.is_idempotent(request):
                delay, backoff = backoff * random.uniform(0.5, 1), min(2 * backoff, 1)
            give_up = give_up or time.monotonic() + self.retry_seconds
            if self.timeout is not None:
                give_up = min(give_up, start + self.timeout)
            if delay is None or time.monotonic() + delay >= give_up:
                raise error
            time.sleep(delay)
