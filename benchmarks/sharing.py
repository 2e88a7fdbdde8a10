"""Measures how a daemon shares one device: python benchmarks/sharing.py DEVICE.

It starts its own quernd, which must be on PATH with quern. docs/performance.md has the method.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

# Each takes about 20 s on an H100.
LONG_WORK = {
    "life": ["life", "step", "--random", "1", "--rule", "B3/S23:T65536", "-n", "240000"],
    "collatz": ["collatz", "verify", "2^71", "2^71+2^50"],
}
ENDLESS = ["life", "step", "--random", "1", "--rule", "B3/S23:T16384", "-n", "2^60"]
SMALL_CALL = {"random": {}, "rule": "B3/S23:T256", "generations": "16"}
STOP_TRIALS = 15


class Daemon:
    def __init__(self, process: subprocess.Popen[str], device: str) -> None:
        assert process.stdout is not None
        self.metrics = f"http://{process.stdout.readline().split()[-1]}/metrics"
        address = process.stdout.readline().split()[-1]
        self.quern = ["quern", "--server", address, "--device", device, "--json"]
        self.device = device

    def run(self, *arguments: str) -> Any:
        return json.loads(subprocess.check_output([*self.quern, *arguments]))

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        return subprocess.Popen([*self.quern, *arguments], stdout=quiet, stderr=quiet)

    def submit(self, *work: str) -> str:
        return str(self.run("--detach", *work)["name"])

    def await_queue(self, length: int) -> float:
        """Returns the time at which the busiest device was seen to have this many tasks."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while True:
            text = opener.open(self.metrics).read().decode()
            if max(map(int, re.findall(r"^quern_queue_length\S+ (\d+)", text, re.M))) == length:
                return time.monotonic()


def seconds(duration: str) -> float:
    return float(duration.removesuffix("s"))


def long_job_alone(daemon: Daemon, label: str, work: list[str]) -> None:
    daemon.start("--timeout", "3", *work).wait()  # Compiles and builds tables.
    alone = seconds(daemon.run(*work)["execution"]["compute_duration"])
    name = daemon.submit(*work)
    daemon.run("jobs", "wait", name)
    job = daemon.run("jobs", "show", name)["metadata"]
    start, end = (datetime.fromisoformat(job[key]) for key in ("create_time", "end_time"))
    took = (end - start).total_seconds()
    print(f"{label}: slices alone {alone:.2f} s, job {took:.2f} s, {took / alone - 1:+.1%}")


def small_calls_beside(daemon: Daemon, label: str, work: list[str], folder: Path) -> None:
    request = folder / "small.json"
    request.write_text(json.dumps({"step": SMALL_CALL | {"device": daemon.device}}))
    name = daemon.submit(*work)
    time.sleep(1)
    report = daemon.run("load", "--work", str(request), "--seconds", "8")["work"]
    daemon.run("jobs", "cancel", name)
    figures = ", ".join(f"{p} {1e3 * report[p + '_seconds']:.2f}" for p in ("p50", "p99", "max"))
    print(f"{report['calls']} small calls beside {label}, ms: {figures} {report['failures'] or ''}")


def cancel_call(daemon: Daemon, others: int) -> float:
    call = daemon.start("--priority", "low", *ENDLESS)
    daemon.await_queue(others + 1)
    time.sleep(0.2)
    start = time.monotonic()
    call.terminate()
    call.wait()
    return daemon.await_queue(others) - start


def pass_deadline(daemon: Daemon, others: int) -> float:
    start = time.monotonic()
    call = daemon.start("--priority", "low", "--timeout", "0.3", *ENDLESS)
    daemon.await_queue(others + 1)
    late = daemon.await_queue(others) - start - 0.3
    call.wait()
    return late


def cancel_job(daemon: Daemon, others: int) -> float:
    name = daemon.submit("--priority", "low", *ENDLESS)
    daemon.await_queue(others + 1)
    time.sleep(0.2)
    start = time.monotonic()
    with daemon.start("jobs", "cancel", name):
        return daemon.await_queue(others) - start


def stopping(daemon: Daemon, label: str, others: int) -> None:
    ways: list[Callable[[Daemon, int], float]] = [cancel_call, pass_deadline, cancel_job]
    for way in ways:
        worst = max(way(daemon, others) for _ in range(STOP_TRIALS))
        print(f"{way.__name__}, {label}: at most {1e3 * worst:.0f} ms")


def main(device: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = ["quernd", "--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"]
        command += ["--state-dir", folder, "--log-level=warning", "--stop-on-stdin-close"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
            daemon = Daemon(process, device)
            for label, work in LONG_WORK.items():
                long_job_alone(daemon, label, work)
                small_calls_beside(daemon, label, work, Path(folder))
            stopping(daemon, "running", 0)
            daemon.submit("--priority", "high", *ENDLESS)
            daemon.await_queue(1)
            stopping(daemon, "queued", 1)


if __name__ == "__main__":
    main(sys.argv[1])
