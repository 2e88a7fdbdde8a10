"""The channel to a daemon, its credentials, and the handles that are freed when it closes."""

import atexit
import contextlib
import os
import re
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import grpc
from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from quern import _methods, _targets, errors
from quern.v1 import data_pb2

PathLike = str | os.PathLike[str]

_CHANNEL_OPTIONS: list[tuple[str, Any]] = [
    ("grpc.max_receive_message_length", -1),
    # A call to a daemon that has frozen, or whose machine has gone, ends within 40 seconds.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 30_000),
    ("grpc.http2.ping_timeout_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A daemon that restarts is found again soon.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),
]
_ROUND_ROBIN = ("grpc.service_config", '{"loadBalancingConfig": [{"round_robin": {}}]}')
# gRPC would send even a call to loopback to the environment's proxy.
_NO_PROXY: list[tuple[str, Any]] = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.address_http_proxy_enabled_addresses", ""),
]


def _read(path: PathLike | None) -> bytes | None:
    return Path(path).read_bytes() if path else None


def tls_credentials(
    tls: bool | None, ca: PathLike | None, cert: PathLike | None, key: PathLike | None
) -> grpc.ChannelCredentials | None:
    if tls is False:
        return None
    ca = ca or os.environ.get("QUERN_TLS_CA")
    cert, key = cert or os.environ.get("QUERN_TLS_CERT"), key or os.environ.get("QUERN_TLS_KEY")
    if bool(cert) != bool(key):
        raise ValueError("a client certificate and its key must be given together")
    if not (tls or ca or cert or _is_switched_on("QUERN_TLS")):
        return None
    return grpc.ssl_channel_credentials(_read(ca), _read(key), _read(cert))


def _is_switched_on(variable: str) -> bool:
    word = os.environ.get(variable, "")
    if word.lower() in ("", "0", "false", "no", "off"):
        return False
    if word.lower() in ("1", "true", "yes", "on"):
        return True
    raise ValueError(f"{variable} must be 1 or 0, not {word!r}")


def bearer_token(token: str | None, file: PathLike | None) -> str:
    if token is None:
        file = file or os.environ.get("QUERN_TOKEN_FILE")
        token = Path(file).read_text("utf-8-sig") if file else os.environ.get("QUERN_TOKEN", "")
    if not re.fullmatch("[!-~]*", token := token.strip()):
        raise ValueError("a token is one word of printable ASCII, with no name before it")
    return token


def check_cleartext_token(address: str, is_allowed: bool | None) -> None:
    """For a token that would be sent without TLS."""
    if is_allowed is None:
        is_allowed = _is_switched_on("QUERN_ALLOW_CLEARTEXT_TOKEN")
    if not (is_allowed or _targets.is_local(address)):
        raise ValueError(
            f"the token would travel in clear text to {address!r}, which is not loopback; use TLS "
            "(tls=True, QUERN_TLS=1 or QUERN_TLS_CA), or on a network that you trust give "
            "allow_cleartext_token=True or set QUERN_ALLOW_CLEARTEXT_TOKEN=1"
        )


class Connection:
    def __init__(
        self,
        address: str,
        token: str,
        credentials: grpc.ChannelCredentials | None,
        round_robin: bool,
    ) -> None:
        options = [*_CHANNEL_OPTIONS, _ROUND_ROBIN] if round_robin else _CHANNEL_OPTIONS
        if _targets.is_local(address):
            options = [*options, *_NO_PROXY]
        self.address = address
        self.metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self.owned_handles: set[str] = set()
        self.stop_daemon: Callable[[], object] | None = None
        self._stubs: dict[Descriptor, Any] = {}
        self._channel = (
            grpc.secure_channel(address, credentials, options)
            if credentials
            else grpc.insecure_channel(address, options)
        )
        _OPEN.add(self)

    def stub(self, message: Message) -> Any:
        """The callable for the method that takes this kind of request."""
        request = cast(Descriptor, message.DESCRIPTOR)
        if request not in self._stubs:
            method = _methods.method_taking(request)
            if method is None:
                raise KeyError(f"no method takes a {request.full_name}")
            sides = (method.client_streaming, method.server_streaming)
            make = getattr(self._channel, "_".join("stream" if many else "unary" for many in sides))
            self._stubs[request] = make(
                f"/{method.containing_service.full_name}/{method.name}",
                GetMessageClass(request).SerializeToString,
                GetMessageClass(method.output_type).FromString,
            )
        return self._stubs[request]

    def free(self, handle: str) -> bool:
        """Says whether the daemon answered. If not, it still frees the data once that is idle."""
        if handle not in self.owned_handles:
            return True
        self.owned_handles.discard(handle)
        request = data_pb2.DeleteRequest(handle=handle)
        try:
            with contextlib.suppress(ValueError):  # Another thread has closed the channel.
                self.stub(request)(request, timeout=5, metadata=self.metadata)
        except grpc.RpcError as error:
            return isinstance(errors.from_rpc(error), errors.NotFoundError)
        return True

    def close(self) -> None:
        if not self.stop_daemon:
            all(map(self.free, list(self.owned_handles)))
        self.owned_handles.clear()
        self._channel.close()
        if self.stop_daemon:
            self.stop_daemon()


_OPEN: weakref.WeakSet[Connection] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    for connection in list(_OPEN):
        connection.close()


# A child's exit must not free what its parent holds.
os.register_at_fork(after_in_child=_OPEN.clear)
