from quern.v1 import common_pb2 as _common_pb2
from quern.v1 import data_pb2 as _data_pb2
from quern.v1 import idempotency_pb2 as _idempotency_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RunStepsRequest(_message.Message):
    __slots__ = ("device", "inputs", "steps", "fetch", "keep", "packed", "priority")
    class InputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Array
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Array, _Mapping]] = ...) -> None: ...
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    FETCH_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    PACKED_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    device: str
    inputs: _containers.MessageMap[str, Array]
    steps: _containers.RepeatedScalarFieldContainer[str]
    fetch: _containers.RepeatedScalarFieldContainer[str]
    keep: _containers.RepeatedScalarFieldContainer[str]
    packed: bool
    priority: _common_pb2.Priority
    def __init__(self, device: _Optional[str] = ..., inputs: _Optional[_Mapping[str, Array]] = ..., steps: _Optional[_Iterable[str]] = ..., fetch: _Optional[_Iterable[str]] = ..., keep: _Optional[_Iterable[str]] = ..., packed: _Optional[bool] = ..., priority: _Optional[_Union[_common_pb2.Priority, str]] = ...) -> None: ...

class RunStepsResponse(_message.Message):
    __slots__ = ("arrays", "execution", "warnings")
    class ArraysEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Array
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Array, _Mapping]] = ...) -> None: ...
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    arrays: _containers.MessageMap[str, Array]
    execution: _common_pb2.Execution
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, arrays: _Optional[_Mapping[str, Array]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class Array(_message.Message):
    __slots__ = ("element_type", "length", "handle", "data", "numbers", "integers")
    ELEMENT_TYPE_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    INTEGERS_FIELD_NUMBER: _ClassVar[int]
    element_type: _data_pb2.ElementType
    length: int
    handle: str
    data: bytes
    numbers: _containers.RepeatedScalarFieldContainer[float]
    integers: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, element_type: _Optional[_Union[_data_pb2.ElementType, str]] = ..., length: _Optional[int] = ..., handle: _Optional[str] = ..., data: _Optional[bytes] = ..., numbers: _Optional[_Iterable[float]] = ..., integers: _Optional[_Iterable[str]] = ...) -> None: ...
