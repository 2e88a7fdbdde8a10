"""Ranges against unsieved walks and published records."""

import itertools
import json

import pytest
from harness import needs_cases, output_of, read_cases

pytestmark = needs_cases

WINNERS = ("peak", "delay", "glide", "glide_peak")


def cases(name, id_of=lambda case: f"{case['start']}+{length_of(case)}"):
    return pytest.mark.parametrize("case", read_cases(f"collatz/{name}.tsv"), ids=id_of)


def length_of(case):
    return int(case["end"]) - int(case["start"])


def collatz(daemon, device, *arguments):
    return daemon.json("--device", device, "collatz", *arguments)


def winner(case, measure):
    return {"n": case[f"{measure}_n"], "value": case[measure]}


def longest_range(daemon, device):
    (listed,) = (each for each in daemon.json("devices")["devices"] if each["id"] == device)
    return 2**47 if listed["accelerator"] else 2**37 if device == "cpu" else 2**34


def skip_if_too_long(daemon, device, length, cost=1):
    """`cost` is that of a number, compared with verifying it."""
    if length * cost > longest_range(daemon, device):
        pytest.skip("too long for this device")


def rows_of(name, case):
    rows = [row for row in read_cases(f"collatz/{name}.tsv") if row["start"] == case["start"]]
    return sorted(rows, key=lambda row: int(row["n"]))


@pytest.mark.parametrize(
    ("table", "measure", "command", "field", "reach"),
    [
        ("path", "peak", ["verify"], "glide_peak", 30_000_000),
        ("path", "peak", ["verify", "--sieve=full"], "glide_peak", 30_000_000),
        ("path", "peak", ["scan", "--only=peak"], "peak", 100_000),
        ("delay", "delay", ["scan", "--only=delay"], "delay", 100_000),
        ("glide", "glide", ["verify"], "glide", 30_000_000),
    ],
)
def test_planted_records(daemon, device, table, measure, command, field, reach):
    """A record wins every range that holds it and ends before the next, first or last."""
    records = [(int(row["n"]), row[measure]) for row in read_cases(f"collatz/{table}_records.tsv")]
    for (n, value), (following, _) in itertools.pairwise([*records, (records[-1][0] + 1, None)]):
        for start, end in ((n, min(following, n + reach)), (max(1, n - reach), n + 1)):
            response = collatz(daemon, device, *command, start, end)
            assert response[field] == {"n": str(n), "value": value}
        just_before = collatz(daemon, device, *command, max(1, n - reach), n)
        assert int(just_before[field]["value"]) < int(value)


@pytest.mark.parametrize(
    ("table", "measure", "cost"),
    [("path", "peak", 16), ("delay", "delay", 2048), ("glide", "glide", 32)],
)
def test_streams_of_records(daemon, device, table, measure, cost):
    end = longest_range(daemon, device) // cost
    arguments = ["--json", "--device", device, "collatz", "records", 1, end, "--of", table]
    streamed = [json.loads(line) for line in output_of(daemon.quern(*arguments)).splitlines()]
    rows = read_cases(f"collatz/{table}_records.tsv")
    assert streamed == [{"n": r["n"], "value": r[measure]} for r in rows if int(r["n"]) < end]


@cases("ranges")
def test_ranges(daemon, device, case):
    skip_if_too_long(daemon, device, length_of(case))
    verified = collatz(daemon, device, "verify", case["start"], case["end"])
    assert (verified["glide_peak"], verified["glide"], verified["verified"]) == (
        winner(case, "glide_peak"),
        winner(case, "glide"),
        True,
    )
    skip_if_too_long(daemon, device, length_of(case), cost=128)
    scanned = collatz(daemon, device, "scan", case["start"], case["end"])
    assert [scanned[name] for name in WINNERS] == [winner(case, name) for name in WINNERS]
    assert (scanned["delay_sum"], scanned["glide_sum"]) == (case["delay_sum"], case["glide_sum"])


