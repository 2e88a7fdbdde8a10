"""Measures how a daemon shares one device: python benchmarks/sharing.py DEVICE [PART]...

It starts its own quernd, which must be on PATH with quern. docs/performance.md has the method.
"""

import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from subprocess import TimeoutExpired
from typing import Any

from heavy_work import heavy_commands
from shared_daemon import IDENTITIES, Daemon, User

# Each takes about 20 s on an H100.
LONG_WORK = {
    "life": ["life", "step", "--random", "1", "--rule", "B3/S23:T65536", "-n", "240000"],
    "collatz": ["collatz", "verify", "2^71", "2^71+2^50"],
}
ENDLESS = ["life", "step", "--random", "1", "--rule", "B2/S:T16384", "-n", "2^60"]
LARGE_SORT = ["array", "x = random(f64, 2^30, 1)", *["y = sort(x)"] * 8, "n = reduce(y)"]
SMALL_CALL = {"random": {}, "rule": "B3/S23:T256", "generations": "16"}
STOP_TRIALS = 15
# Heavy work is watched for at most this long, and cancelled at these shares of that time.
WATCH_SECONDS = 2.0
CANCEL_AT = (0.4, 0.85)
SHARE_SECONDS = 4.0
HOG_CALLS = 16


def seconds(duration: str) -> float:
    return float(duration.removesuffix("s"))


