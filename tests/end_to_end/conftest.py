import pytest
from harness import DEVICES, Daemon


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("state")) as shared:
        yield shared


@pytest.fixture(scope="session", params=DEVICES)
def device(request):
    return request.param
