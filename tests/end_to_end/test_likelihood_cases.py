"""Published alignments against IQ-TREE's values."""

import pytest
from harness import CASES, needs_cases, read_cases

pytestmark = needs_cases

DNA_CASES = [
    case
    for case in read_cases("likelihood/cases.tsv")
    if case["model"].split("{")[0] in ("JC", "HKY", "GTR")
]


@pytest.mark.parametrize("case", DNA_CASES, ids=lambda case: case["name"])
def test_likelihood(daemon, device, case):
    folder = CASES / "likelihood"
    files = [folder / case["alignment"], folder / case["tree"]]
    response = daemon.json(
        "--device", device, "likelihood", *files, "--model", case["model"], "--sites"
    )
    (result,) = response["results"]
    assert response["execution"]["device"] == device
    assert result["log_likelihood"] == pytest.approx(
        float(case["lnL"]), abs=float(case["tolerance"]), rel=0
    )
    assert sum(result["site_log_likelihoods"]) == pytest.approx(result["log_likelihood"], rel=1e-12)

    sites = folder / f"{case['name']}.sitelnl"
    if sites.exists():
        expected = [float(value) for value in sites.read_text().split()]
        assert result["site_log_likelihoods"] == pytest.approx(expected, rel=1e-5)  # Six digits.
