import importlib
import pkgutil

import pytest
from google.protobuf import descriptor_pool, json_format
from google.protobuf.message_factory import GetMessageClass
from harness import ROOT

import quern.v1
from quern._methods import is_idempotent, method_taking
from quern.v1 import idempotency_pb2, jobs_pb2

LINES = (ROOT / "tests/clients/idempotency.txt").read_text().splitlines()
CASES = [line.split(maxsplit=2) for line in LINES if line and not line.startswith("#")]
FILES = [
    importlib.import_module(f"quern.v1.{module.name}").DESCRIPTOR
    for module in pkgutil.iter_modules(quern.v1.__path__)
]
METHODS = [m for file in FILES for each in file.services_by_name.values() for m in each.methods]


@pytest.mark.parametrize(("answer", "type_name", "fields"), CASES)
def test_the_cases_that_all_clients_share(answer, type_name, fields):
    request = GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(type_name))()
    json_format.Parse(fields, request)
    # This client alone retries a step from a resident board.
    assert is_idempotent(request) == (answer == "yes" or "board_handle" in fields)


def test_every_rule_names_what_its_request_has():
    ruled = [each for each in METHODS if each.GetOptions().HasExtension(idempotency_pb2.idempotent)]
    assert ruled
    for method in ruled:
        options, fields = method.GetOptions(), method.input_type.fields_by_name
        rule = options.Extensions[idempotency_pb2.idempotent]
        assert not options.HasField("idempotency_level"), method.name
        assert not rule.if_set or rule.if_set in fields
        for condition in rule.unless:
            field = fields[condition.field]
            assert not condition.value or condition.value in field.enum_type.values_by_name
        if rule.same_as:
            held = fields[rule.same_as].message_type
            assert held is jobs_pb2.Work.DESCRIPTOR or method_taking(held)


def test_every_method_is_found_by_its_request():
    assert [method_taking(method.input_type) for method in METHODS] == METHODS


def test_every_kind_of_work_has_a_result_class():
    for field in jobs_pb2.Work.DESCRIPTOR.fields:
        assert (
            method_taking(field.message_type).output_type.full_name in quern.work.Result._by_message
        )
