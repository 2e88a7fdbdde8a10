"""Auditing, merging and plotting, as docs/collatz.md describes them."""

import hashlib
import json
from xml.etree import ElementTree

import pytest
from harness import answer_of, output_of


def step(x):
    return 3 * x + 1 if x % 2 else x // 2


def walk(x, steps):
    for _ in range(steps):
        x = step(x)
    return x


def save(daemon, path, *arguments):
    path.write_text(output_of(daemon.quern("--json", "collatz", *arguments)))
    return path


def test_the_checksum_can_be_recomputed_from_the_manual(daemon, device):
    start, end = 63_700_000, 63_800_000
    count = total = 0
    peak = glide = (0, 0)
    for n in range(start, end):
        x, highest, steps, halvings = n, n, 0, 0
        while x >= n:
            halvings += x % 2 == 0
            x = step(x)
            highest, steps = max(highest, x), steps + 1
        peak, glide = max(peak, (highest, -n)), max(glide, (steps, -n))
        if halvings > 256:
            count, total = count + 1, (total + n * min(halvings, 480)) % 2**64
    text = (
        f"descent {start} {end} 100000 3 1 0\nglide_peak {-peak[1]} {peak[0]}\n"
        f"glide {-glide[1]} {glide[0]}\nlong_walks {count} {total}\n"
    )
    response = daemon.json("--device", device, "collatz", "verify", start, end)
    assert count > 0
    assert response["checksum"] == hashlib.sha256(text.encode()).hexdigest()[:32]
    assert response["assumptions"] == [f"every number below {start} reaches 1"]
    assert sum(map(int, response["removed"].values())) == end - start


@pytest.mark.parametrize("n", [4, 5, 15, 27, 63, 703, 2**71 + 27, 3**500])
def test_explanations_are_witnesses(daemon, n):
    response = daemon.json("collatz", "explain", n, "--sieve", "full")
    values = [int(value) for value in response["walk"]]
    assert values == [walk(n, steps) for steps in range(response["steps"] + 1)]
    smaller = int(response["smaller"] or response["value"])
    assert smaller < n
    assert walk(smaller, response["smaller_steps"]) == values[-1] == int(response["value"])


@pytest.mark.parametrize(
    "command",
    [
        ["verify", "--step-limit=300", "--peak-threshold=1e12"],
        ["verify", "--sieve=full"],
        ["verify", "--addend=5"],
        ["scan"],
        ["scan", "--only=Delay,glide-sum"],
    ],
    ids=" ".join,
)
def test_adjacent_results_merge_into_the_whole(daemon, tmp_path, command):
    cuts = [(3_000_001, 7_000_000), (1, 10), (10, 3_000_001)]
    files = [save(daemon, tmp_path / f"{cut[0]}.json", *command, *cut) for cut in cuts]
    whole = daemon.json("collatz", *command, 1, 7_000_000)
    assert answer_of(daemon.json("collatz", "merge", *files)) == answer_of(whole)


def test_results_that_do_not_fit_together_are_refused(daemon, tmp_path):
    first = save(daemon, tmp_path / "first.json", "verify", 1, 100)
    changed = tmp_path / "changed.json"
    changed.write_text(first.read_text().replace('"9232"', '"9233"'))
    (tmp_path / "notes.txt").write_text("verdict  all reach 1")
    for other, problem in [
        (save(daemon, tmp_path / "a", "verify", 101, 200), "none covers [100, 101)"),
        (save(daemon, tmp_path / "b", "verify", 99, 200), "overlap at 99"),
        (save(daemon, tmp_path / "c", "verify", 100, 200, "--sieve=full"), "differ"),
        (save(daemon, tmp_path / "d", "scan", 100, 200), "either verifications or scans"),
        (changed, "does not match its checksum, so it has been changed (result 2)"),
        (tmp_path / "notes.txt", "is not the --json output"),
    ]:
        result = daemon.quern("collatz", "merge", first, other)
        assert (result.returncode, result.stdout) == (1, "")
        assert problem in result.stderr


