import numpy as np
import pytest
from harness import wait_until

import quern


def step_torus(cells):
    around = sum(np.roll(cells, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1)) - cells
    return ((around == 3) | (around == 2) & (cells == 1)).astype(np.uint8)


@pytest.mark.parametrize("seed", range(5))
def test_an_array_steps_as_numpy_does(client, seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(3, 200, 2).tolist()
    cells = (random.random((height, width)) < random.random()).astype(np.uint8)
    board = client.life.board(cells.astype(bool), rule=f"B3/S23:T{width},{height}").step(2)
    grid = -(width // 2), -(height // 2), width, height
    assert np.array_equal(board.to_numpy(grid), step_torus(step_torus(cells)))


@pytest.mark.parametrize("states", [2, 3, 25, 26, 256])
def test_every_state_and_long_runs_come_back(client, states):
    random = np.random.default_rng(states)
    cells = np.repeat(random.integers(0, states, (40, 300)), random.integers(1, 30, 300), axis=1)
    cells[5:20] = 0
    cells[0, 0] = cells[-1, -1] = states - 1
    board = client.life.board(cells, rule=f"345/2/{states}")
    assert np.array_equal(board.to_numpy(), cells)
    assert np.array_equal(board.to_numpy((7, 3, 50, 30)), cells[3:33, 7:57])
    assert not board.to_numpy((0, 6, 9, 9)).any()


def test_a_glider_far_away(client):
    glider = client.life.board("bo$2bo$3o!").step(2**100)
    assert glider.to_numpy().tolist() == [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    assert (glider.state.generation, glider.state.bounds.left) == (2**100, 2**98)


def test_a_dead_board_is_an_empty_array(client):
    assert client.life.board("o!", 1).to_numpy().shape == (0, 0)


def test_a_notebook_gets_pictures(client, handle_count):
    assert client.life.board("3o!")._repr_png_().startswith(b"\x89PNG")
    assert list(client.life.step("3o!", 4, output="gif")._repr_mimebundle_()) == ["image/gif"]
    assert client.life.step("3o!", 4, output="rle")._repr_mimebundle_() == {}
    wait_until(lambda: handle_count() == 0)


def test_batches(client):
    rule = "B3/S23:T16,16"
    batch = client.life.batch(["3o!", np.ones((2, 2), bool), "o!"], 10, rule=rule)
    assert (batch.populations.tolist(), batch.periods.tolist()) == ([3, 4, 0], [2, 1, 1])
    soups = client.life.soups(quern.Soup(5), 3, 20, rule=rule)
    assert soups.populations[2] == client.life.step(quern.Soup(7), 20, rule=rule).population


def test_counts_may_be_text(client):
    outcome = client.life.step("bo$2bo$3o!", "1,000", max_period="1e1", picture_side="2**6")
    assert (outcome.generation, outcome.cycle.period, outcome.warnings) == (1000, 4, [])
    soup = quern.Soup(1, width="2**2", height="4")
    soups = client.life.soups(soup, "1e1", "10**3", rule="B3/S23:T8,8", max_period="1,000")
    assert len(soups.populations) == 10


def test_an_inverted_pattern_and_a_missing_period_are_warned_of(client):
    odd, even = (client.life.step("o!", n, rule="B017/S1") for n in (1, 2))
    assert (odd.inverted, even.inverted, even.warnings) == (True, False, [])
    assert "inverted" in odd.warnings[0]
    samples = list(client.life.watch("o!", 3, rule="B017/S1"))
    assert [each.inverted for each in samples] == [False, True, False, True]
    assert [each.warnings for each in samples] == [[], odd.warnings, [], []]
    batch = client.life.batch(["bo$2bo$3o!"], 1, rule="B3/S23:T16,16", max_period=9)
    assert "no period was found" in batch.warnings[0]
