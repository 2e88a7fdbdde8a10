import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2
from harness import Daemon, wait_until

import quern
from quern import errors


class FailingServer(grpc.GenericRpcHandler):
    """Fails as `failures` says, in turn, and then gives empty responses."""

    def __init__(self):
        self.failures, self.requests = [], []

    def service(self, _details):
        return grpc.unary_unary_rpc_method_handler(self.answer)

    def answer(self, request, context):
        self.requests.append(request)
        if not self.failures:
            return b""
        code, retry_ms = self.failures.pop(0)
        status = status_pb2.Status()
        if retry_ms:
            retry = error_details_pb2.RetryInfo(retry_delay={"nanos": retry_ms * 10**6})
            status.details.add().Pack(retry)
        context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
        context.abort(code, "as planned")


@pytest.fixture
def failing():
    handler = FailingServer()
    server = grpc.server(ThreadPoolExecutor(1), [handler])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with quern.Client(f"127.0.0.1:{port}") as handler.client:
        yield handler
    server.stop(0)


REFUSAL = grpc.StatusCode.RESOURCE_EXHAUSTED, 1
OUTAGE = grpc.StatusCode.UNAVAILABLE, None
TOO_LARGE = grpc.StatusCode.RESOURCE_EXHAUSTED, None


def test_refusals_and_outages_are_retried(failing):
    failing.failures = [REFUSAL, OUTAGE]
    failing.client.ping()
    assert len(failing.requests) == 3


def test_an_outage_does_not_repeat_a_call_that_makes_a_handle(failing):
    failing.failures = [REFUSAL, OUTAGE]
    with pytest.raises(errors.UnavailableError):
        failing.client.life.board("o!")
    assert len(failing.requests) == 2


@pytest.mark.parametrize(
    ("failure", "options"),
    [(TOO_LARGE, {}), (REFUSAL, {"retry_seconds": 0}), ((REFUSAL[0], 999), {"timeout": 0.9})],
)
def test_there_is_no_retry_that_cannot_help(failing, failure, options):
    failing.failures = [failure]
    with pytest.raises(errors.ResourceExhaustedError):
        failing.client.with_options(**options).ping()


def test_a_submission_is_repeated_with_the_same_id(failing):
    failing.failures = [OUTAGE]
    failing.client.collatz.scan.submit(1, 9)
    failing.client.collatz.scan.submit(1, 9)
    first, repeated, another = failing.requests
    assert first == repeated != another


def test_a_token_file_as_an_editor_saves_it(tmp_path):
    token = "0123456789abcdef" * 2
    (tmp_path / "tokens").write_text(f"analyst {token}\n")
    (tmp_path / "mine").write_text(f"\ufeff{token} \r\n")
    with Daemon(None, "--backends=cpu", f"--token-file={tmp_path}/tokens") as daemon:
        assert quern.Client(daemon.address, token_file=tmp_path / "mine").ping(b"x") == b"x"
        with pytest.raises(errors.UnauthenticatedError) as caught:
            quern.Client(daemon.address).ping()
    assert caught.value.reason == "MISSING_TOKEN"
    with pytest.raises(ValueError, match="no name before it"):
        quern.Client(token_file=tmp_path / "tokens")


def test_a_misspelt_variable_does_not_decide_on_tls(monkeypatch):
    monkeypatch.setenv("QUERN_TLS", "ture")
    with pytest.raises(ValueError, match="QUERN_TLS must be 1 or 0"):
        quern.Client()


def test_round_robin_reaches_every_daemon(daemon):
    with Daemon(None, "--backends=cpu") as other:
        client = quern.Client(f"ipv4:{daemon.address},{other.address}", round_robin=True)
        calls = 'quern_calls_total{code="OK",method="CollatzService/CountSurvivors"}'

        def both_have_served():
            assert client.collatz.survivors(4).survivors == 3
            return daemon.metric(calls) and other.metric(calls)

        wait_until(both_have_served)


def test_a_private_daemon_ends_with_its_client(monkeypatch):
    monkeypatch.setenv("QUERND_TOKEN_FILE", "/meant/for/another")
    with quern.local("--backends=cpu") as client:
        socket = Path(client.address.removeprefix("unix:"))
        assert client.collatz.trajectory(27).delay == 111
        assert socket.parent.stat().st_mode & 0o077 == 0
    assert not socket.parent.exists()


def test_a_private_daemon_ends_with_a_killed_process():
    program = (
        "import os, quern; c = quern.local('--backends=cpu');"
        "print(c.address, flush=True); os.kill(os.getpid(), 9)"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(quern.__file__).parents[1])}
    # The daemon shares the standard error, so this also waits for it.
    ended = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, timeout=120
    )
    assert ended.returncode == -9, ended.stderr
    with pytest.raises(errors.UnavailableError):
        quern.Client(ended.stdout.decode().strip(), retry_seconds=0).ping()


def test_polling_on_the_calling_thread_is_for_the_client_and_not_its_daemon(tmp_path):
    spy = tmp_path / "quernd"
    spy.write_text('#!/bin/sh\necho "daemon [$GRPC_EXPERIMENTS]" >&2; exec quernd "$@"')
    spy.chmod(0o755)
    program = (
        "import os, quern; quern.poll_on_calling_threads();"
        f"c = quern.local('--backends=cpu', program='{spy}');"
        "print(os.environ['GRPC_EXPERIMENTS'], c.collatz.trajectory(27).delay)"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(quern.__file__).parents[1])}
    environment.pop("GRPC_EXPERIMENTS", None)
    ended = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, timeout=120
    )
    # gRPC would complain of a setting that it no longer knows.
    assert (ended.stdout, ended.stderr) == (b"-event_engine_client 111\n", b"daemon []\n")


def test_a_private_daemon_that_cannot_start_says_so():
    with pytest.raises(errors.UnavailableError, match="status 2"):
        quern.local("--no-such-flag")
    with pytest.raises(FileNotFoundError, match="on PATH"):
        quern.local(program="no-such-program")
