"""A reader of RLE that shares nothing with the daemon's."""

import re


def cells_of(rle):
    """The state of each cell that is not dead, by its (x, y)."""
    position = re.search(r"Pos=(-?\d+),(-?\d+)", rle)
    left, y = map(int, position.groups()) if position else (0, 0)
    body = "".join(line for line in rle.splitlines() if not line.startswith(("#", "x")))
    cells, x = {}, left
    for digits, symbol in re.findall(r"(\d*)([bo$.]|[p-y]?[A-X])", body.partition("!")[0]):
        count = int(digits or 1)
        if symbol not in "b.$":
            cells.update({(x + i, y): "A" if symbol == "o" else symbol for i in range(count)})
        x, y = (left, y + count) if symbol == "$" else (x + count, y)
    return cells


def shape_of(rle):
    """The same, from the corner of their bounds."""
    cells = cells_of(rle)
    left, top = (min((place[axis] for place in cells), default=0) for axis in (0, 1))
    return {(x - left, y - top): state for (x, y), state in cells.items()}