@cases("large_ranges")
def test_large_ranges(daemon, device, case):
    skip_if_too_long(daemon, device, length_of(case))
    arguments = ["verify", case["start"], case["end"], "--peak-threshold", "2^128"]
    response = collatz(daemon, device, *arguments)
    assert response["glide_peak"] == winner(case, "glide_peak")
    assert response["glide"] == winner(case, "glide")
    assert response["undecided"] == []
    high = [{"n": row["n"], "value": row["glide_peak"]} for row in rows_of("above_128", case)]
    assert response["high_peaks"] == high
    assert len(high) == int(case["above_128_count"])


@cases("large_ranges")
def test_glide_sums_of_large_ranges(daemon, device, case):
    skip_if_too_long(daemon, device, length_of(case), cost=8)
    response = collatz(daemon, device, "scan", case["start"], case["end"], "--only=glide_sum")
    assert response["glide_sum"] == case["glide_sum"]


@cases("large_ranges")
def test_long_glides_are_undecided_below_their_length(daemon, device, case):
    skip_if_too_long(daemon, device, length_of(case))
    rows = rows_of("long_glides", case)
    limit = ["--step-limit", int(rows[0]["min_glide"]) - 1]
    arguments = ["verify", case["start"], case["end"], *limit]
    expected = [row["n"] for row in rows]
    assert collatz(daemon, device, *arguments)["undecided"] == expected

    def merges(n):
        explained = daemon.json("collatz", "explain", n, "--sieve=full", *limit)
        return explained["ending"] == "WALK_ENDING_MERGES"

    unmerged = [n for n in expected if not merges(n)]
    assert collatz(daemon, device, *arguments, "--sieve=full")["undecided"] == unmerged


@cases("seed_checksums", lambda case: f"{case['task_id']}/{case['task_size']}")
def test_checksums_of_the_original_kernel(daemon, device, case):
    skip_if_too_long(daemon, device, 2 ** int(case["task_size"]), cost=8)
    response = collatz(daemon, device, "checksum", case["task_id"], case["task_size"])
    assert response["checksum_alpha"] == case["checksum_alpha"]
    assert response["overflow_count"] == case["overflow_count"]
    assert response["overflows"] == ([] if case["overflow_n"] == "-" else [case["overflow_n"]])


def test_cycles_and_escapes_of_other_maps(daemon, device):
    endings = {
        "cycle_minimum": "WALK_ENDING_CYCLE_MINIMUM",
        "enters_cycle": "WALK_ENDING_ENTERS_CYCLE",
    }
    for (a, b, start, end), group in itertools.groupby(
        read_cases("collatz/variant_maps.tsv"),
        key=lambda row: (row["multiplier"], row["addend"], row["start"], row["end"]),
    ):
        rows = list(group)
        arguments = ["verify", start, end, f"--multiplier={a}", f"--addend={b}"]
        response = collatz(daemon, device, *arguments)
        assert response["verified"] == ([row["n"] for row in rows] == ["1"])
        escapes = [row for row in rows if row["outcome"] == "reaches_2^256"]
        assert response["undecided"] == [row["n"] for row in escapes]
        for found, row in zip(response["escapes"], escapes, strict=True):
            assert found["n"] == row["n"]
            assert row["steps"] in ("-", found["value"])
        cycles = [row for row in rows if row not in escapes]
        for found, row in zip(response["exceptions"], cycles, strict=True):
            assert (found["n"], found["ending"]) == (row["n"], endings[row["outcome"]])
            assert row["steps"] in ("-", str(found["steps"]))


def test_trajectories(daemon):
    rows = read_cases("collatz/trajectories.tsv")
    for table in ("path", "delay", "glide"):
        rows += read_cases(f"collatz/{table}_records.tsv")
    for row in rows:
        response = daemon.json("collatz", "trajectory", row["n"])
        expected = {key: row[key] for key in row.keys() - {"index", "peak_bits"}}
        assert {key: str(response[key]) for key in expected} == expected


def test_sieve_survivors(daemon):
    for row in read_cases("collatz/sieve_survivors.tsv"):
        response = daemon.json("collatz", "survivors", row["depth"])
        assert response["survivors"] == row["survivors"]
        assert response.get("residue_sum", "-") == row["residue_sum"]
