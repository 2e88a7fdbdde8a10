import random

import numpy as np
import pytest

from quern import errors
from quern._integers import value_of


def test_integers_have_no_limit_on_their_digits(client):
    trajectory = client.collatz.trajectory(2**20_000)
    assert (trajectory.delay, trajectory.peak) == (20_000, 2**20_000)
    assert "delay=20000" in repr(trajectory)


def test_integers_may_be_numpy_or_text_but_not_floats(client):
    assert client.collatz.scan(np.int8(1), "1e3", "delay").delay.n == 871
    with pytest.raises(TypeError, match="float"):
        client.collatz.scan(1, 1e3)


def test_what_was_not_asked_for_is_none(client):
    scan = client.collatz.scan(1, 10, "delay_sum")
    assert (scan.delay_sum, scan.peak, scan.glide_sum) == (61, None, None)
    with pytest.raises(ValueError, match="choose from 'peak', 'delay'"):
        client.collatz.scan(1, 10, "height")


def test_another_map_has_its_cycles(client):
    verification = client.collatz.verify(1, 100, addend=-1)
    minima = [each.n for each in verification.exceptions if each.ending == "cycle_minimum"]
    assert (verification.verified, minima) == (False, [1, 5, 17])


def test_merging(client):
    verify, merge = client.collatz.verify, client.collatz.merge
    assert merge([verify(500, 9000), verify(1, 500)]).checksum == verify(1, 9000).checksum
    with pytest.raises(errors.InvalidArgumentError):
        merge([verify(1, 500), verify(501, 9000)])


def test_a_witness_and_a_plot(client):
    explanation = client.collatz.explain(7)
    assert explanation.walk == [7, 22, 11, 34, 17, 52, 26, 13, 40, 20, 10, 5]
    trajectory = client.collatz.trajectory(4, values=True, plot=True)
    assert trajectory.values.split() == ["4", "2", "1"]
    assert "<svg" in trajectory._repr_svg_()


def test_a_walk_past_2_to_the_256_is_undecided(client):
    verification = client.collatz.verify(1, 8, multiplier=5)
    assert verification.undecided == [7]
    assert [(each.n, each.value) for each in verification.escapes] == [(7, 2350)]
    assert [each.n for each in verification.exceptions] == [1, 5]
    for result in (verification, client.collatz.explain(7, multiplier=5)):
        assert ["undecided" in each for each in result.warnings] == [True]


def test_every_result_has_warnings(client):
    collatz = client.collatz
    results = [collatz.verify(1, 9), collatz.scan(1, 9), collatz.checksum(1, "2**2")]
    results += [collatz.explain(3), collatz.trajectory(3), collatz.survivors("1e1")]
    assert [result.warnings for result in results] == [[]] * 6


def test_counts_are_read_here_as_the_daemon_reads_them(client):
    draw = random.Random(1)
    pieces = [
        "1",
        "12",
        "345",
        "000",
        "0",
        ",",
        ",000",
        "_",
        ".",
        ".5",
        "e",
        "e1",
        "E+2",
        "^",
        "**",
    ]
    pieces += ["*", "+", "-", " ", "2", "3"]
    texts = ["63,728,127", "10**6", "1e3", "2^71+2^40-1", "1.000", "1,00", "1000,000", ""]
    texts += ["".join(draw.choices(pieces, k=draw.randint(1, 5))) for _ in range(400)]
    for text in texts:
        try:
            expected = client.life.step("o!", 0, window=(text or "?", 0, 1, 1), output="png")
        except errors.InvalidArgumentError as error:
            if error.reason == "INVALID_WINDOW":
                with pytest.raises(ValueError, match="is not a count"):
                    value_of(text)
        else:
            assert value_of(text) == expected.view.area.left, text
    assert client.collatz.verify(1, 9, step_limit="1,000").step_limit == 1000
