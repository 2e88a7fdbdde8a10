"""NumPy arrays in shared memory, which a daemon on this host reads and writes without gRPC."""

import hashlib
import math
import mmap
import os
import secrets
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from quern.v1 import data_pb2


class _Segment(mmap.mmap):
    secret: str


def shared_array(
    shape: int | Sequence[int], dtype: DTypeLike = np.float64, permissions: int = 0o600
) -> NDArray[Any]:
    """Zeros in shared memory. Uploads from it and downloads into it, or a slice of it, skip gRPC.

    The daemon needs --shared-memory, and `permissions` must let its user open the segment.
    """
    count = math.prod(np.atleast_1d(shape).tolist())
    size = max(count * np.dtype(dtype).itemsize, 1)
    secret = secrets.token_hex(16)
    path = Path("/dev/shm", "quern-" + hashlib.sha256(secret.encode()).hexdigest()[:32])
    file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        os.fchmod(file, permissions)
        # Taking the pages now turns a full /dev/shm into an error, not a signal at first use.
        os.posix_fallocate(file, 0, size)
        segment = _Segment(file, size)
    except BaseException:
        path.unlink()
        raise
    finally:
        os.close(file)
    segment.secret = secret
    weakref.finalize(segment, _remove, path, os.getpid())
    return np.frombuffer(segment, dtype, count).reshape(shape)


def _remove(path: Path, creator: int) -> None:
    if os.getpid() == creator:
        path.unlink(missing_ok=True)


def place_of(contents: memoryview) -> data_pb2.SharedMemory | None:
    """Where these bytes lie, if that is in a shared array."""
    owner: object = contents
    while isinstance(owner, memoryview | np.ndarray):
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    if not isinstance(owner, _Segment) or not contents:
        return None
    start, origin = (np.frombuffer(each, np.uint8).ctypes.data for each in (contents, owner))
    return data_pb2.SharedMemory(secret=owner.secret, offset_bytes=start - origin)
