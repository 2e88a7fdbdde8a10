import numpy as np
import pytest

from quern import errors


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