class Benchmark:
    def __init__(self, daemon: Daemon, device: str, folder: Path) -> None:
        self.daemon = daemon
        self.folder = folder
        self.ann, self.bob, self.cat = (User(daemon, name, device) for name in IDENTITIES)
        self.small_work = folder / "small.json"
        self.small_work.write_text(json.dumps({"step": SMALL_CALL | {"device": device}}))
        self.small_calls(1)  # Compiles.

    def small_calls(self, duration: float) -> Any:
        work = ["--work", str(self.small_work), "--seconds", str(duration)]
        return self.bob.run("load", *work)["work"]

    def await_queue(self, length: int) -> float:
        return self.daemon.await_metric("quern_queue_length", length)

    def await_no_calls(self) -> float:
        return self.daemon.await_metric("quern_calls_in_progress", 0)

    @contextmanager
    def repeating(self, user: User, work: list[str], count: int, limit: float) -> Iterator[None]:
        """Keeps so many calls going, each for at most `limit` seconds."""
        is_over = threading.Event()

        def repeat() -> None:
            while not is_over.is_set():
                end = time.monotonic() + limit
                with user.start(*work) as call:
                    while call.poll() is None and time.monotonic() < end and not is_over.wait(0.02):
                        pass
                    call.terminate()

        threads = [threading.Thread(target=repeat) for _ in range(count)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            is_over.set()
            for thread in threads:
                thread.join()

    def cancel_after(self, work: list[str], delay: float) -> tuple[float, float]:
        """Returns how long the command ran, and then how long the daemon took to let go."""
        start = time.monotonic()
        with self.ann.start(*work) as call:
            with suppress(TimeoutExpired):
                call.wait(delay)
            cancelled = time.monotonic()
            call.terminate()
        return cancelled - start, self.await_no_calls() - cancelled

    def measure_work(self, commands: dict[str, list[str]]) -> None:
        print("| Work | A cancellation, ms | A small call beside it: p99, ms | Longest |")
        for label, work in commands.items():
            self.await_no_calls()
            length, first = self.cancel_after(work, WATCH_SECONDS)
            stop = max(first, *(self.cancel_after(work, at * length)[1] for at in CANCEL_AT))
            with self.repeating(self.ann, work, 1, 2 * WATCH_SECONDS):
                small = self.small_calls(WATCH_SECONDS + 1)
            figures = (stop, small["p99_seconds"], small["max_seconds"])
            shown = " | ".join(f"{1e3 * figure:.0f}" for figure in figures)
            print(f"| {label} | {shown} |", small["failures"] or "", flush=True)

    def phases(self) -> None:
        self.measure_work(heavy_commands(self.folder))

    def large_sort(self) -> None:
        self.ann.run(*LARGE_SORT)  # Compiles.
        self.measure_work({"A sort of 2^30 doubles": LARGE_SORT})

    def rate_of(self, user: User, job: str) -> float:
        def sample() -> tuple[float, float]:
            progress = user.run("jobs", "show", job)["metadata"]["progress"]
            return progress["completed_units"], time.monotonic()

        time.sleep(1.5)
        before, start = sample()
        time.sleep(SHARE_SECONDS)
        after, end = sample()
        return (after - before) / (end - start)

    def shares(self) -> None:
        """How fast Bob's job goes while others are busy, as a share of its speed alone."""
        heavy = heavy_commands(self.folder)
        job = self.bob.submit(*ENDLESS)
        alone = self.rate_of(self.bob, job)
        for label in (
            "One costly cell",
            "Reading and writing a workbook",
            "An argsort of 15 million",
        ):
            with self.repeating(self.ann, heavy[label], HOG_CALLS, limit=60):
                print(f"{label}, {HOG_CALLS} calls: {self.rate_of(self.bob, job) / alone:.0%}")
        workbook = heavy["Reading and writing a workbook"]
        with self.repeating(self.ann, workbook, HOG_CALLS, limit=2):
            print(f"The workbooks, cancelled after 2 s: {self.rate_of(self.bob, job) / alone:.0%}")
        with (
            self.repeating(self.ann, workbook, HOG_CALLS, limit=60),
            self.repeating(self.cat, heavy["One costly cell"], 1, limit=60),
        ):
            share = self.rate_of(self.bob, job) / alone
            print(f"The workbooks, and a third's costly cell: {share:.0%}")
        self.bob.run("jobs", "cancel", job)

    def long_jobs(self) -> None:
        ann = self.ann
        for label, work in LONG_WORK.items():
            ann.start("--timeout", "3", *work).wait()  # Compiles and builds tables.
            alone = seconds(ann.run(*work)["execution"]["compute_duration"])
            name = ann.submit(*work)
            ann.run("jobs", "wait", name)
            job = ann.run("jobs", "show", name)["metadata"]
            start, end = (datetime.fromisoformat(job[key]) for key in ("create_time", "end_time"))
            took = (end - start).total_seconds()
            print(f"{label}: slices alone {alone:.2f} s, job {took:.2f} s, {took / alone - 1:+.1%}")

            name = ann.submit(*work)
            time.sleep(1)
            small = self.small_calls(8)
            ann.run("jobs", "cancel", name)
            figures = (f"{p} {1e3 * small[p + '_seconds']:.2f}" for p in ("p50", "p99", "max"))
            print(f"{small['calls']} small calls beside it, ms:", *figures, small["failures"] or "")

    def cancel_call(self, others: int) -> float:
        with self.ann.start("--priority", "low", *ENDLESS) as call:
            self.await_queue(others + 1)
            time.sleep(0.2)
            start = time.monotonic()
            call.terminate()
        return self.await_queue(others) - start

    def pass_deadline(self, others: int) -> float:
        start = time.monotonic()
        with self.ann.start("--priority", "low", "--timeout", "0.3", *ENDLESS):
            self.await_queue(others + 1)
            return self.await_queue(others) - start - 0.3

    def cancel_job(self, others: int) -> float:
        name = self.ann.submit("--priority", "low", *ENDLESS)
        self.await_queue(others + 1)
        time.sleep(0.2)
        start = time.monotonic()
        with self.ann.start("jobs", "cancel", name):
            return self.await_queue(others) - start

    def stopping(self) -> None:
        def measure(label: str, others: int) -> None:
            for way in (self.cancel_call, self.pass_deadline, self.cancel_job):
                worst = max(way(others) for _ in range(STOP_TRIALS))
                print(f"{way.__name__}, {label}: at most {1e3 * worst:.0f} ms")

        self.cancel_after(ENDLESS, 3)  # Compiles.
        measure("running", 0)
        job = self.bob.submit("--priority", "high", *ENDLESS)
        self.await_queue(1)
        measure("queued", 1)
        self.bob.run("jobs", "cancel", job)


PARTS: dict[str, Callable[[Benchmark], None]] = {
    "phases": Benchmark.phases,
    "shares": Benchmark.shares,
    "large-sort": Benchmark.large_sort,
    "long-jobs": Benchmark.long_jobs,
    "stopping": Benchmark.stopping,
}


def main(device: str, *parts: str) -> None:
    backends = f"--backends=cpu,{device.partition(':')[0]}"
    # The clients keep off the daemon's processors, where their time would count against it.
    processors = sorted(os.sched_getaffinity(0))
    half = len(processors) // 2
    os.sched_setaffinity(0, processors[half:])
    with (
        tempfile.TemporaryDirectory() as folder,
        Daemon(Path(folder), backends, processors=processors[:half]) as daemon,
    ):
        benchmark = Benchmark(daemon, device, Path(folder))
        for part in parts or PARTS:
            PARTS[part](benchmark)


if __name__ == "__main__":
    main(*sys.argv[1:])
