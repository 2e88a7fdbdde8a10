"""Collatz ranges, which are [start, end). docs/collatz.md defines the terms."""

from collections.abc import Iterable, Iterator
from typing import Literal, TypeVar

from quern import _transfers
from quern._enums import number_of
from quern._integers import Integer, spell, value_of
from quern._view import View
from quern.service import Service, workload
from quern.v1 import collatz_pb2 as pb
from quern.work import Result, Work

Sieve = Literal["descent", "full"]
Ending = Literal["falls", "merges", "cycle_minimum", "enters_cycle", "escapes", "undecided"]
RecordMeasure = Literal["peak", "delay", "glide", "glide_peak"]
Measure = Literal[RecordMeasure, "delay_sum", "glide_sum"]


class Record(View[pb.CollatzRecord]):
    n: int
    value: int


class NeverFalls(View[pb.CollatzException]):
    n: int
    ending: Ending
    steps: int
    cycle_minimum: int | None


class LongWalks(View[pb.LongWalks]):
    count: int
    sum: int


class SieveCounts(View[pb.SieveCounts]):
    by_residue: int
    by_mod_9: int
    by_lookahead: int
    by_jumps: int
    by_exact_walk: int


class Verification(Result[pb.VerifyResponse], of=pb.VerifyResponse):
    start: int
    end: int
    verified: bool
    glide_peak: Record | None
    glide: Record | None
    undecided: list[int]
    escapes: list[Record]
    exceptions: list[NeverFalls]
    high_peaks: list[Record]
    assumptions: list[str]
    sieve: Sieve
    step_limit: int
    long_walks: LongWalks
    checksum: str
    removed: SieveCounts
    warnings: list[str]


class Scan(Result[pb.ScanResponse], of=pb.ScanResponse):
    start: int
    end: int
    peak: Record | None
    delay: Record | None
    glide: Record | None
    glide_peak: Record | None
    delay_sum: int | None
    glide_sum: int | None
    warnings: list[str]


class Checksum(Result[pb.ComputeChecksumResponse], of=pb.ComputeChecksumResponse):
    checksum_alpha: int
    overflow_count: int
    overflows: list[int]
    warnings: list[str]


class Explanation(View[pb.ExplainResponse]):
    n: int
    ending: Ending
    steps: int
    value: int
    halvings: int
    smaller: int | None
    smaller_steps: int
    peak: int
    walk: list[int]
    warnings: list[str]


class Trajectory(View[pb.TraceTrajectoryResponse]):
    n: int
    delay: int
    odd_steps: int
    glide: int
    glide_peak: int
    peak: int
    peak_step: int
    value_sum: int
    values: str | None
    plot: str | None
    warnings: list[str]

    def _repr_svg_(self) -> str | None:
        return self.plot


class Survivors(View[pb.CountSurvivorsResponse]):
    survivors: int
    residue_sum: int | None
    warnings: list[str]


RangeResult = TypeVar("RangeResult", Verification, Scan)


def _map(multiplier: Integer | None, addend: Integer | None) -> pb.CollatzMap:
    return pb.CollatzMap(multiplier=spell(multiplier), addend=spell(addend))


class Collatz(Service):
    @workload
    def verify(
        self,
        start: Integer,
        end: Integer,
        *,
        sieve: Sieve = "descent",
        step_limit: Integer | None = None,
        peak_threshold: Integer | None = None,
        multiplier: Integer | None = None,
        addend: Integer | None = None,
    ) -> Work[Verification]:
        """Shows that every number leads to a smaller one, under 3n+1 or multiplier * n + addend."""
        request = pb.VerifyRequest(
            start=spell(start),
            end=spell(end),
            sieve=number_of(pb.Sieve, sieve),
            step_limit=value_of(step_limit),
            peak_threshold=spell(peak_threshold),
            map=_map(multiplier, addend),
            **self._device_and_priority(),
        )
        return Work(request, Verification)

    @workload
    def scan(self, start: Integer, end: Integer, *measures: Measure) -> Work[Scan]:
        """The exact winners and sums of a range: those named, or all six."""
        request = pb.ScanRequest(
            start=spell(start),
            end=spell(end),
            measures=[number_of(pb.CollatzMeasure, each) for each in measures],
            **self._device_and_priority(),
        )
        return Work(request, Scan)

    @workload
    def checksum(self, task_id: Integer, task_size: Integer) -> Work[Checksum]:
        """The two counters of David Barina's OpenCL kernel, for one of its tasks."""
        request = pb.ComputeChecksumRequest(
            task_id=spell(task_id), task_size=value_of(task_size), **self._device_and_priority()
        )
        return Work(request, Checksum)

    def records(
        self, start: Integer, end: Integer, measure: RecordMeasure, *, above: Integer | None = None
    ) -> Iterator[Record]:
        """Each number that beats all before it in the range, and `above`, as it is found."""
        request = pb.StreamRecordsRequest(
            start=spell(start),
            end=spell(end),
            measure=number_of(pb.CollatzMeasure, measure),
            above=spell(above),
            **self._device_and_priority(),
        )
        for response in self._caller.stream(request):
            yield from map(Record, response.records)

    def merge(self, results: Iterable[RangeResult]) -> RangeResult:
        """Joins the results of adjacent ranges into what one call would have given."""
        parts = list(results)
        messages: list[object] = [each.message for each in parts]
        request = pb.MergeRangesRequest(
            verifications=[each for each in messages if isinstance(each, pb.VerifyResponse)],
            scans=[each for each in messages if isinstance(each, pb.ScanResponse)],
        )
        response = self._caller.call(request)
        return type(parts[0])(getattr(response, response.WhichOneof("result")))

    def explain(
        self,
        n: Integer,
        *,
        sieve: Sieve = "descent",
        step_limit: Integer | None = None,
        multiplier: Integer | None = None,
        addend: Integer | None = None,
    ) -> Explanation:
        """The witness of why a number needs no more walking."""
        request = pb.ExplainRequest(
            n=spell(n),
            sieve=number_of(pb.Sieve, sieve),
            step_limit=value_of(step_limit),
            map=_map(multiplier, addend),
        )
        return Explanation(self._caller.call(request))

    def trajectory(self, n: Integer, *, values: bool = False, plot: bool = False) -> Trajectory:
        """Follows one number to 1. `values` come one on each line, and `plot` as SVG."""
        request = pb.TraceTrajectoryRequest(n=spell(n), list_values=values, draw_plot=plot)
        response = self._caller.call(request)
        _transfers.collect(self._caller, response.values, response.plot)
        return Trajectory(response)

    def survivors(self, depth: Integer) -> Survivors:
        """Counts the residues mod 2^depth that the descent sieve keeps."""
        return Survivors(self._caller.call(pb.CountSurvivorsRequest(depth=value_of(depth))))
