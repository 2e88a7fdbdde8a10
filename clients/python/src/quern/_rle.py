"""Converts between arrays of Life cells and RLE text, a whole array at a time."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LETTERS = 24  # A to X name the states from 1, and p to y before them add 24 each.


def encode(cells: NDArray[Any]) -> bytes:
    """Row y and column x hold the state of the cell (x, y). Runs are left unjoined."""
    if cells.ndim != 2 or cells.dtype.kind not in "biu":
        raise TypeError(
            f"cells are rows of integers or booleans, not {cells.shape} of {cells.dtype}"
        )
    if cells.size and not 0 <= int(cells.min()) <= int(cells.max()) < 256:
        raise ValueError(f"a cell's state is from 0 to 255, not {cells.min()} to {cells.max()}")
    states = cells.astype(np.uint8)
    prefix, letter = np.divmod(np.arange(-1, 255), _LETTERS)
    spellings = np.stack([np.where(prefix > 0, ord("o") + prefix, 0), ord("A") + letter], axis=1)
    spellings[0] = 0, ord(".")
    height, width = cells.shape
    rows = np.full((height, 2 * width + 1), ord("$"), np.uint8)
    rows[:, :-1] = spellings.astype(np.uint8)[states].reshape(height, 2 * width)
    return b"x = %d, y = %d\n%b!" % (width, height, rows[rows != 0].tobytes())


def decode(rle: bytes, left: int, top: int, width: int, height: int) -> NDArray[np.uint8]:
    """A rectangle that holds all the cells of RLE as the daemon writes it."""
    position, _header, body = rle.split(b"\n", 2)
    text = np.frombuffer(body.partition(b"!")[0].replace(b"\n", b""), np.uint8)
    is_digit = (text >= ord("0")) & (text <= ord("9"))
    is_prefix = (text >= ord("p")) & (text <= ord("y"))
    ends = np.flatnonzero(~is_digit & ~is_prefix)
    symbols = text[ends].astype(np.int64)
    has_prefix = is_prefix[ends - 1]

    digits = np.flatnonzero(is_digit)
    runs = np.searchsorted(ends, digits)
    places = (ends - has_prefix)[runs] - 1 - digits
    counts = np.zeros(len(ends), np.int64)
    np.add.at(counts, runs, (text[digits] - ord("0")) * 10**places)
    counts = np.maximum(counts, 1)

    is_letter = (symbols >= ord("A")) & (symbols <= ord("X"))
    states = np.where(is_letter, symbols - ord("A") + 1, symbols == ord("o"))
    states[has_prefix] += _LETTERS * (text[ends[has_prefix] - 1].astype(np.int64) - ord("o"))

    is_break = symbols == ord("$")
    ys = np.cumsum(counts * is_break)
    passed = np.cumsum(counts * ~is_break)
    xs = passed - counts - np.maximum.accumulate(passed * is_break)

    # Each live run adds its state at its start and takes it away at its end.
    live = np.flatnonzero(states)
    edges = np.zeros(height * width + 1, np.uint8)
    if len(live):
        x, y = map(int, re.findall(rb"-?\d+", position)[:2])
        starts = (ys[live] + (y - top)) * width + xs[live] + (x - left)
        edges[starts] = states[live]
        edges[starts + counts[live]] -= states[live].astype(np.uint8)
    return np.cumsum(edges[:-1], dtype=np.uint8).reshape(height, width)
