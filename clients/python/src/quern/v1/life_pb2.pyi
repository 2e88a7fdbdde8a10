from quern.v1 import common_pb2 as _common_pb2
from quern.v1 import idempotency_pb2 as _idempotency_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class LifeEngine(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LIFE_ENGINE_UNSPECIFIED: _ClassVar[LifeEngine]
    LIFE_ENGINE_DENSE: _ClassVar[LifeEngine]
    LIFE_ENGINE_SPARSE: _ClassVar[LifeEngine]
    LIFE_ENGINE_HASHLIFE: _ClassVar[LifeEngine]

class PatternFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PATTERN_FORMAT_UNSPECIFIED: _ClassVar[PatternFormat]
    PATTERN_FORMAT_RLE: _ClassVar[PatternFormat]
    PATTERN_FORMAT_PLAINTEXT: _ClassVar[PatternFormat]
    PATTERN_FORMAT_MACROCELL: _ClassVar[PatternFormat]
    PATTERN_FORMAT_PNG: _ClassVar[PatternFormat]
    PATTERN_FORMAT_GIF: _ClassVar[PatternFormat]
LIFE_ENGINE_UNSPECIFIED: LifeEngine
LIFE_ENGINE_DENSE: LifeEngine
LIFE_ENGINE_SPARSE: LifeEngine
LIFE_ENGINE_HASHLIFE: LifeEngine
PATTERN_FORMAT_UNSPECIFIED: PatternFormat
PATTERN_FORMAT_RLE: PatternFormat
PATTERN_FORMAT_PLAINTEXT: PatternFormat
PATTERN_FORMAT_MACROCELL: PatternFormat
PATTERN_FORMAT_PNG: PatternFormat
PATTERN_FORMAT_GIF: PatternFormat

class StepRequest(_message.Message):
    __slots__ = ("device", "pattern", "random", "board_handle", "rule", "generations", "output_format", "keep_board", "priority", "engine", "window", "sample_interval", "max_period", "picture_side", "hashlife_memory_bytes")
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    RANDOM_FIELD_NUMBER: _ClassVar[int]
    BOARD_HANDLE_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    GENERATIONS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FORMAT_FIELD_NUMBER: _ClassVar[int]
    KEEP_BOARD_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_INTERVAL_FIELD_NUMBER: _ClassVar[int]
    MAX_PERIOD_FIELD_NUMBER: _ClassVar[int]
    PICTURE_SIDE_FIELD_NUMBER: _ClassVar[int]
    HASHLIFE_MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    device: str
    pattern: _common_pb2.File
    random: RandomBoard
    board_handle: str
    rule: str
    generations: str
    output_format: PatternFormat
    keep_board: bool
    priority: _common_pb2.Priority
    engine: LifeEngine
    window: Bounds
    sample_interval: str
    max_period: int
    picture_side: int
    hashlife_memory_bytes: int
    def __init__(self, device: _Optional[str] = ..., pattern: _Optional[_Union[_common_pb2.File, _Mapping]] = ..., random: _Optional[_Union[RandomBoard, _Mapping]] = ..., board_handle: _Optional[str] = ..., rule: _Optional[str] = ..., generations: _Optional[str] = ..., output_format: _Optional[_Union[PatternFormat, str]] = ..., keep_board: _Optional[bool] = ..., priority: _Optional[_Union[_common_pb2.Priority, str]] = ..., engine: _Optional[_Union[LifeEngine, str]] = ..., window: _Optional[_Union[Bounds, _Mapping]] = ..., sample_interval: _Optional[str] = ..., max_period: _Optional[int] = ..., picture_side: _Optional[int] = ..., hashlife_memory_bytes: _Optional[int] = ...) -> None: ...

class RandomBoard(_message.Message):
    __slots__ = ("seed", "density", "width", "height")
    SEED_FIELD_NUMBER: _ClassVar[int]
    DENSITY_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    seed: int
    density: float
    width: int
    height: int
    def __init__(self, seed: _Optional[int] = ..., density: _Optional[float] = ..., width: _Optional[int] = ..., height: _Optional[int] = ...) -> None: ...

class StepResponse(_message.Message):
    __slots__ = ("population", "bounds", "generation", "rule", "pattern", "board_handle", "execution", "engine", "window_population", "view", "samples", "cycle", "inverted", "max_period", "warnings")
    POPULATION_FIELD_NUMBER: _ClassVar[int]
    BOUNDS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    BOARD_HANDLE_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    WINDOW_POPULATION_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    CYCLE_FIELD_NUMBER: _ClassVar[int]
    INVERTED_FIELD_NUMBER: _ClassVar[int]
    MAX_PERIOD_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    population: str
    bounds: Bounds
    generation: str
    rule: str
    pattern: _common_pb2.File
    board_handle: str
    execution: _common_pb2.Execution
    engine: LifeEngine
    window_population: str
    view: PictureView
    samples: _containers.RepeatedCompositeFieldContainer[LifeSample]
    cycle: LifeCycle
    inverted: bool
    max_period: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, population: _Optional[str] = ..., bounds: _Optional[_Union[Bounds, _Mapping]] = ..., generation: _Optional[str] = ..., rule: _Optional[str] = ..., pattern: _Optional[_Union[_common_pb2.File, _Mapping]] = ..., board_handle: _Optional[str] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ..., engine: _Optional[_Union[LifeEngine, str]] = ..., window_population: _Optional[str] = ..., view: _Optional[_Union[PictureView, _Mapping]] = ..., samples: _Optional[_Iterable[_Union[LifeSample, _Mapping]]] = ..., cycle: _Optional[_Union[LifeCycle, _Mapping]] = ..., inverted: _Optional[bool] = ..., max_period: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class Bounds(_message.Message):
    __slots__ = ("left", "top", "width", "height")
    LEFT_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    left: str
    top: str
    width: str
    height: str
    def __init__(self, left: _Optional[str] = ..., top: _Optional[str] = ..., width: _Optional[str] = ..., height: _Optional[str] = ...) -> None: ...

class PictureView(_message.Message):
    __slots__ = ("area", "scale", "zoom")
    AREA_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    ZOOM_FIELD_NUMBER: _ClassVar[int]
    area: Bounds
    scale: int
    zoom: int
    def __init__(self, area: _Optional[_Union[Bounds, _Mapping]] = ..., scale: _Optional[int] = ..., zoom: _Optional[int] = ...) -> None: ...

class LifeSample(_message.Message):
    __slots__ = ("generation", "population", "bounds", "window_population", "pattern", "view", "inverted", "warnings")
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    POPULATION_FIELD_NUMBER: _ClassVar[int]
    BOUNDS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_POPULATION_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    INVERTED_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    generation: str
    population: str
    bounds: Bounds
    window_population: str
    pattern: _common_pb2.File
    view: PictureView
    inverted: bool
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, generation: _Optional[str] = ..., population: _Optional[str] = ..., bounds: _Optional[_Union[Bounds, _Mapping]] = ..., window_population: _Optional[str] = ..., pattern: _Optional[_Union[_common_pb2.File, _Mapping]] = ..., view: _Optional[_Union[PictureView, _Mapping]] = ..., inverted: _Optional[bool] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class LifeCycle(_message.Message):
    __slots__ = ("period", "dx", "dy")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    DX_FIELD_NUMBER: _ClassVar[int]
    DY_FIELD_NUMBER: _ClassVar[int]
    period: int
    dx: int
    dy: int
    def __init__(self, period: _Optional[int] = ..., dx: _Optional[int] = ..., dy: _Optional[int] = ...) -> None: ...

class StreamStepsRequest(_message.Message):
    __slots__ = ("step",)
    STEP_FIELD_NUMBER: _ClassVar[int]
    step: StepRequest
    def __init__(self, step: _Optional[_Union[StepRequest, _Mapping]] = ...) -> None: ...

class StreamStepsResponse(_message.Message):
    __slots__ = ("sample", "end")
    SAMPLE_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    sample: LifeSample
    end: StepResponse
    def __init__(self, sample: _Optional[_Union[LifeSample, _Mapping]] = ..., end: _Optional[_Union[StepResponse, _Mapping]] = ...) -> None: ...

class StepBatchRequest(_message.Message):
    __slots__ = ("device", "rule", "generations", "patterns", "random", "random_count", "max_period", "priority")
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    GENERATIONS_FIELD_NUMBER: _ClassVar[int]
    PATTERNS_FIELD_NUMBER: _ClassVar[int]
    RANDOM_FIELD_NUMBER: _ClassVar[int]
    RANDOM_COUNT_FIELD_NUMBER: _ClassVar[int]
    MAX_PERIOD_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    device: str
    rule: str
    generations: str
    patterns: _containers.RepeatedCompositeFieldContainer[_common_pb2.File]
    random: RandomBoard
    random_count: int
    max_period: int
    priority: _common_pb2.Priority
    def __init__(self, device: _Optional[str] = ..., rule: _Optional[str] = ..., generations: _Optional[str] = ..., patterns: _Optional[_Iterable[_Union[_common_pb2.File, _Mapping]]] = ..., random: _Optional[_Union[RandomBoard, _Mapping]] = ..., random_count: _Optional[int] = ..., max_period: _Optional[int] = ..., priority: _Optional[_Union[_common_pb2.Priority, str]] = ...) -> None: ...

class StepBatchResponse(_message.Message):
    __slots__ = ("rule", "populations", "periods", "execution", "inverted", "max_period", "warnings")
    RULE_FIELD_NUMBER: _ClassVar[int]
    POPULATIONS_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    INVERTED_FIELD_NUMBER: _ClassVar[int]
    MAX_PERIOD_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    rule: str
    populations: _containers.RepeatedScalarFieldContainer[int]
    periods: _containers.RepeatedScalarFieldContainer[int]
    execution: _common_pb2.Execution
    inverted: bool
    max_period: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, rule: _Optional[str] = ..., populations: _Optional[_Iterable[int]] = ..., periods: _Optional[_Iterable[int]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ..., inverted: _Optional[bool] = ..., max_period: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...
