from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
IDEMPOTENT_IMPORTED_METHODS_FIELD_NUMBER: _ClassVar[int]
idempotent_imported_methods: _descriptor.FieldDescriptor
IDEMPOTENT_FIELD_NUMBER: _ClassVar[int]
idempotent: _descriptor.FieldDescriptor

class IdempotencyRule(_message.Message):
    __slots__ = ("unless", "if_set", "same_as")
    UNLESS_FIELD_NUMBER: _ClassVar[int]
    IF_SET_FIELD_NUMBER: _ClassVar[int]
    SAME_AS_FIELD_NUMBER: _ClassVar[int]
    unless: _containers.RepeatedCompositeFieldContainer[FieldCondition]
    if_set: str
    same_as: str
    def __init__(self, unless: _Optional[_Iterable[_Union[FieldCondition, _Mapping]]] = ..., if_set: _Optional[str] = ..., same_as: _Optional[str] = ...) -> None: ...

class FieldCondition(_message.Message):
    __slots__ = ("field", "value")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    field: str
    value: str
    def __init__(self, field: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