def test_a_stream_of_records_resumes(daemon):
    def records(*arguments):
        lines = output_of(daemon.quern("collatz", "records", "--of=delay", *arguments)).splitlines()
        return [tuple(map(int, line.split("\t"))) for line in lines]

    early = records(1, 1000)
    assert early[:4] == [(2, 1), (3, 7), (6, 8), (7, 16)]
    assert early + records(1000, "1e6", "--above", early[-1][1]) == records(1, "1e6")


@pytest.mark.parametrize("command", [["scan", "2^71", "2^71+1e6"], ["checksum", "2^47", "24"]])
def test_scans_and_checksums_run_as_jobs(daemon, device, command):
    name = daemon.submit("--device", device, "collatz", *command)
    assert answer_of(daemon.json("jobs", "wait", name)) == answer_of(
        daemon.json("collatz", *command)
    )


def test_a_trajectory_is_plotted_and_listed(daemon, tmp_path):
    plot, values = tmp_path / "plot.svg", tmp_path / "values.txt"
    response = daemon.json("collatz", "trajectory", "10^600+1", "-o", plot, "--values", values)
    numbers = [int(line) for line in values.read_text().splitlines()]
    assert numbers[0] == 10**600 + 1
    assert [step(x) for x in numbers[:-1]] == numbers[1:]
    assert (len(numbers) - 1, sum(numbers)) == (response["delay"], int(response["value_sum"]))
    svg = ElementTree.parse(plot).getroot()
    assert f"{response['delay']} steps" in "".join(svg.itertext())
    assert len(svg.find("{*}polyline").get("points").split()) > 1000
    assert json.dumps(response).count("svg") == 0


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["scan", "0", "5"], 'start "0" is below 1'),
        (["scan", "--", "-3", "5"], 'start "-3" is below 1'),
        (["records", "1", "2^128+1"], "above the limit of 2^128"),
        (["explain", "12x"], "number, line 1, column 3"),
        (["trajectory", "0"], '"0" is below 1'),
        (["trajectory", "2^70000"], "65536 bits"),
        (["checksum", "2^100", "40"], "is not from 0 to 2^88-1"),
        (["verify", "1", "9", "--multiplier=2"], "is not an odd number"),
        (["survivors", "5000"], "from 0 to 1000"),
    ],
)
def test_bad_numbers_are_refused(daemon, arguments, problem):
    result = daemon.quern("collatz", *arguments)
    assert result.returncode == 1
    assert problem in result.stderr


def test_a_walk_that_only_passed_2_to_the_256_is_undecided(daemon, tmp_path):
    whole = daemon.json("collatz", "verify", 1, 12, "--multiplier=5")
    for index, ends in enumerate([(1, 8), (8, 12)]):
        part = daemon.json("collatz", "verify", *ends, "--multiplier=5")
        (tmp_path / f"{index}.json").write_text(json.dumps(part))
    assert answer_of(daemon.json("collatz", "merge", *tmp_path.iterdir())) == answer_of(whole)
    assert whole["undecided"] == [each["n"] for each in whole["escapes"]] == ["7", "9"]
    for arguments in (["verify", 7, 8, "--multiplier=5"], ["explain", 7, "--multiplier=5"]):
        result = daemon.quern("collatz", *arguments)
        assert "undecided" in output_of(result)
        assert "never falls" not in result.stdout
        assert "1 walk is undecided" in result.stderr


def test_counts_take_commas_and_powers(daemon):
    assert daemon.json("collatz", "trajectory", "63,728,127")["delay"] == 949
    response = daemon.json("collatz", "verify", "1e3", "10**4", "--step-limit", "1,000")
    assert (response["start"], response["end"], response["step_limit"]) == ("1000", "10000", 1000)
    assert daemon.json("collatz", "survivors", "1e1")["survivors"] == "64"


@pytest.mark.parametrize(
    "options", [["-o", "a.png"], ["--values", "a.xlsx"], ["-o", "a", "--values", "a"]]
)
def test_a_trajectorys_files_are_what_their_names_say(daemon, tmp_path, options):
    assert daemon.quern("collatz", "trajectory", 27, *options, cwd=tmp_path).returncode != 0
    assert not list(tmp_path.iterdir())
