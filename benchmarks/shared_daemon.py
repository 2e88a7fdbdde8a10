"""A quernd with three identities, for sharing.py and soak.py. The programs must be on PATH."""

import json
import os
import re
import secrets
import subprocess
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any

IDENTITIES = ("ann", "bob", "cat")


class Daemon:
    def __init__(self, folder: Path, *flags: str, processors: Sequence[int] = ()) -> None:
        self.tokens = {name: secrets.token_hex(16) for name in IDENTITIES}
        (folder / "tokens").write_text("".join(f"{n} {t}\n" for n, t in self.tokens.items()))
        self.command = ["quernd", "--metrics-listen=127.0.0.1:0", "--stop-on-stdin-close"]
        self.command += [f"--state-dir={folder / 'state'}", f"--token-file={folder / 'tokens'}"]
        self.command += ["--log-level=error", "--high-priority-users=*", *flags]
        if processors:
            self.command[:0] = ["taskset", "--cpu-list", ",".join(map(str, processors))]
        self.address = "127.0.0.1:0"
        self.start()

    def start(self) -> None:
        """Starts it, or starts it again on the same port."""
        pipe = subprocess.PIPE
        command = [*self.command, f"--listen={self.address}"]
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        assert self.process.stdout is not None
        self.metrics = f"http://{self.process.stdout.readline().split()[-1]}/metrics"
        self.address = self.process.stdout.readline().split()[-1]

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def metric(self, name: str) -> float:
        """The highest value among its series."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        text = opener.open(self.metrics).read().decode()
        return max(map(float, re.findall(rf"^{name}(?:\{{\S*)? (\S+)", text, re.MULTILINE)))

    def await_metric(self, name: str, value: float) -> float:
        """Returns the time at which it was seen to have this value."""
        while self.metric(name) != value:
            time.sleep(0.002)
        return time.monotonic()

    def memory(self, field: str) -> int:
        """Bytes of VmRSS or VmHWM."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.partition(f"{field}:")[2].split()[0])


class User:
    """The command line, as one identity on one device."""

    def __init__(self, daemon: Daemon, name: str, device: str) -> None:
        self.quern = ["quern", "--server", daemon.address, "--device", device, "--json"]
        self.env = os.environ | {"QUERN_TOKEN": daemon.tokens[name]}

    def attempt(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [*self.quern, *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)

    def run(self, *arguments: str) -> Any:
        return json.loads(subprocess.check_output([*self.quern, *arguments], env=self.env))

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        return subprocess.Popen([*self.quern, *arguments], env=self.env, stdout=quiet, stderr=quiet)

    def submit(self, *work: str) -> str:
        return str(self.run("--detach", *work)["name"])
