"""Patterns against Golly's results, cell for cell, with every engine that can take them."""

import pytest
from harness import CASES, needs_cases, read_cases
from life_files import cells_of

pytestmark = needs_cases


def engines_for(case):
    if ":" in case["rule"]:
        return ["auto"]
    generations = int(case["generations"])
    most = {"auto": generations, "hashlife": generations, "sparse": 20_000, "dense": 20_000}
    return [engine for engine in most if generations <= most[engine]]


@pytest.mark.parametrize(
    ("case", "engine"),
    [
        pytest.param(case, engine, id=f"{case['name']}-{engine}")
        for case in read_cases("life/cases.tsv")
        for engine in engines_for(case)
    ],
)
def test_life(daemon, device, case, engine, tmp_path):
    if engine == "dense" and int(case["generations"]) > 2000 and is_emulated(daemon, device):
        pytest.skip("takes minutes with OpenCL on the host's processors")
    output = tmp_path / ("out.mc" if case["expected"] == "-" else "out.rle")
    step = ["life", "step", CASES / "life" / case["file"], "--generations", case["generations"]]
    response = daemon.json("--device", device, *step, "--engine", engine, "-o", output)
    assert response["rule"] == case["rule"]
    assert engine == "auto" or response["engine"] == f"LIFE_ENGINE_{engine.upper()}"
    for described in (response, daemon.json("life", "step", output, "-n", "0")):
        assert described["population"] == case["population"]
        assert described["generation"] == response["generation"]
        assert described["bounds"] == {
            edge: "0" if case[edge] == "-" else case[edge]
            for edge in ("left", "top", "width", "height")
        }
    if case["expected"] != "-":
        expected = (CASES / "life" / case["expected"]).read_text()
        assert cells_of(output.read_text()) == cells_of(expected)
        assert f"Gen={response['generation']}" in expected


def is_emulated(daemon, device):
    (info,) = (info for info in daemon.json("devices")["devices"] if info["id"] == device)
    return device != "cpu" and not info["accelerator"]
