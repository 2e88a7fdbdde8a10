import pytest
from harness import Daemon

import quern


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("state"), "--backends=cpu", "--shared-memory") as shared:
        yield shared


@pytest.fixture
def client(daemon):
    with quern.Client(daemon.address) as connected:
        yield connected


@pytest.fixture
def handle_count(daemon):
    """How many more handles the daemon holds than it did when the test began."""
    before = daemon.metric("quern_handles")
    return lambda: daemon.metric("quern_handles") - before
