"""Rules, grids and files against bgolly itself."""

import random
import shutil
import subprocess

import pytest
from harness import output_of, run
from life_files import cells_of, shape_of

pytestmark = pytest.mark.skipif(
    not shutil.which("bgolly"), reason="no bgolly; see tools/fetch_peers.sh"
)

HENSEL = {1: "ce", 2: "aceikn", 3: "aceijknqry", 4: "aceijknqrtwyz"}
# Every letter is in some of these and not in others, in a pattern that no other letter has.
ISOTROPIC = [
    "B{}/S{}".format(
        *(
            "".join(
                f"{count}{letter}"
                for count in range(1, 8)
                for index, letter in enumerate(HENSEL[min(count, 8 - count)], 1)
                if (index >> bit & 1) == side
            )
            for side in (0, 1)
        )
    )
    for bit in range(4)
]
RULES = [
    *ISOTROPIC,
    *[
        "B017/S1",
        "B013568/S01",
        "B0123478/S01234678",
        "B2/S34H",
        "B013/S2V",
        "345/2/4",
        "23/2/200H",
    ],
    *["2-a3/2ek/5", "MAPFgFoF2gXgH5oF4B+gH4A6A", "MAPARYBFw"],
]
GRIDS = ["T0,21", "T33,0", "P0,20", "P20,25", "T30+5,20", "T30,20-2", "K31*,20", "K30,21*"]
GRIDS += ["K30*+1,20", "K30,20*+1", "C30,21", "S25"]


def golly(source, generations, output, states=2):
    algorithm = (
        "Generations" if states > 2 else "HashLife" if ".mc" in f"{source}{output}" else "QuickLife"
    )
    command = ["bgolly", "-q", "-q", "-a", algorithm, "-m", generations, "-o", output, source]
    output_of(run(*command, stdin=subprocess.DEVNULL))
    return output.read_text()


def rle_of(daemon, *arguments):
    return output_of(daemon.quern("life", "step", *arguments, "-o", "-"))


@pytest.mark.parametrize(
    "rule",
    RULES + [f"{rule}:{grid}" for grid in GRIDS for rule in ("B34/S34", "B2/S34H", "B017/S1")],
)
def test_a_soup_evolves_as_in_golly(daemon, tmp_path, rule):
    start = tmp_path / "start.rle"
    start.write_text(rle_of(daemon, "--random", 1, "--size", 20, "--rule", rule, "-n", 0))
    expected = golly(start, 41, tmp_path / "end.rle", states=rule.count("/") + 1)
    result = rle_of(daemon, start, "-n", 41)
    assert shape_of(result) == shape_of(expected)
    assert result.split("rule = ")[1].split()[0] == expected.split("rule = ")[1].split()[0]


@pytest.mark.parametrize(
    ("rule", "suffix"),
    [
        ("B3/S23", "cells"),
        ("B36/S23", "rle"),
        ("B36/S23", "mc"),
        ("34/2/99", "rle"),
        ("34/2/99", "mc"),
    ],
)
def test_golly_reads_our_files_and_we_read_its(daemon, tmp_path, rule, suffix):
    soup = ["--random", 2, "--size", "70x50", "--rule", rule]
    ours, theirs = tmp_path / f"ours.{suffix}", tmp_path / "theirs.mc"
    daemon.json("life", "step", *soup, "-n", 60, "-o", ours)
    golly(ours, 0, theirs, states=rule.count("/") + 1)
    result, expected = rle_of(daemon, theirs, "-n", 0), rle_of(daemon, *soup, "-n", 60)
    if suffix == "cells":
        assert shape_of(result) == shape_of(expected)
    else:
        assert cells_of(result) == cells_of(expected)
        assert result == expected


@pytest.mark.parametrize("seed", range(12))
def test_odd_rle_is_placed_and_cut_as_in_golly(daemon, tmp_path, seed):
    draw = random.Random(seed)
    rows = ["".join(draw.choices(["b", ".", "o", "x", "y", "2o"], k=5)) for _ in range(6)]
    width, height = draw.choice([(0, 0), (10, 0), (40, 40), (10, 6), (0, 6)])
    grid = draw.choice(["T12,12", "P11,9", "T7,5", "P0,5", "K12*,13"])
    start, theirs = tmp_path / "start.rle", tmp_path / "theirs.mc"
    header = f"x = {width}, y = {height}, rule = B3/S23:{grid}"
    start.write_text(f"{header}\n{'$'.join(rows)}{draw.choice(['!', ''])}\n")
    golly(start, 5, theirs)
    assert rle_of(daemon, start, "-n", 5) == rle_of(daemon, theirs, "-n", 0)
