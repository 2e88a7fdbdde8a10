"""Where the command line and the BEAGLE library send a token. Nothing here leaves loopback."""

import sys
from pathlib import Path

import pytest
from harness import Daemon, output_of, run
from mock_proxy import PROXY_VARIABLES, MockProxy

TOKEN = "0123456789abcdef" * 3
# Prints how many devices the library, and so its relay, finds.
LIST_RESOURCES = """
import ctypes, sys
from beagle_api import QUERNS
library = ctypes.CDLL(str(QUERNS))
library.beagleGetResourceList.restype = ctypes.POINTER(ctypes.c_int * 4)
resources = library.beagleGetResourceList()
print(resources.contents[2] if resources else 0)
"""


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    (folder / "tokens").write_text(f"tester {TOKEN}\n")
    flags = ["--backends=cpu", f"--token-file={folder}/tokens"]
    with Daemon(None, *flags) as over_tcp, Daemon(None, *flags) as over_unix:
        over_unix.stop()
        over_unix.address = f"unix:{folder}/socket"
        over_unix.restart()
        yield over_tcp.address, over_unix.address


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("QUERN_TOKEN", TOKEN)


def list_resources(*launcher):
    return run(*launcher, sys.executable, "-c", LIST_RESOURCES, cwd=Path(__file__).parent)


@pytest.mark.parametrize("variable", PROXY_VARIABLES)
def test_this_host_is_never_reached_through_a_proxy(guarded, monkeypatch, variable):
    over_tcp, over_unix = guarded
    assert over_unix.startswith("unix:")
    with MockProxy(monkeypatch, variable) as proxy:
        for address in [*proxy.spellings_of(over_tcp), over_unix]:
            assert "cpu" in output_of(run("quern", "--server", address, "devices"))
        monkeypatch.setenv("QUERN_SERVER", over_tcp)
        assert output_of(list_resources()) == "1\n"
        assert proxy.connections == 0


def test_a_token_for_another_host_is_refused_before_any_connection(monkeypatch):
    monkeypatch.setenv("QUERN_SERVER", "quern.invalid:7440")
    with MockProxy(monkeypatch, "grpc_proxy") as proxy:
        for result in (run("quern", "devices"), run("quern", "exec", "true"), list_resources()):
            assert "QUERN_ALLOW_CLEARTEXT_TOKEN=1" in result.stderr
            assert TOKEN not in result.stderr
        assert proxy.connections == 0


def test_the_flag_allows_it_and_reaches_the_library(guarded, monkeypatch):
    for variable in PROXY_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    # Naming a name server makes this count as another host. An address needs no look-up.
    quern = ["quern", "--server", f"dns://127.0.0.1:1/{guarded[0]}"]
    assert "clear text" in run(*quern, "devices").stderr
    assert output_of(list_resources(*quern, "--allow-cleartext-token", "exec", "--")) == "1\n"
    monkeypatch.setenv("QUERN_ALLOW_CLEARTEXT_TOKEN", "1")
    assert "cpu" in output_of(run(*quern, "devices"))
