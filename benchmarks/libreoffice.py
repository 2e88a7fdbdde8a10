"""Times formulas and whole workbooks against LibreOffice Calc, and checks that the two agree.

Run it with a Python that has LibreOffice's `uno` module, and with quern and soffice on PATH.
"""

import json
import math
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uno  # type: ignore[import-not-found]
from workbook_files import CALL_PRICE, Rows, options, write_workbook

RUNS = 5


def keyed(count: int, distinct: int) -> Rows:
    keys = random.sample(range(10**9), distinct)
    return [
        [keys[i % distinct], round(random.uniform(0, 100), 4), random.choice(keys)]
        for i in range(count)
    ]


def median_seconds(work: Callable[[], object], runs: int = RUNS) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(runs))


def soffice(folder: Path) -> list[str]:
    return ["soffice", "--headless", f"-env:UserInstallation={(folder / 'profile').as_uri()}"]


@contextmanager
def running_calc(folder: Path) -> Iterator[Any]:
    address = f"pipe,name=quern{os.getpid()};urp;"
    with subprocess.Popen([*soffice(folder), f"--accept={address}"]):
        context = uno.getComponentContext()
        resolver = context.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
        while True:
            try:
                services = resolver.resolve(f"uno:{address}StarOffice.ServiceManager")
                break
            except uno.getClass("com.sun.star.connection.NoConnectException"):
                time.sleep(0.2)
        desktop = services.createInstance("com.sun.star.frame.Desktop")
        try:
            yield desktop
        finally:
            desktop.terminate()


def recalc(source: Path, output: Path) -> float:
    """The seconds that Quern spent computing."""
    command = ["quern", "--json", "--device=cpu", "recalc", str(source), "-o", str(output)]
    return float(json.loads(subprocess.check_output(command))["execution"]["compute_duration"][:-1])


def compare_engines(calc: Any, folder: Path, name: str, rows: Rows, formulas: list[str]) -> None:
    source, output = folder / "in.xlsx", folder / f"{name}.xlsx"
    write_workbook(source, rows, formulas)
    ours = statistics.median(recalc(source, output) for _ in range(RUNS))
    document = calc.loadComponentFromURL(output.as_uri(), "_blank", 0, ())
    width = len(rows[0])
    cells = document.Sheets[0].getCellRangeByPosition(
        width, 0, width + len(formulas) - 1, len(rows) - 1
    )
    shown = cells.getDataArray()
    theirs = median_seconds(document.calculateAll)
    for our_row, their_row in zip(shown, cells.getDataArray(), strict=True):
        if not all(
            math.isclose(a, b, abs_tol=1e-9) for a, b in zip(our_row, their_row, strict=True)
        ):
            raise SystemExit(f"{name}: Quern gave {our_row}, and Calc {their_row}")
    document.close(True)
    print(
        f"{name}: Quern {ours * 1e3:.2f} ms, Calc {theirs * 1e3:.0f} ms, {theirs / ours:.0f} times"
    )


def compare_files(folder: Path) -> None:
    source = folder / "in.xlsx"
    write_workbook(source, options(200_000), [CALL_PRICE])
    convert = [
        *soffice(folder),
        "--convert-to",
        "xlsx",
        "--outdir",
        str(folder / "out"),
        str(source),
    ]
    # In turns, so that a change in the machine's load affects both alike.
    rounds = [
        (
            median_seconds(lambda: subprocess.check_output(convert), runs=1),
            median_seconds(lambda: recalc(source, folder / "out.xlsx"), runs=3),
        )
        for _ in range(RUNS)
    ]
    theirs, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"200,000 rows: Quern {ours:.2f} s, Calc {theirs:.1f} s, {theirs / ours:.1f} times")
    write_workbook(source, options(2**20), [CALL_PRICE])
    print(
        f"1,048,576 rows: Quern {median_seconds(lambda: recalc(source, folder / 'out.xlsx')):.2f} s"
    )


def main() -> None:
    random.seed(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with running_calc(folder) as calc:
            compare_engines(calc, folder, "F1", options(100_000), [CALL_PRICE])
            windows = [f"{fold}(B#:B@)" for fold in ("AVERAGE", "MIN", "MAX")]
            compare_engines(calc, folder, "F2", keyed(20_000, 1), windows)
            compare_engines(
                calc, folder, "F3", keyed(20_000, 20_000), ["VLOOKUP(C#,$A$1:$B$20000,2,FALSE)"]
            )
            compare_engines(
                calc, folder, "F4", keyed(20_000, 1000), ["SUMIFS($B$1:$B$20000,$A$1:$A$20000,C#)"]
            )
        compare_files(folder)


if __name__ == "__main__":
    main()
