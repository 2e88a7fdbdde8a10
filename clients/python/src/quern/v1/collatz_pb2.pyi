from quern.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Sieve(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SIEVE_UNSPECIFIED: _ClassVar[Sieve]
    SIEVE_DESCENT: _ClassVar[Sieve]
    SIEVE_FULL: _ClassVar[Sieve]

class WalkEnding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    WALK_ENDING_UNSPECIFIED: _ClassVar[WalkEnding]
    WALK_ENDING_FALLS: _ClassVar[WalkEnding]
    WALK_ENDING_MERGES: _ClassVar[WalkEnding]
    WALK_ENDING_CYCLE_MINIMUM: _ClassVar[WalkEnding]
    WALK_ENDING_ENTERS_CYCLE: _ClassVar[WalkEnding]
    WALK_ENDING_ESCAPES: _ClassVar[WalkEnding]
    WALK_ENDING_UNDECIDED: _ClassVar[WalkEnding]

class CollatzMeasure(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COLLATZ_MEASURE_UNSPECIFIED: _ClassVar[CollatzMeasure]
    COLLATZ_MEASURE_PEAK: _ClassVar[CollatzMeasure]
    COLLATZ_MEASURE_DELAY: _ClassVar[CollatzMeasure]
    COLLATZ_MEASURE_GLIDE: _ClassVar[CollatzMeasure]
    COLLATZ_MEASURE_GLIDE_PEAK: _ClassVar[CollatzMeasure]
    COLLATZ_MEASURE_DELAY_SUM: _ClassVar[CollatzMeasure]
    COLLATZ_MEASURE_GLIDE_SUM: _ClassVar[CollatzMeasure]
SIEVE_UNSPECIFIED: Sieve
SIEVE_DESCENT: Sieve
SIEVE_FULL: Sieve
WALK_ENDING_UNSPECIFIED: WalkEnding
WALK_ENDING_FALLS: WalkEnding
WALK_ENDING_MERGES: WalkEnding
WALK_ENDING_CYCLE_MINIMUM: WalkEnding
WALK_ENDING_ENTERS_CYCLE: WalkEnding
WALK_ENDING_ESCAPES: WalkEnding
WALK_ENDING_UNDECIDED: WalkEnding
COLLATZ_MEASURE_UNSPECIFIED: CollatzMeasure
COLLATZ_MEASURE_PEAK: CollatzMeasure
COLLATZ_MEASURE_DELAY: CollatzMeasure
COLLATZ_MEASURE_GLIDE: CollatzMeasure
COLLATZ_MEASURE_GLIDE_PEAK: CollatzMeasure
COLLATZ_MEASURE_DELAY_SUM: CollatzMeasure
COLLATZ_MEASURE_GLIDE_SUM: CollatzMeasure

class CollatzMap(_message.Message):
    __slots__ = ("multiplier", "addend")
    MULTIPLIER_FIELD_NUMBER: _ClassVar[int]
    ADDEND_FIELD_NUMBER: _ClassVar[int]
    multiplier: str
    addend: str
    def __init__(self, multiplier: _Optional[str] = ..., addend: _Optional[str] = ...) -> None: ...

class CollatzRecord(_message.Message):
    __slots__ = ("n", "value")
    N_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    n: str
    value: str
    def __init__(self, n: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class VerifyRequest(_message.Message):
    __slots__ = ("device", "start", "end", "sieve", "step_limit", "priority", "map", "peak_threshold")
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    SIEVE_FIELD_NUMBER: _ClassVar[int]
    STEP_LIMIT_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    PEAK_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    device: str
    start: str
    end: str
    sieve: Sieve
    step_limit: int
    priority: _common_pb2.Priority
    map: CollatzMap
    peak_threshold: str
    def __init__(self, device: _Optional[str] = ..., start: _Optional[str] = ..., end: _Optional[str] = ..., sieve: _Optional[_Union[Sieve, str]] = ..., step_limit: _Optional[int] = ..., priority: _Optional[_Union[_common_pb2.Priority, str]] = ..., map: _Optional[_Union[CollatzMap, _Mapping]] = ..., peak_threshold: _Optional[str] = ...) -> None: ...

class VerifyResponse(_message.Message):
    __slots__ = ("glide_peak", "undecided", "sieve", "execution", "start", "end", "step_limit", "map", "peak_threshold", "glide", "verified", "assumptions", "exceptions", "high_peaks", "long_walks", "checksum", "removed", "escapes", "warnings")
    GLIDE_PEAK_FIELD_NUMBER: _ClassVar[int]
    UNDECIDED_FIELD_NUMBER: _ClassVar[int]
    SIEVE_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    STEP_LIMIT_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    PEAK_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    GLIDE_FIELD_NUMBER: _ClassVar[int]
    VERIFIED_FIELD_NUMBER: _ClassVar[int]
    ASSUMPTIONS_FIELD_NUMBER: _ClassVar[int]
    EXCEPTIONS_FIELD_NUMBER: _ClassVar[int]
    HIGH_PEAKS_FIELD_NUMBER: _ClassVar[int]
    LONG_WALKS_FIELD_NUMBER: _ClassVar[int]
    CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    ESCAPES_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    glide_peak: CollatzRecord
    undecided: _containers.RepeatedScalarFieldContainer[str]
    sieve: Sieve
    execution: _common_pb2.Execution
    start: str
    end: str
    step_limit: int
    map: CollatzMap
    peak_threshold: str
    glide: CollatzRecord
    verified: bool
    assumptions: _containers.RepeatedScalarFieldContainer[str]
    exceptions: _containers.RepeatedCompositeFieldContainer[CollatzException]
    high_peaks: _containers.RepeatedCompositeFieldContainer[CollatzRecord]
    long_walks: LongWalks
    checksum: str
    removed: SieveCounts
    escapes: _containers.RepeatedCompositeFieldContainer[CollatzRecord]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, glide_peak: _Optional[_Union[CollatzRecord, _Mapping]] = ..., undecided: _Optional[_Iterable[str]] = ..., sieve: _Optional[_Union[Sieve, str]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ..., start: _Optional[str] = ..., end: _Optional[str] = ..., step_limit: _Optional[int] = ..., map: _Optional[_Union[CollatzMap, _Mapping]] = ..., peak_threshold: _Optional[str] = ..., glide: _Optional[_Union[CollatzRecord, _Mapping]] = ..., verified: _Optional[bool] = ..., assumptions: _Optional[_Iterable[str]] = ..., exceptions: _Optional[_Iterable[_Union[CollatzException, _Mapping]]] = ..., high_peaks: _Optional[_Iterable[_Union[CollatzRecord, _Mapping]]] = ..., long_walks: _Optional[_Union[LongWalks, _Mapping]] = ..., checksum: _Optional[str] = ..., removed: _Optional[_Union[SieveCounts, _Mapping]] = ..., escapes: _Optional[_Iterable[_Union[CollatzRecord, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class CollatzException(_message.Message):
    __slots__ = ("n", "ending", "steps", "cycle_minimum")
    N_FIELD_NUMBER: _ClassVar[int]
    ENDING_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    CYCLE_MINIMUM_FIELD_NUMBER: _ClassVar[int]
    n: str
    ending: WalkEnding
    steps: int
    cycle_minimum: str
    def __init__(self, n: _Optional[str] = ..., ending: _Optional[_Union[WalkEnding, str]] = ..., steps: _Optional[int] = ..., cycle_minimum: _Optional[str] = ...) -> None: ...

class LongWalks(_message.Message):
    __slots__ = ("count", "sum")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SUM_FIELD_NUMBER: _ClassVar[int]
    count: int
    sum: int
    def __init__(self, count: _Optional[int] = ..., sum: _Optional[int] = ...) -> None: ...

class SieveCounts(_message.Message):
    __slots__ = ("by_residue", "by_mod_9", "by_lookahead", "by_jumps", "by_exact_walk")
    BY_RESIDUE_FIELD_NUMBER: _ClassVar[int]
    BY_MOD_9_FIELD_NUMBER: _ClassVar[int]
    BY_LOOKAHEAD_FIELD_NUMBER: _ClassVar[int]
    BY_JUMPS_FIELD_NUMBER: _ClassVar[int]
    BY_EXACT_WALK_FIELD_NUMBER: _ClassVar[int]
    by_residue: str
    by_mod_9: str
    by_lookahead: str
    by_jumps: str
    by_exact_walk: str
    def __init__(self, by_residue: _Optional[str] = ..., by_mod_9: _Optional[str] = ..., by_lookahead: _Optional[str] = ..., by_jumps: _Optional[str] = ..., by_exact_walk: _Optional[str] = ...) -> None: ...

class ExplainRequest(_message.Message):
    __slots__ = ("n", "sieve", "step_limit", "map")
    N_FIELD_NUMBER: _ClassVar[int]
    SIEVE_FIELD_NUMBER: _ClassVar[int]
    STEP_LIMIT_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    n: str
    sieve: Sieve
    step_limit: int
    map: CollatzMap
    def __init__(self, n: _Optional[str] = ..., sieve: _Optional[_Union[Sieve, str]] = ..., step_limit: _Optional[int] = ..., map: _Optional[_Union[CollatzMap, _Mapping]] = ...) -> None: ...

class ExplainResponse(_message.Message):
    __slots__ = ("n", "ending", "steps", "value", "halvings", "smaller", "smaller_steps", "peak", "walk", "warnings")
    N_FIELD_NUMBER: _ClassVar[int]
    ENDING_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    HALVINGS_FIELD_NUMBER: _ClassVar[int]
    SMALLER_FIELD_NUMBER: _ClassVar[int]
    SMALLER_STEPS_FIELD_NUMBER: _ClassVar[int]
    PEAK_FIELD_NUMBER: _ClassVar[int]
    WALK_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    n: str
    ending: WalkEnding
    steps: int
    value: str
    halvings: int
    smaller: str
    smaller_steps: int
    peak: str
    walk: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, n: _Optional[str] = ..., ending: _Optional[_Union[WalkEnding, str]] = ..., steps: _Optional[int] = ..., value: _Optional[str] = ..., halvings: _Optional[int] = ..., smaller: _Optional[str] = ..., smaller_steps: _Optional[int] = ..., peak: _Optional[str] = ..., walk: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class ScanRequest(_message.Message):
    __slots__ = ("device", "start", "end", "measures", "priority")
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    MEASURES_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    device: str
    start: str
    end: str
    measures: _containers.RepeatedScalarFieldContainer[CollatzMeasure]
    priority: _common_pb2.Priority
    def __init__(self, device: _Optional[str] = ..., start: _Optional[str] = ..., end: _Optional[str] = ..., measures: _Optional[_Iterable[_Union[CollatzMeasure, str]]] = ..., priority: _Optional[_Union[_common_pb2.Priority, str]] = ...) -> None: ...

class ScanResponse(_message.Message):
    __slots__ = ("start", "end", "peak", "delay", "glide", "glide_peak", "delay_sum", "glide_sum", "execution", "warnings")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    PEAK_FIELD_NUMBER: _ClassVar[int]
    DELAY_FIELD_NUMBER: _ClassVar[int]
    GLIDE_FIELD_NUMBER: _ClassVar[int]
    GLIDE_PEAK_FIELD_NUMBER: _ClassVar[int]
    DELAY_SUM_FIELD_NUMBER: _ClassVar[int]
    GLIDE_SUM_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    start: str
    end: str
    peak: CollatzRecord
    delay: CollatzRecord
    glide: CollatzRecord
    glide_peak: CollatzRecord
    delay_sum: str
    glide_sum: str
    execution: _common_pb2.Execution
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, start: _Optional[str] = ..., end: _Optional[str] = ..., peak: _Optional[_Union[CollatzRecord, _Mapping]] = ..., delay: _Optional[_Union[CollatzRecord, _Mapping]] = ..., glide: _Optional[_Union[CollatzRecord, _Mapping]] = ..., glide_peak: _Optional[_Union[CollatzRecord, _Mapping]] = ..., delay_sum: _Optional[str] = ..., glide_sum: _Optional[str] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class StreamRecordsRequest(_message.Message):
    __slots__ = ("device", "start", "end", "measure", "above", "priority")
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    MEASURE_FIELD_NUMBER: _ClassVar[int]
    ABOVE_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    device: str
    start: str
    end: str
    measure: CollatzMeasure
    above: str
    priority: _common_pb2.Priority
    def __init__(self, device: _Optional[str] = ..., start: _Optional[str] = ..., end: _Optional[str] = ..., measure: _Optional[_Union[CollatzMeasure, str]] = ..., above: _Optional[str] = ..., priority: _Optional[_Union[_common_pb2.Priority, str]] = ...) -> None: ...

class StreamRecordsResponse(_message.Message):
    __slots__ = ("records", "searched_to", "execution", "warnings")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    SEARCHED_TO_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[CollatzRecord]
    searched_to: str
    execution: _common_pb2.Execution
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, records: _Optional[_Iterable[_Union[CollatzRecord, _Mapping]]] = ..., searched_to: _Optional[str] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class MergeRangesRequest(_message.Message):
    __slots__ = ("verifications", "scans")
    VERIFICATIONS_FIELD_NUMBER: _ClassVar[int]
    SCANS_FIELD_NUMBER: _ClassVar[int]
    verifications: _containers.RepeatedCompositeFieldContainer[VerifyResponse]
    scans: _containers.RepeatedCompositeFieldContainer[ScanResponse]
    def __init__(self, verifications: _Optional[_Iterable[_Union[VerifyResponse, _Mapping]]] = ..., scans: _Optional[_Iterable[_Union[ScanResponse, _Mapping]]] = ...) -> None: ...

class MergeRangesResponse(_message.Message):
    __slots__ = ("verification", "scan", "warnings")
    VERIFICATION_FIELD_NUMBER: _ClassVar[int]
    SCAN_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    verification: VerifyResponse
    scan: ScanResponse
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, verification: _Optional[_Union[VerifyResponse, _Mapping]] = ..., scan: _Optional[_Union[ScanResponse, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class ComputeChecksumRequest(_message.Message):
    __slots__ = ("device", "task_id", "task_size", "priority")
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    TASK_SIZE_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    device: str
    task_id: str
    task_size: int
    priority: _common_pb2.Priority
    def __init__(self, device: _Optional[str] = ..., task_id: _Optional[str] = ..., task_size: _Optional[int] = ..., priority: _Optional[_Union[_common_pb2.Priority, str]] = ...) -> None: ...

class ComputeChecksumResponse(_message.Message):
    __slots__ = ("checksum_alpha", "overflow_count", "overflows", "execution", "warnings")
    CHECKSUM_ALPHA_FIELD_NUMBER: _ClassVar[int]
    OVERFLOW_COUNT_FIELD_NUMBER: _ClassVar[int]
    OVERFLOWS_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    checksum_alpha: str
    overflow_count: int
    overflows: _containers.RepeatedScalarFieldContainer[str]
    execution: _common_pb2.Execution
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, checksum_alpha: _Optional[str] = ..., overflow_count: _Optional[int] = ..., overflows: _Optional[_Iterable[str]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class TraceTrajectoryRequest(_message.Message):
    __slots__ = ("n", "list_values", "draw_plot")
    N_FIELD_NUMBER: _ClassVar[int]
    LIST_VALUES_FIELD_NUMBER: _ClassVar[int]
    DRAW_PLOT_FIELD_NUMBER: _ClassVar[int]
    n: str
    list_values: bool
    draw_plot: bool
    def __init__(self, n: _Optional[str] = ..., list_values: _Optional[bool] = ..., draw_plot: _Optional[bool] = ...) -> None: ...

class TraceTrajectoryResponse(_message.Message):
    __slots__ = ("n", "delay", "odd_steps", "glide", "glide_peak", "peak", "peak_step", "value_sum", "values", "plot", "warnings")
    N_FIELD_NUMBER: _ClassVar[int]
    DELAY_FIELD_NUMBER: _ClassVar[int]
    ODD_STEPS_FIELD_NUMBER: _ClassVar[int]
    GLIDE_FIELD_NUMBER: _ClassVar[int]
    GLIDE_PEAK_FIELD_NUMBER: _ClassVar[int]
    PEAK_FIELD_NUMBER: _ClassVar[int]
    PEAK_STEP_FIELD_NUMBER: _ClassVar[int]
    VALUE_SUM_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    PLOT_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    n: str
    delay: int
    odd_steps: int
    glide: int
    glide_peak: str
    peak: str
    peak_step: int
    value_sum: str
    values: _common_pb2.File
    plot: _common_pb2.File
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, n: _Optional[str] = ..., delay: _Optional[int] = ..., odd_steps: _Optional[int] = ..., glide: _Optional[int] = ..., glide_peak: _Optional[str] = ..., peak: _Optional[str] = ..., peak_step: _Optional[int] = ..., value_sum: _Optional[str] = ..., values: _Optional[_Union[_common_pb2.File, _Mapping]] = ..., plot: _Optional[_Union[_common_pb2.File, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class CountSurvivorsRequest(_message.Message):
    __slots__ = ("depth",)
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    depth: int
    def __init__(self, depth: _Optional[int] = ...) -> None: ...

class CountSurvivorsResponse(_message.Message):
    __slots__ = ("survivors", "residue_sum", "warnings")
    SURVIVORS_FIELD_NUMBER: _ClassVar[int]
    RESIDUE_SUM_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    survivors: str
    residue_sum: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, survivors: _Optional[str] = ..., residue_sum: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...
