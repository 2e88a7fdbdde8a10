"""Formulas against LibreOffice Calc's values."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import CASES, ROOT, needs_cases, output_of, read_cases

pytestmark = needs_cases


def documented_functions():
    section = (ROOT / "docs/formulas.md").read_text().split("## Functions")[1].split("\n## ")[0]
    return set(re.findall(r"`([A-Z][A-Z0-9.]*)`", section))


def is_supported(case):
    """Whether the manual promises every function of a case on which Excel and Calc agree."""
    called = set(re.findall(r"([A-Z][A-Z0-9.]*)\(", case["formula"]))
    return case["flag"] == "-" and called <= documented_functions()


def fields(line):
    """Splits a CSV line, but leaves the quotes, which give a field's type."""
    return re.findall(r'(?:^|,)("(?:[^"]|"")*"|[^,]*)', line)


SUPPORTED = list(filter(is_supported, read_cases("formula/cases.tsv")))


@pytest.fixture(scope="module")
def expected():
    lines = (CASES / "formula/expected.csv").read_text(encoding="utf-8").splitlines()
    return {name.strip('"'): cells for name, *cells in zip(*map(fields, lines), strict=True)}


@pytest.fixture(scope="module")
def results(daemon, device):
    """Each case compiles a kernel, so they run side by side."""

    def evaluate(case):
        table = [CASES / "formula/data.csv", "--quoted-is-text"]
        return daemon.quern("--device", device, "formula", *table, "-f", "Z2" + case["formula"])

    with ThreadPoolExecutor(min(16, os.cpu_count())) as pool:
        return {case["name"]: pool.submit(evaluate, case) for case in SUPPORTED}


@pytest.mark.parametrize("case", SUPPORTED, ids=lambda case: case["name"])
def test_formula(results, expected, case):
    header, *cells = output_of(results[case["name"]].result()).splitlines()
    assert header == '"Z"'
    for row, (got, want) in enumerate(zip(cells, expected[case["name"]], strict=True), start=2):
        if re.match(r"-?\d", want):
            allowed = float(case["tolerance"]) * max(1, abs(float(want)))
            assert abs(float(got) - float(want)) <= allowed, f"row {row}"
        else:
            assert got == want, f"row {row}"
