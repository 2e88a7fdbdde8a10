"""An opt-in setting of gRPC that shortens round trips."""

import os

from quern._grpc_experiments import SETTING, VARIABLE


def poll_on_calling_threads() -> None:
    """Makes the thread that waits for a message read the socket itself.

    By default gRPC reads on a pool of its own and then wakes that thread, which can double a short
    round trip. Call this before the first connection. It affects all of gRPC in this process and in
    its children, unless GRPC_EXPERIMENTS is set already.
    """
    os.environ.setdefault(VARIABLE, SETTING)
