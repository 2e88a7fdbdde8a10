"""Patterns against Golly's results, cell for cell."""

import re

import pytest
from harness import CASES, needs_cases, read_cases

pytestmark = needs_cases


def is_supported(case):
    """RLE files with a B/S rule, on a torus, a plane or (without B0) no grid for a while."""
    rule = re.fullmatch(r"B(\d*)/S\d*(:[TP]\d+,\d+)?", case["rule"])
    is_short = int(case["generations"]) < 10_000
    return rule and case["file"].endswith(".rle") and (rule[2] or (is_short and "0" not in rule[1]))


def live_cells(rle):
    position = re.search(r"Pos=(-?\d+),(-?\d+)", rle)
    left, y = map(int, position.groups()) if position else (0, 0)
    body = "".join(line for line in rle.splitlines() if line[:1] not in "#x")
    cells, x = set(), left
    for digits, symbol in re.findall(r"(\d*)([bo$])", body):
        count = int(digits or 1)
        if symbol == "o":
            cells.update((x + i, y) for i in range(count))
        x, y = (left, y + count) if symbol == "$" else (x + count, y)
    return cells


@pytest.mark.parametrize(
    "case", list(filter(is_supported, read_cases("life/cases.tsv"))), ids=lambda case: case["name"]
)
def test_life(daemon, device, case, tmp_path):
    output = tmp_path / "out.rle"
    step = ["life", "step", CASES / "life" / case["file"], "--generations", case["generations"]]
    response = daemon.json("--device", device, *step, "-o", output)
    assert response["rule"] == case["rule"]
    assert response["population"] == case["population"]
    assert response["bounds"] == {
        edge: "0" if case[edge] == "-" else case[edge]
        for edge in ("left", "top", "width", "height")
    }
    expected = (CASES / "life" / case["expected"]).read_text()
    assert live_cells(output.read_text()) == live_cells(expected)
    assert f"Gen={response['generation']}" in expected
