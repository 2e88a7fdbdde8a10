"""The daemon's own reflection service, which needs no token."""

import pytest
from raw_grpc import RawClient, connect

LIST_SERVICES = b"\x3a\0"
# Field 15 is unknown to the request. Each of these takes eight times its size once decoded.
UNKNOWN_FIELD = b"\x78\0"


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_only_small_requests_are_decoded(daemon, version):
    method = f"grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
    with connect(daemon.address) as socket:
        client = RawClient(socket)
        listed = client.receive(client.send(method, LIST_SERVICES + UNKNOWN_FIELD * 10))
        assert b"quern.v1.ArrayService" in listed
        assert f"grpc.reflection.{version}.ServerReflection".encode() in listed
        assert client.receive(client.send(method, LIST_SERVICES + UNKNOWN_FIELD * 4000)) is None
