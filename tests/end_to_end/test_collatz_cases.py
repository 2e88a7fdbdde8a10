"""Ranges against unsieved walks and published records."""

import itertools

import pytest
from harness import needs_cases, read_cases

pytestmark = needs_cases


def verify(daemon, device, start, end, *options):
    return daemon.json("--device", device, "collatz", "verify", start, end, *options)


def skip_if_too_long(daemon, device, case):
    (listed,) = (each for each in daemon.json("devices")["devices"] if each["id"] == device)
    limit = 2**40 if listed["accelerator"] else 2**37 if device == "cpu" else 2**32
    if int(case["end"]) - int(case["start"]) > limit:
        pytest.skip("too long for this device")


@pytest.mark.parametrize("sieve", ["descent", "full"])
def test_planted_path_records(daemon, device, sieve):
    """A record wins every range that holds it and ends before the next, first or last."""
    reach = 30_000_000
    records = [(int(row["n"]), row["peak"]) for row in read_cases("collatz/path_records.tsv")]
    for (n, peak), (following, _) in itertools.pairwise([*records, (records[-1][0] + 1, None)]):
        for start, end in ((n, min(following, n + reach)), (max(1, n - reach), n + 1)):
            response = verify(daemon, device, start, end, "--sieve", sieve)
            assert response["glide_peak"] == {"n": str(n), "value": peak}
            assert response["undecided"] == []
        just_before = verify(daemon, device, max(1, n - reach), n, "--sieve", sieve)
        assert int(just_before["glide_peak"]["value"]) < int(peak)


@pytest.mark.parametrize(
    "case",
    read_cases("collatz/ranges.tsv") + read_cases("collatz/large_ranges.tsv"),
    ids=lambda case: f"{case['start']}+{int(case['end']) - int(case['start'])}",
)
def test_highest_glide_peak(daemon, device, case):
    skip_if_too_long(daemon, device, case)
    response = verify(daemon, device, case["start"], case["end"])
    assert response["glide_peak"] == {"n": case["glide_peak_n"], "value": case["glide_peak"]}
    assert response["undecided"] == []


@pytest.mark.parametrize(
    "case", read_cases("collatz/large_ranges.tsv"), ids=lambda case: case["start"]
)
def test_long_glides_are_undecided_below_their_length(daemon, device, case):
    skip_if_too_long(daemon, device, case)
    rows = [row for row in read_cases("collatz/long_glides.tsv") if row["start"] == case["start"]]
    limit = int(rows[0]["min_glide"]) - 1
    response = verify(daemon, device, case["start"], case["end"], "--step-limit", limit)
    assert response["undecided"] == sorted((row["n"] for row in rows), key=int)
