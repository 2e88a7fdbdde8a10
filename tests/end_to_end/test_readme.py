"""The README's grpcurl examples give the results printed under them."""

import json
import re

import pytest
from harness import ROOT, output_of, run

EXAMPLES = re.findall(
    r"```sh\n(grpcurl .*?)\n```\s*```json\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL
)


def service_of(example):
    return re.search(r"quern\.v1\.(\w+)Service", example[0])[1]


def test_every_workload_has_an_example():
    assert sorted(map(service_of, EXAMPLES)) == ["Collatz", "Formula", "Life", "Likelihood"]


@pytest.mark.parametrize("example", EXAMPLES, ids=service_of)
def test_example(daemon, example):
    command, shown = example
    printed = output_of(run("bash", "-c", command.replace("localhost:7440", daemon.address)))
    response, expected = (
        json.loads(text, parse_float=lambda number: round(float(number), 9))
        for text in (printed, shown)
    )
    assert {key: response.get(key) for key in expected} == expected
