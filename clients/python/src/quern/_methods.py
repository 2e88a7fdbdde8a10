"""What the protos declare about the daemon's methods, read from their descriptors."""

import functools
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import Message

from quern.v1 import idempotency_pb2, jobs_pb2

# Unlike the other clients, this one also retries a step from a resident board. That is safe, since
# a board never changes, and it helps when only the connection was lost.
_IGNORED_CONDITIONS = {"quern.v1.StepRequest.board_handle"}


@functools.cache
def method_taking(request_type: Any) -> MethodDescriptor | None:
    """The first method whose request has this descriptor. Both are declared in the same file."""
    services = request_type.file.services_by_name.values()
    methods = (method for service in services for method in service.methods)
    return next((method for method in methods if method.input_type is request_type), None)


def is_idempotent(request: Message) -> bool:
    """Whether a request may be sent again when the daemon may already have carried it out.

    It may not unless its method says so, as proto/quern/v1/idempotency.proto describes.
    """
    if isinstance(request, jobs_pb2.Work):
        chosen = request.WhichOneof("request")
        return chosen is not None and is_idempotent(getattr(request, chosen))
    method = method_taking(request.DESCRIPTOR)
    if method is None:
        return False
    options: Any = method.GetOptions()
    if options.HasExtension(idempotency_pb2.idempotent):
        return _follows(request, options.Extensions[idempotency_pb2.idempotent])
    file_options: Any = idempotency_pb2.DESCRIPTOR.GetOptions()
    return bool(
        options.idempotency_level != MethodOptions.IDEMPOTENCY_UNKNOWN
        or method.full_name in file_options.Extensions[idempotency_pb2.idempotent_imported_methods]
    )


def _follows(request: Message, rule: idempotency_pb2.IdempotencyRule) -> bool:
    return (
        not any(_meets(request, each.field, each.value) for each in rule.unless)
        and (not rule.if_set or _meets(request, rule.if_set))
        and (not rule.same_as or is_idempotent(getattr(request, rule.same_as)))
    )


def _meets(request: Message, name: str, enum_value: str = "") -> bool:
    field: Any = request.DESCRIPTOR.fields_by_name[name]
    if field.full_name in _IGNORED_CONDITIONS:
        return False
    if enum_value:
        return bool(getattr(request, name) == field.enum_type.values_by_name[enum_value].number)
    return request.HasField(name) if field.has_presence else bool(getattr(request, name))
