"""The round trip of one tree on a likelihood stream, from Python and from C++.

Usage: stream.py [DEVICE]. The daemon is that of QUERN_SERVER, and `quern` must be on PATH. Both
sides poll on their calling threads; with an empty GRPC_EXPERIMENTS, both have gRPC's defaults.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import quern
from quern.likelihood import LikelihoodStream

MODEL = "GTR{1,2,1.5,0.8,3}+F{0.3,0.2,0.2,0.3}+G4{0.5}"
SIZES = [(8, 100), (16, 1000), (64, 1000), (128, 20_000)]
ROUNDS, SECONDS = 25, 0.2
CALLERS_ENVIRONMENT = dict(os.environ)


def inputs(taxa: int, sites: int) -> tuple[str, str]:
    random = np.random.default_rng(1)
    rows = random.choice(np.frombuffer(b"ACGT", np.uint8), (taxa, sites))
    nodes = [f"t{taxon}" for taxon in range(taxa)]
    fasta = "".join(
        f">{name}\n{bytes(row).decode()}\n" for name, row in zip(nodes, rows, strict=True)
    )
    while len(nodes) > 1:
        left, right = (nodes.pop(random.integers(len(nodes))) for _ in range(2))
        nodes.append(
            f"({left}:{random.uniform(0.01, 0.2):.6f},{right}:{random.uniform(0.01, 0.2):.6f})"
        )
    return fasta, nodes[0] + ";"


def round_trips(stream: LikelihoodStream, tree: str) -> Iterator[float]:
    end = time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < end:
        stream.compute(tree).log_likelihoods  # noqa: B018
        yield time.perf_counter() - start


def median_from_cpp(server: str, work: Path) -> float:
    command = ["quern", "--server", server, "--json", "load", "--stream", "--work", str(work)]
    report = subprocess.check_output([*command, "--seconds", str(SECONDS)], env=CALLERS_ENVIRONMENT)
    return float(json.loads(report)["work"]["p50_seconds"])


def main(device: str = "auto") -> None:
    quern.poll_on_calling_threads()
    print("taxa   sites  C++ µs  Python µs  added")
    with quern.Client(device=device) as client, tempfile.TemporaryDirectory() as folder:
        for taxa, sites in SIZES:
            fasta, tree = inputs(taxa, sites)
            alignment, work = client.likelihood.alignment(fasta), Path(folder, "work.json")
            request = {"alignment_handle": alignment.name, "trees": {"text": tree}, "model": MODEL}
            work.write_text(json.dumps({"compute_likelihood": request | {"device": device}}))
            with client.likelihood.stream(alignment, MODEL) as stream:
                # In turns, so that a change in the machine's load affects both alike.
                rounds = [
                    (
                        median_from_cpp(client.address, work),
                        statistics.median(round_trips(stream, tree)),
                    )
                    for _ in range(ROUNDS)
                ]
            cpp, python = 1e6 * np.median(rounds, axis=0)
            print(f"{taxa:4} {sites:7} {cpp:7.0f} {python:10.0f} {python / cpp - 1:6.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
