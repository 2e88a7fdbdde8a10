"""Odd pattern files, and what a report says of a result that could mislead."""

import zipfile

import pytest
from harness import EXAMPLES, output_of

GUN = EXAMPLES / "gun.rle"


def step(daemon, tmp_path, contents, *arguments):
    (tmp_path / "pattern").write_bytes(contents)
    return daemon.quern("life", "step", tmp_path / "pattern", *arguments)


# The populations are bgolly 3.3's.
@pytest.mark.parametrize(
    ("contents", "population"),
    [
        (b"x = 0, y = 0, rule = B3/S23:P12,12\nb2o$2o$bo!\n", 0),
        (b"...\n###\n...\n", 3),
        (b"x = 40, y = 40, rule = B3/S23:T10,10\nbo$2bo$3o!\n", 5),
        (b"x = 3, y = 3, rule = B3/S23\nbx$2bo$oyo!\n", 5),
        (b"x = 3, y = 5, rule = B3/S23\nbo$2bo$3o\n", 5),
        (b"!Author: Ren\xe9\n!Rule: Ren\xe9's own\n.O.\n..O\nOOO\n", 5),
    ],
)
def test_an_odd_file_gives_gollys_population(daemon, tmp_path, contents, population):
    report = output_of(step(daemon, tmp_path, contents, "-n", 20))
    assert f"population      {population}\n" in report


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"x = 3, y = 3, rule = LifeHistory\n.A$2BC$3A!\n", "is a History rule"),
        (b"x = 3, y = 3, rule = R1,C0,M0,S2..3,B3..3,NM\nbo$2bo$3o!\n", "Larger than Life"),
        (b"x = 6, y = 1, rule = WireWorld\nBA4C!\n", '"WireWorld" names a rule table'),
        (b"[M2]\n#R Codd\n1 0 7 0 0\n", '"Codd" names a rule table'),
        (b"#MCell 4.20\n#D Caf\xe9\n#L A\n", "MCell files are not read"),
    ],
)
def test_a_refusal_names_its_cause(daemon, tmp_path, contents, cause):
    result = step(daemon, tmp_path, contents, "-n", 20)
    assert result.returncode == 1
    assert cause in result.stderr


def test_a_zip_is_called_one(daemon, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(GUN)
    assert "a zip archive" in daemon.quern("life", "step", tmp_path / "all.zip", "-n", 1).stderr


@pytest.mark.parametrize(
    ("rule", "generations", "is_inverted"),
    [("B017/S1", 1, True), ("B017/S1", 2, False), ("B0123478/S01234678", 2, True)],
)
def test_an_inverted_population_is_called_one(daemon, tmp_path, rule, generations, is_inverted):
    arguments = ["--rule", f"{rule}:T16,16", "-n", generations]
    result = step(daemon, tmp_path, b"3o!", *arguments)
    assert ("inverted" in output_of(result)) == ("inverted" in result.stderr) == is_inverted
    batch = daemon.json("life", "batch", tmp_path / "pattern", *arguments)
    assert batch["inverted"] == ("inverted" in str(batch["warnings"])) == is_inverted


def test_a_stream_warns_once(daemon, tmp_path):
    (tmp_path / "cut.rle").write_text("x = 3, y = 3, rule = B017/S1\n3o")
    result = daemon.quern("life", "watch", tmp_path / "cut.rle", "-n", 5, "--every", 1)
    assert (result.stderr.count("cut off"), result.stderr.count("inverted")) == (1, 1)


def test_a_period_that_was_not_found_is_reported(daemon):
    result = daemon.quern("life", "step", GUN, "-n", 0, "--max-period", "1e2")
    assert "period          none found up to 100\n" in output_of(result)
    assert "no period was found" in result.stderr


@pytest.mark.parametrize("ten", ["1e1", "10**1", "1,010-1,000"])
def test_every_count_takes_every_spelling(daemon, tmp_path, ten):
    soup = ["--random", 1, "--size", f"{ten}x{ten}", "-n", ten, "--max-period", ten]
    batch = daemon.json("life", "batch", *soup, "--count", ten, "--rule", "B3/S23:T16")
    assert (len(batch["populations"]), batch["max_period"]) == (10, 10)
    picture = ["--picture-side", f"{ten}+90", "-o", tmp_path / "a.png"]
    response = daemon.json("life", "step", *soup, "--every", ten, *picture)
    assert [sample["generation"] for sample in response["samples"]] == ["0", "10"]


@pytest.mark.parametrize("option", ["-n", "--max-period"])
def test_a_comma_that_is_not_between_thousands_is_refused(daemon, option):
    counts = {"-n": "1", "--max-period": "1", option: "1,5"}
    result = daemon.quern("life", "step", GUN, *(word for pair in counts.items() for word in pair))
    assert result.returncode != 0
    assert "only separate thousands" in result.stderr


@pytest.mark.parametrize(
    "output", [["a.xlsx"], ["a.rle.gz"], ["a.lif"], ["a.png", "--format", "rle"]]
)
def test_an_output_is_what_its_extension_says(daemon, tmp_path, output):
    result = daemon.quern("life", "step", GUN, "-n", 1, "-o", *output, cwd=tmp_path)
    assert result.returncode != 0
    assert "." + output[0].split(".")[-1] in result.stderr
    assert not list(tmp_path.iterdir())
