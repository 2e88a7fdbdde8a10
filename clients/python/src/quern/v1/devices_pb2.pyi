import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PingRequest(_message.Message):
    __slots__ = ("payload",)
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    payload: bytes
    def __init__(self, payload: _Optional[bytes] = ...) -> None: ...

class PingResponse(_message.Message):
    __slots__ = ("payload", "warnings")
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    payload: bytes
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, payload: _Optional[bytes] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class StreamPingsRequest(_message.Message):
    __slots__ = ("payload",)
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    payload: bytes
    def __init__(self, payload: _Optional[bytes] = ...) -> None: ...

class StreamPingsResponse(_message.Message):
    __slots__ = ("payload", "warnings")
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    payload: bytes
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, payload: _Optional[bytes] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class ListDevicesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListDevicesResponse(_message.Message):
    __slots__ = ("devices", "unavailable", "version", "warnings")
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    UNAVAILABLE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    devices: _containers.RepeatedCompositeFieldContainer[Device]
    unavailable: _containers.RepeatedCompositeFieldContainer[UnavailableDevice]
    version: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, devices: _Optional[_Iterable[_Union[Device, _Mapping]]] = ..., unavailable: _Optional[_Iterable[_Union[UnavailableDevice, _Mapping]]] = ..., version: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class Device(_message.Message):
    __slots__ = ("id", "name", "runtime", "accelerator", "compute_units", "memory_bytes", "queue_length", "same_card_as")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RUNTIME_FIELD_NUMBER: _ClassVar[int]
    ACCELERATOR_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_UNITS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    QUEUE_LENGTH_FIELD_NUMBER: _ClassVar[int]
    SAME_CARD_AS_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    runtime: str
    accelerator: bool
    compute_units: int
    memory_bytes: int
    queue_length: int
    same_card_as: str
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., runtime: _Optional[str] = ..., accelerator: _Optional[bool] = ..., compute_units: _Optional[int] = ..., memory_bytes: _Optional[int] = ..., queue_length: _Optional[int] = ..., same_card_as: _Optional[str] = ...) -> None: ...

class UnavailableDevice(_message.Message):
    __slots__ = ("id", "reason")
    ID_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    id: str
    reason: str
    def __init__(self, id: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class ListUsageRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListUsageResponse(_message.Message):
    __slots__ = ("identity", "administrator", "usage", "warnings")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    ADMINISTRATOR_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    identity: str
    administrator: bool
    usage: _containers.RepeatedCompositeFieldContainer[Usage]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, identity: _Optional[str] = ..., administrator: _Optional[bool] = ..., usage: _Optional[_Iterable[_Union[Usage, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class Usage(_message.Message):
    __slots__ = ("identity", "active_call_count", "finished_call_count", "host_memory_bytes", "device_memory_bytes", "handle_count", "queued_job_count", "running_job_count", "done_job_count", "stored_bytes", "device_duration")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_CALL_COUNT_FIELD_NUMBER: _ClassVar[int]
    FINISHED_CALL_COUNT_FIELD_NUMBER: _ClassVar[int]
    HOST_MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    DEVICE_MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    HANDLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    QUEUED_JOB_COUNT_FIELD_NUMBER: _ClassVar[int]
    RUNNING_JOB_COUNT_FIELD_NUMBER: _ClassVar[int]
    DONE_JOB_COUNT_FIELD_NUMBER: _ClassVar[int]
    STORED_BYTES_FIELD_NUMBER: _ClassVar[int]
    DEVICE_DURATION_FIELD_NUMBER: _ClassVar[int]
    identity: str
    active_call_count: int
    finished_call_count: int
    host_memory_bytes: int
    device_memory_bytes: int
    handle_count: int
    queued_job_count: int
    running_job_count: int
    done_job_count: int
    stored_bytes: int
    device_duration: _duration_pb2.Duration
    def __init__(self, identity: _Optional[str] = ..., active_call_count: _Optional[int] = ..., finished_call_count: _Optional[int] = ..., host_memory_bytes: _Optional[int] = ..., device_memory_bytes: _Optional[int] = ..., handle_count: _Optional[int] = ..., queued_job_count: _Optional[int] = ..., running_job_count: _Optional[int] = ..., done_job_count: _Optional[int] = ..., stored_bytes: _Optional[int] = ..., device_duration: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...
