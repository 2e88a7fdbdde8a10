"""Measures MrBayes's generations a second, with the system's BEAGLE and through Quern.

Usage: python benchmarks/mrbayes.py SERVER DEVICE. docs/performance.md has the method.
"""

import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BASES = "ACGT"
CODONS = [a + b + c for a in BASES for b in BASES for c in BASES]
# The letters, the data type and the model.
KINDS = {
    "DNA": (list(BASES), "dna", "lset nst=6 rates=gamma;"),
    "protein": (
        list("ARNDCQEGHILKMFPSTWYV"),
        "protein",
        "lset rates=gamma; prset aamodelpr=fixed(wag);",
    ),
    "codon": (sorted(set(CODONS) - {"TAA", "TAG", "TGA"}), "dna", "lset nucmodel=codon nst=2;"),
}
SITES = {"DNA": [300, 1000, 3000, 10_000, 50_000], "protein": [100, 300, 5000], "codon": [30, 2000]}
TAXA = 64
SECONDS = 3


def analysis(kind: str, sites: int) -> str:
    """Each taxon is an earlier one with a fifth of its sites drawn again, so few sites repeat."""
    letters, data_type, model = KINDS[kind]
    draw = random.Random(1)
    rows = [draw.choices(letters, k=sites)]
    while len(rows) < TAXA:
        rows.append([draw.choice(letters) if draw.random() < 0.2 else x for x in draw.choice(rows)])
    matrix = "\n".join(f"t{number} {''.join(row)}" for number, row in enumerate(rows))
    return f"""#NEXUS
        begin data; dimensions ntax={TAXA} nchar={sites * len(letters[0])};
            format datatype={data_type}; matrix {matrix}; end;
        begin mrbayes; set autoclose=yes nowarn=yes seed=1 swapseed=1 beagleprecision=double;
            {model} mcmc ngen=100000000 printfreq=10 nruns=1 nchains=1; end;
    """


def generations_per_second(launcher: list[str], text: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.nex").write_text(text)
        command = [*launcher, "mb", "run.nex"]
        with subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        ) as mrbayes:
            assert mrbayes.stdout is not None
            lines = (re.match(r" +([1-9]\d*) -- -", line) for line in mrbayes.stdout)
            generations = (int(found[1]) for found in lines if found)
            first, start = next(generations), time.monotonic()
            last = next(each for each in generations if time.monotonic() > start + SECONDS)
            seconds = time.monotonic() - start
            mrbayes.kill()
    return (last - first) / seconds


def main(server: str, device: str) -> None:
    quern = ["quern", "--server", server, "--device", device, "exec", "--"]
    print(f"{'data':8} {'sites':>7} {'BEAGLE':>8} {'Quern':>8}")
    for kind, counts in SITES.items():
        for sites in counts:
            text = analysis(kind, sites)
            local, remote = (generations_per_second(launcher, text) for launcher in ([], quern))
            print(f"{kind:8} {sites:7} {local:8.1f} {remote:8.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
