"""Life and the automata like it. docs/life.md gives the rules, grids and limits."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Literal, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from quern import _rle, _transfers
from quern._caller import Caller
from quern._enums import number_of
from quern._integers import Integer, spell, value_of
from quern._view import Integers, M, View
from quern.handles import Handle
from quern.service import Service, workload
from quern.v1 import life_pb2 as pb
from quern.work import FileLike, Inputs, Result, Work

Engine = Literal["dense", "sparse", "hashlife"]
Format = Literal["rle", "plaintext", "macrocell", "png", "gif"]
Window = tuple[Integer, Integer, Integer, Integer]
"""The left, top, width and height of a rectangle."""

_MAX_ARRAY_CELLS = 2**32


@dataclasses.dataclass(frozen=True)
class Soup:
    """Random cells, the same on every device. By default they fill the rule's grid."""

    seed: int
    density: float = 0.5
    width: Integer | None = None
    height: Integer | None = None


class Bounds(View[pb.Bounds]):
    left: int
    top: int
    width: int
    height: int

    def __iter__(self) -> Iterator[int]:
        return iter((self.left, self.top, self.width, self.height))


class PictureView(View[pb.PictureView]):
    area: Bounds
    scale: int
    zoom: int


class Cycle(View[pb.LifeCycle]):
    period: int
    dx: int
    dy: int


class _Snapshot(View[M]):
    generation: int
    population: int
    bounds: Bounds
    window_population: int | None
    pattern: bytes | None
    view: PictureView | None
    inverted: bool
    warnings: list[str]

    def _repr_mimebundle_(self, **_: object) -> dict[str, bytes]:
        if not (self.pattern and self.view):
            return {}
        return {"image/gif" if self.pattern.startswith(b"GIF") else "image/png": self.pattern}


class Sample(_Snapshot[pb.LifeSample]):
    """A pattern at one generation. In a stream, each warning comes with one sample."""


class Outcome(_Snapshot[pb.StepResponse], Result[pb.StepResponse], of=pb.StepResponse):
    """A pattern after some generations. A notebook shows it if `output` was a picture."""

    rule: str
    engine: Engine | None
    samples: list[Sample]
    cycle: Cycle | None
    board: "Board | None" = None

    @classmethod
    def _receive(cls, caller: Caller, message: pb.StepResponse) -> Self:
        outcome = cls(message)
        if message.board_handle:
            outcome.board = Board(caller, message.board_handle)
            outcome.board.state = cls(message)
        _transfers.collect(caller, message.pattern)
        return outcome


class Batch(Result[pb.StepBatchResponse], of=pb.StepBatchResponse):
    """An entry for each board. A period of 0 means that none was found."""

    rule: str
    populations: Integers
    periods: Integers
    inverted: bool
    warnings: list[str]


class StepOptions(TypedDict, total=False):
    """The fields of StepRequest that have these names. `output` is its `output_format`."""

    rule: str
    output: Format
    engine: Engine
    window: Window | Bounds | None
    sample_interval: Integer
    max_period: Integer
    picture_side: Integer
    hashlife_memory_bytes: Integer


class Board(Handle):
    """A pattern on the daemon, which never changes. A notebook shows it as a picture."""

    @cached_property
    def state(self) -> Outcome:
        """Its population, bounds, generation and rule."""
        return self._look()

    def step(self, generations: Integer = 1, **options: Unpack[StepOptions]) -> "Board":
        """The board that this one becomes."""
        return Life(self._caller).board(self, generations, **options)

    def write(
        self,
        output: Format = "rle",
        *,
        window: Window | Bounds | None = None,
        picture_side: Integer = 0,
    ) -> bytes:
        """The contents of a pattern file or a picture."""
        return self._look(output=output, window=window, picture_side=picture_side).pattern or b""

    def to_numpy(self, window: Window | Bounds | None = None) -> NDArray[np.uint8]:
        """The state of each cell within the bounds or a window, as [y, x]."""
        left, top, width, height = (value_of(each) for each in window or self.state.bounds)
        if width * height > _MAX_ARRAY_CELLS:
            raise ValueError(f"{width} by {height} is more than 2^32 cells; give a smaller window")
        if width == 0 or height == 0:
            return np.zeros((height, width), np.uint8)
        rle = self.write("rle", window=(left, top, width, height))
        return _rle.decode(rle, left, top, width, height)

    def _look(self, **options: Unpack[StepOptions]) -> Outcome:
        return Life(dataclasses.replace(self._caller, progress=False)).step(self, 0, **options)

    def _repr_png_(self) -> bytes:
        return self.write("png", picture_side=512)


