"""Data that stays on the daemon."""

import functools
import os
import queue
import threading
import weakref
from typing import NoReturn, Self

from quern import _transfers
from quern._caller import Caller
from quern._connection import Connection


@functools.cache
def _handles_to_free(_process: int) -> queue.SimpleQueue[tuple[Connection, str]]:
    """A queue that a thread empties, one for each process.

    The garbage collector may run while gRPC holds a lock, so a finalizer must make no call.
    """
    handles: queue.SimpleQueue[tuple[Connection, str]] = queue.SimpleQueue()

    def free_each() -> None:
        while True:
            Connection.free(*handles.get())

    threading.Thread(target=free_each, name="quern-handles", daemon=True).start()
    return handles


class Handle:
    """Resident data. It is freed by `close`, `with`, the client's end or garbage collection.

    Attributes:
        name: What the daemon calls it, such as "arrays/9f86d081...".
    """

    def __init__(self, caller: Caller, name: str) -> None:
        self.name = name
        self._caller = caller
        caller.connection.owned_handles.add(name)
        free_later = _handles_to_free(os.getpid()).put
        self._finalizer = weakref.finalize(self, free_later, (caller.connection, name))

    def close(self) -> None:
        if self._finalizer.detach():
            self._caller.connection.free(self.name)

    def release(self) -> str:
        """Leaves the data on the daemon, and returns its name."""
        self._finalizer.detach()
        self._caller.connection.owned_handles.discard(self.name)
        return self.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a handle belongs to one client; pass on its name")

    def __repr__(self) -> str:
        return f"<quern.{type(self).__name__} {self.name}>"


class File(Handle):
    """A file that the daemon holds. It serves wherever a file's contents do."""

    def read(self) -> bytes:
        return _transfers.download(self._caller, self.name)
