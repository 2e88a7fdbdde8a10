"""Debian's MrBayes and BEAST must give the same trace through Quern as through Debian's BEAGLE."""

import shutil
import signal
from dataclasses import replace

import pytest
from beagle_analyses import ANALYSES, beast1_file, beast2_file, mrbayes_file
from beagle_api import needs_debians, peer_environment
from harness import Daemon, output_of, run

pytestmark = needs_debians

BEAST_FLAGS = [
    "-seed",
    "1",
    "-overwrite",
    "-beagle",
    "-beagle_double",
    "-beagle_scaling",
    "dynamic",
]


def trace_of(folder):
    rows = [line.split("\t") for line in (folder / "trace.p").read_text().splitlines()]
    return [float(row[1]) for row in rows if row[0].isdigit()]


@pytest.fixture
def compare(daemon, device, tmp_path):
    """Takes a function from a resource's number to a command and its input."""
    resource = [each["id"] for each in daemon.json("devices")["devices"]].index(device)
    environment = peer_environment() | {"JAVA_TOOL_OPTIONS": f"-Duser.home={tmp_path}"}

    def run_in(name, launcher, command, text):
        if command[0] != "mb" and not shutil.which(command[0]):
            pytest.skip(f"needs Debian's {command[0]}")
        folder = tmp_path / name
        folder.mkdir()
        (folder / "input").write_text(text)
        result = run(*launcher, *command, "input", cwd=folder, env=environment, input="")
        return output_of(result), trace_of(folder)

    def both_ways(analysis, prepare):
        output, expected = run_in("debian", [], *prepare(0))
        assert "BEAGLE" in output
        assert "Quern" not in output
        assert len(set(expected)) > 5
        assert (expected[0] / analysis.sites < -745) == analysis.underflows
        launcher = ["quern", "--server", daemon.address, "--device", device, "exec", "--"]
        output, actual = run_in("quern", launcher, *prepare(resource))
        assert f"Quern-{device}" in output or f"Quern's {device}" in output
        assert actual == pytest.approx(expected, rel=1e-6)
        return output

    return both_ways


@pytest.mark.parametrize(
    ("name", "scaling"), [*((name, "dynamic") for name in ANALYSES), ("partitioned", "always")]
)
def test_mrbayes(compare, device, name, scaling):
    analysis = ANALYSES[name]
    output = compare(analysis, lambda _: (["mb"], mrbayes_file(analysis, scaling)))
    assert ("for 3 divisions" in output) == (name == "partitioned" and device != "cpu")


@pytest.mark.parametrize("name", ANALYSES)
def test_beast1(compare, device, name):
    command = ["beast-mcmc", *BEAST_FLAGS, "-beagle_order"]
    text = beast1_file(ANALYSES[name])
    output = compare(ANALYSES[name], lambda number: ([*command, number], text))
    assert ("Multi-Partition" in output) == (name == "partitioned" and device != "cpu")


@pytest.mark.parametrize("name", ANALYSES)
def test_beast2(compare, name):
    text = beast2_file(ANALYSES[name])
    compare(ANALYSES[name], lambda _: (["beast2-mcmc", *BEAST_FLAGS], text))


def test_mrbayes_needs_no_running_daemon_and_no_settings(tmp_path):
    text = mrbayes_file(ANALYSES["dna"])
    (tmp_path / "input").write_text(text.replace("beagleprecision=double", ""))
    output = output_of(
        run("quern", "exec", "--", "mb", "input", cwd=tmp_path, env=peer_environment(), input="")
    )
    assert "Quern-" in output
    assert len(trace_of(tmp_path)) == 21


def test_mrbayes_ends_when_its_daemon_does(tmp_path):
    (tmp_path / "input").write_text(mrbayes_file(replace(ANALYSES["dna"], steps=10**8)))
    with Daemon(None, "--backends=cpu") as daemon:
        program = daemon.start("exec", "--", "mb", "input", cwd=tmp_path, env=peer_environment())
        next(line for line in program.stdout if "Chain results" in line)
        daemon.stop(signal.SIGKILL)
        _, errors = program.communicate(timeout=120)
    assert program.returncode != 0
    assert errors.startswith("quern: no answer from")
    assert errors.count("quern: ") == 1
