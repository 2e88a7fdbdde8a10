"""Starts a private daemon as a child process."""

import os
import shutil
import subprocess
import tempfile
import weakref
from typing import Unpack

from quern import errors
from quern._connection import PathLike
from quern._grpc_experiments import SETTING, VARIABLE
from quern.client import Client, Options

_FLAGS = [
    "--metrics-listen=off",
    "--log-level=error",
    "--memory-share=1",
    "--shared-memory",
    "--shutdown-grace-seconds=0",
    "--stop-on-stdin-close",
]


def local(*flags: str, program: PathLike = "quernd", **options: Unpack[Options]) -> Client:
    """Starts a daemon that only this user can reach, and that ends with the client or this process.

    Args:
        flags: For quernd, such as "--backends=cpu", or "--state-dir=jobs" to allow jobs.
        program: Its path, if it is not on PATH.
    """
    if not shutil.which(program):
        raise FileNotFoundError(
            f"cannot find {program}: put Quern's bin on PATH, or give `program`"
        )
    # Not under TMPDIR, which may be longer than a socket's path can be.
    folder = tempfile.mkdtemp(prefix="quern-", dir="/tmp")
    address = f"unix:{folder}/socket"
    process = subprocess.Popen(
        [program, f"--listen={address}", *_FLAGS, *flags],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=_environment(),
        start_new_session=True,  # Ctrl-C is for the call, not the daemon.
    )
    client = Client(address, token="", tls=False, **options)
    connection = client._caller.connection
    connection.stop_daemon = weakref.finalize(connection, _stop, process, folder, os.getpid())
    if not any(b"listening on" in line for line in process.stdout or ()):
        client.close()
        raise errors.UnavailableError(
            f"{program} ended with status {process.returncode} before it was ready"
        )
    return client


def _environment() -> dict[str, str]:
    """This process's variables, less those for a shared daemon and a client's gRPC setting."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("QUERND_") and (name, value) != (VARIABLE, SETTING)
    }


def _stop(process: subprocess.Popen[bytes], folder: str, parent: int) -> None:
    if os.getpid() == parent:
        with process:
            process.terminate()
        shutil.rmtree(folder)