Pattern = FileLike | NDArray[Any]
"""A pattern file, or the state of each cell as [y, x]."""


def _file(pattern: Pattern) -> FileLike:
    return _rle.encode(pattern) if isinstance(pattern, np.ndarray) else pattern


def _random(soup: Soup) -> pb.RandomBoard:
    return pb.RandomBoard(
        seed=soup.seed,
        density=soup.density,
        width=value_of(soup.width),
        height=value_of(soup.height),
    )


class Life(Service):
    @workload
    def step(
        self,
        start: Pattern | Soup | Board,
        generations: Integer,
        *,
        keep: bool = False,
        **options: Unpack[StepOptions],
    ) -> Work[Outcome]:
        """Advances a pattern. With `keep`, the outcome has a `board` to step again."""
        held = Inputs(self._caller)
        converted = {
            "generations": spell(generations),
            "output_format": number_of(pb.PatternFormat, options.pop("output", None)),
            "engine": number_of(pb.LifeEngine, options.get("engine")),
            "sample_interval": spell(options.get("sample_interval")),
            "max_period": value_of(options.get("max_period")),
            "picture_side": value_of(options.get("picture_side")),
            "hashlife_memory_bytes": value_of(options.get("hashlife_memory_bytes")),
        }
        if window := options.get("window"):
            left, top, width, height = map(spell, window)
            converted["window"] = pb.Bounds(left=left, top=top, width=width, height=height)
        if isinstance(start, Board):
            converted["board_handle"] = held.name_of(start)
        elif isinstance(start, Soup):
            converted["random"] = _random(start)
        else:
            converted["pattern"] = held.file(_file(start))
        request = pb.StepRequest(
            keep_board=keep, **{**options, **converted, **self._device_and_priority()}
        )
        return Work(request, Outcome, held)

    def board(
        self,
        start: Pattern | Soup | Board,
        generations: Integer = 0,
        **options: Unpack[StepOptions],
    ) -> Board:
        """Keeps a pattern on the daemon, as it is after some generations."""
        board = self.step(start, generations, keep=True, **options).board
        assert board is not None
        return board

    def watch(
        self, start: Pattern | Soup | Board, generations: Integer, **options: Unpack[StepOptions]
    ) -> Iterator[Sample]:
        """A sample of every generation, or of every `sample_interval`, as each is reached."""
        options.setdefault("sample_interval", 1)
        work = self.step.prepare(start, generations, **options)
        assert isinstance(work.request, pb.StepRequest)
        for event in self._caller.stream(pb.StreamStepsRequest(step=work.request)):
            if event.HasField("sample"):
                _transfers.collect(self._caller, event.sample.pattern)
                yield Sample(event.sample)

    @workload
    def batch(
        self,
        patterns: Iterable[Pattern],
        generations: Integer,
        *,
        rule: str = "",
        max_period: Integer | None = None,
    ) -> Work[Batch]:
        """Advances many small boards on one grid, and says how each ends."""
        if isinstance(patterns, str | bytes):
            raise TypeError("a batch takes a list of patterns, not one")
        held = Inputs(self._caller)
        request = pb.StepBatchRequest(
            patterns=[held.file(_file(each)) for each in patterns],
            generations=spell(generations),
            rule=rule,
            max_period=value_of(max_period),
            **self._device_and_priority(),
        )
        return Work(request, Batch, held)

    @workload
    def soups(
        self,
        first: Soup,
        count: Integer,
        generations: Integer,
        *,
        rule: str,
        max_period: Integer | None = None,
    ) -> Work[Batch]:
        """The same for `count` soups like the first, with consecutive seeds."""
        request = pb.StepBatchRequest(
            random=_random(first),
            random_count=value_of(count),
            generations=spell(generations),
            rule=rule,
            max_period=value_of(max_period),
            **self._device_and_priority(),
        )
        return Work(request, Batch)
