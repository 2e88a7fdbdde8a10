"""The options of `quern likelihood`, on cases that can be worked out by hand."""

import math
import re

import pytest
from harness import Daemon, output_of

SAME = 0.25 + 0.75 * math.exp(-4 / 3 * 0.3)


@pytest.fixture
def files(tmp_path):
    def write(**contents):
        for name, text in contents.items():
            (tmp_path / name).write_text(text)
        return [tmp_path / name for name in contents]

    return write


def test_values_of_interleaved_partitions_come_in_the_alignments_order(daemon, files):
    alignment, tree, partitions = files(
        a=">a\nA0A1G\n>b\nA0C1G\n", t="(a:0.1,b:0.2);", p="JC, dna = 1-3\\2\nJC2, binary = 2, 4"
    )
    flags = ["--partitions", partitions, "--sites", "--site-rates", "--gradient", "--ancestors"]
    response = daemon.json("likelihood", alignment, tree, *flags)
    (result,) = response["results"]
    binary = (1 + math.exp(-0.6)) / 4
    expected = [math.log(value) for value in (SAME / 4, binary, (1 - SAME) / 12, binary)]
    assert response["site_columns"] == [1, 2, 3, 4]
    assert response["site_partitions"] == [0, 1, 0, 1]
    assert result["site_log_likelihoods"] == pytest.approx(expected)
    assert result["site_rates"] == pytest.approx([1] * 4)
    decay = math.exp(-0.4)
    slope = decay / (1 - SAME) - decay / SAME - math.exp(-0.6) / binary
    assert result["branch_gradient"] == pytest.approx([slope, slope])
    assert result["tree"] == "(a:0.1,b:0.2)Node1;"
    (root,) = result["ancestors"]
    assert (root["name"], root["sequence"]) == ("Node1", "A0A1")
    assert (len(root["probabilities"]), sum(root["probabilities"])) == (12, pytest.approx(4))
    assert "A0A1" in output_of(daemon.quern("likelihood", alignment, tree, *flags))


def test_a_model_may_name_a_matrix_that_is_not_reversible(daemon, files):
    # Each base only becomes the next, and all are equally common.
    cycle = "-1 1 0 0\n0 -1 1 0\n0 0 -1 1\n1 0 0 -1\n"
    alignment, trees, matrix = files(a=">a\nA\n>b\nC\n", t="(a:0,b:1);(a:1,b:0);", m=cycle)
    expected = [math.log((math.sinh(1) + sign * math.sin(1)) / 8) - 1 for sign in (1, -1)]
    for flags in (["--model", matrix], ["--matrix", f"cycle={matrix}", "--model", "cycle"]):
        results = daemon.json("likelihood", alignment, trees, *flags)["results"]
        assert [result["log_likelihood"] for result in results] == pytest.approx(expected)


def test_lengths_are_fitted_whenever_anything_else_is(daemon, files):
    alignment, tree = files(a=">a\nAAAAAAAAAA\n>b\nAAAAAAAGGC\n", t="(a:1,b:1);")

    def fit(*flags):
        (result,) = daemon.json("likelihood", alignment, tree, *flags)["results"]
        return "fit" in result, result["tree"] != ""

    assert fit("--model", "JC") == (False, False)
    assert fit("--model", "K80") == (True, True)
    assert fit("--model", "K80", "--branch-lengths", "fixed") == (True, False)
    tree.write_text("(a,b);")
    assert fit("--model", "JC", "--branch-lengths", "fitted") == (True, True)
    assert "not being fitted" in daemon.quern("likelihood", alignment, tree, "-m", "JC").stderr


def test_the_genetic_code_decides_what_stops(daemon, files):
    arguments = ["likelihood", *files(a=">a\nAAATGA\n>b\nAAATGG\n", t="(a:1,b:1);"), "-m", "MG{1}"]
    assert 'taxon "a" has TGA at column 4' in daemon.quern(*arguments).stderr
    (partition,) = daemon.json(*arguments, "--genetic-code", "2")["partitions"]
    assert (len(partition["states"]), partition["site_count"]) == (60, 2)


def test_work_that_cannot_fit_is_refused_with_the_memory_needed(files):
    taxa = range(3000)
    alignment, tree = files(
        a="".join(f">{taxon}\nAAA\n" for taxon in taxa),
        t="(" + ",".join(f"{taxon}:1" for taxon in taxa) + ");",
    )
    with Daemon(None, "--backends=cpu", "--max-host-memory=256MiB") as small:
        refusal = small.quern("likelihood", alignment, tree, "-m", "GY{1,1}+FQ+G{1}").stderr
        assert re.search(r"cannot allocate \d{3}.\d MiB; there is room for 168 MiB", refusal), (
            refusal
        )
        assert small.json("likelihood", alignment, tree, "-m", "JC")["results"]
