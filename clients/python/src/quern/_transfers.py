"""Uploads and downloads."""

import contextlib
from collections.abc import Iterator
from typing import Any

from quern import errors
from quern._caller import Caller
from quern.shared_memory import place_of
from quern.v1 import common_pb2, data_pb2

_CHUNK_BYTES = 2 << 20


def upload(caller: Caller, contents: memoryview, element_type: Any = 0, device: str = "") -> str:
    """The handle of some bytes, which the caller then owns."""
    place = place_of(contents)
    first = data_pb2.UploadRequest(
        size_bytes=len(contents), element_type=element_type, device=device, shared_memory=place
    )

    def requests() -> Iterator[data_pb2.UploadRequest]:
        yield first
        for offset in range(0, 0 if place else len(contents), _CHUNK_BYTES):
            yield data_pb2.UploadRequest(chunk=bytes(contents[offset : offset + _CHUNK_BYTES]))

    response = caller.retry(first, lambda timeout: caller.start(first, timeout, requests()))
    return str(response.handle)


def describe(caller: Caller, handle: str) -> data_pb2.DownloadResponse:
    response: data_pb2.DownloadResponse
    (response,) = caller.stream(data_pb2.DownloadRequest(handle=handle, limit_bytes=0))
    return response


def download_into(caller: Caller, handle: str, destination: memoryview) -> None:
    place = place_of(destination)
    offset = 0
    for response in caller.stream(data_pb2.DownloadRequest(handle=handle, shared_memory=place)):
        chunk = response.chunk
        destination[offset : offset + len(chunk)] = chunk
        offset += len(chunk)
    if not place and offset != len(destination):
        raise errors.DataLossError(f"{offset} of the {len(destination)} bytes of {handle} came")


def download(caller: Caller, handle: str) -> bytes:
    return b"".join(each.chunk for each in caller.stream(data_pb2.DownloadRequest(handle=handle)))


def take(caller: Caller, file: common_pb2.File) -> bytes:
    """The contents of a response's file. If it is a handle, that is downloaded and freed."""
    if not file.handle:
        return file.data or file.text.encode()
    caller.connection.owned_handles.add(file.handle)
    with contextlib.ExitStack() as stack:
        stack.callback(caller.connection.free, file.handle)
        return download(caller, file.handle)


def collect(caller: Caller, *files: common_pb2.File) -> None:
    """Puts the contents in the place of each handle."""
    for file in files:
        if file.handle:
            file.data = take(caller, file)
