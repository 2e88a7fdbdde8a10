"""What a call raises or warns of. proto/quern/v1/common.proto lists the reasons."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import grpc
from google.rpc import error_details_pb2, status_pb2


class QuernError(Exception):
    """A failure that the daemon or the connection reported.

    Attributes:
        code: The name of the gRPC status code.
        reason: A stable name for the cause, such as "INVALID_TREE".
        metadata: Its variable parts, such as "line" and "column".
        retry_delay: If the cause may pass by itself, the seconds to wait.
    """

    code: ClassVar[str] = "UNKNOWN"

    def __init__(
        self,
        message: str,
        reason: str = "",
        metadata: Mapping[str, str] | None = None,
        retry_delay: float | None = None,
    ) -> None:
        super().__init__(message)
        self.reason = reason or self.code
        self.metadata = dict(metadata or {})
        self.retry_delay = retry_delay


class AbortedError(QuernError):
    code = "ABORTED"


class CancelledError(QuernError):
    code = "CANCELLED"


class DataLossError(QuernError):
    code = "DATA_LOSS"


class DeadlineExceededError(QuernError):
    code = "DEADLINE_EXCEEDED"


class FailedPreconditionError(QuernError):
    code = "FAILED_PRECONDITION"


class InternalError(QuernError):
    code = "INTERNAL"


class InvalidArgumentError(QuernError, ValueError):
    code = "INVALID_ARGUMENT"


class NotFoundError(QuernError, LookupError):
    code = "NOT_FOUND"


class OutOfRangeError(QuernError):
    code = "OUT_OF_RANGE"


class PermissionDeniedError(QuernError):
    code = "PERMISSION_DENIED"


class ResourceExhaustedError(QuernError):
    code = "RESOURCE_EXHAUSTED"


class UnauthenticatedError(QuernError):
    code = "UNAUTHENTICATED"


class UnavailableError(QuernError):
    code = "UNAVAILABLE"


class UnimplementedError(QuernError):
    code = "UNIMPLEMENTED"


class QuernWarning(UserWarning):
    """One of a result's `warnings`: something that the daemon left out or found doubtful."""


_BY_CODE = {grpc.StatusCode[kind.code].value[0]: kind for kind in QuernError.__subclasses__()}


def from_status(status: status_pb2.Status) -> QuernError:
    """The exception for a status that came inside a response."""
    info, retry = error_details_pb2.ErrorInfo(), error_details_pb2.RetryInfo()
    for detail in status.details:
        detail.Unpack(info)
        detail.Unpack(retry)
    delay = retry.retry_delay.ToNanoseconds() / 1e9 if retry.HasField("retry_delay") else None
    return _BY_CODE.get(status.code, QuernError)(status.message, info.reason, info.metadata, delay)


def from_rpc(error: grpc.RpcError) -> QuernError:
    """The exception for a failed call of a gRPC stub."""
    trailers: Iterable[Any] = error.trailing_metadata() or ()
    status = status_pb2.Status.FromString(dict(trailers).get("grpc-status-details-bin", b""))
    status.code, status.message = error.code().value[0], error.details() or ""
    return from_status(status)
