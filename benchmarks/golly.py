"""Times Life on one thread against bgolly, as whole commands, and checks that they agree.

Usage: python benchmarks/golly.py CASES, the folder with breeder.lif and turing-machine.mc.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5


def timed(*command: object) -> tuple[float, str]:
    """The median seconds, and the last output."""
    words = [str(word) for word in command]
    environment = os.environ | {"QUERN_SERVER": ""}
    seconds, output = [], ""
    for _ in range(RUNS):
        start = time.perf_counter()
        output = subprocess.check_output(
            words, stdin=subprocess.DEVNULL, env=environment, text=True
        )
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), output


def quern(*arguments: object) -> tuple[float, int]:
    seconds, output = timed("quern", "--json", "--device=cpu", "life", "step", *arguments)
    return seconds, int(json.loads(output)["population"])


def compare(name: str, pattern: Path, count: int, algorithm: str, *variants: list[str]) -> None:
    golly = ["bgolly", "-a", algorithm, "-M", 4000, "-m", count]
    golly += ["-i", count] if algorithm == "HashLife" else []
    golly_seconds, _ = timed(*golly, "-q", "-q", pattern)
    last_line = subprocess.check_output(
        [*map(str, golly), "-i", str(count), pattern], stdin=subprocess.DEVNULL, text=True
    ).splitlines()[-1]
    expected = int(last_line.partition(":")[2].replace(",", ""))
    print(f"{name}: bgolly {algorithm} {golly_seconds:.3f} s")
    for variant in variants:
        seconds, population = quern(pattern, "-n", count, *variant)
        if "--rule" not in variant and population != expected:
            sys.exit(f"the population is {population}, and Golly's {expected}")
        print(f"  quern {' '.join(variant)}: {seconds:.3f} s, {golly_seconds / seconds:.1f} times")


def main() -> None:
    cases = Path(sys.argv[1])
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # A daemon then takes one thread.
    with tempfile.TemporaryDirectory() as folder:
        soup = Path(folder, "soup.rle")
        quern("--random", 1, "--size", 4096, "-n", 0, "-o", soup)
        compare("Soup", soup, 1000, "QuickLife", ["--rule", "B3/S23:T4096"], [])
    compare("Breeder", cases / "breeder.lif", 10_000, "QuickLife", ["--engine", "sparse"], [])
    compare("Turing machine", cases / "turing-machine.mc", 2**60, "HashLife", [])


if __name__ == "__main__":
    main()
