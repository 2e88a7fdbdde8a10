"""The client needs none of gRPC's experiments, which gRPC is removing."""

import os
import sys
from pathlib import Path

import pytest
from harness import output_of, run

import quern

# gRPC reads its experiments once, so each case needs a process. Its private daemon inherits them.
PROGRAM = r"""
import os, numpy, quern
quern.poll_on_calling_threads()
with quern.local("--backends=cpu") as client:
    alignment, tree = ">a\nACGTA\n>b\nACGTT\n>c\nAGGTT\n", "(a:0.1,b:0.2,c:0.3);"
    with client.likelihood.stream(alignment, "HKY{2}+G4{0.5}") as stream:
        print(f"{stream.compute(tree).log_likelihoods[0]:.4f}")
    print(client.collatz.trajectory(27).delay)
    print(client.arrays.upload(numpy.arange(10**6)).to_numpy().sum())
print(os.environ["GRPC_EXPERIMENTS"])
"""


@pytest.mark.parametrize("experiments", ["", "-no_such_experiment,nor_this_one"])
def test_calls_streams_and_transfers_work(experiments):
    source = str(Path(quern.__file__).parents[1])
    environment = os.environ | {"PYTHONPATH": source, "GRPC_EXPERIMENTS": experiments}
    printed = output_of(run(sys.executable, "-c", PROGRAM, env=environment))
    assert printed.splitlines() == ["-15.4078", "111", "499999500000", experiments]


def test_importing_the_client_sets_no_experiments():
    environment = os.environ | {"PYTHONPATH": str(Path(quern.__file__).parents[1])}
    environment.pop("GRPC_EXPERIMENTS", None)
    program = "import os, quern; quern.Client(); print('GRPC_EXPERIMENTS' in os.environ)"
    assert output_of(run(sys.executable, "-c", program, env=environment)) == "False\n"
