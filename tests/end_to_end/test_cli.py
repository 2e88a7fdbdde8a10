"""The command line, with the private daemon that it starts when no server is named."""

import subprocess

import pytest
from harness import ENDLESS, EXAMPLES, output_of, run, wait_until


@pytest.fixture(autouse=True)
def _no_server(monkeypatch, tmp_path):
    monkeypatch.delenv("QUERN_SERVER", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_the_demo_shows_its_results():
    shown = output_of(run(EXAMPLES / "demo.sh"))
    for result in ("lnL -", "population      213", "60342610919632 from 6631675", '"G","H"'):
        assert result in shown


def test_formulas_read_standard_input_and_may_start_in_row_1():
    formulas = ["--formula", "C1=A1*B1", "--formula", 'D2=C1&","&C2']
    result = run("quern", "formula", "-", *formulas, input="2,3\n4,0.5\n")
    assert output_of(result) == '"C","D"\n6,\n2,"6,2"\n'


def test_the_server_may_come_from_the_environment(daemon, monkeypatch):
    monkeypatch.setenv("QUERN_SERVER", daemon.address)
    series = 'quern_calls_total{code="OK",method="DeviceService/ListDevices"}'
    before = daemon.metric(series) or 0
    assert output_of(run("quern", "devices")).startswith("cpu ")
    assert daemon.metric(series) == before + 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["collatz", "verify", "9", "3"], 1, "INVALID_ARGUMENT: range"),
        (["life", "step", "absent.rle", "-n", "1"], 1, "cannot read absent.rle"),
        (["life", "step", EXAMPLES, "-n", "1"], 1, "Is a directory"),
        (["life", "step", EXAMPLES / "gun.rle", "-n", "1", "-o", "/dev/full"], 1, "cannot write"),
        (["life", "step", EXAMPLES / "gun.rle", "-n", "1", "-o", "x.doc"], 2, "name a .rle or "),
        (["--server", "unix:absent", "devices"], 1, "UNAVAILABLE"),
        (["collatz", "verify", "1"], 2, "END is required"),
    ],
)
def test_errors_go_to_standard_error(arguments, status, message):
    result = run("quern", *arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_a_private_daemon_does_not_outlive_a_killed_client(tmp_path):
    command = ["quern", "--device=opencl:0", *ENDLESS]
    client = subprocess.Popen(command, stderr=subprocess.PIPE)
    try:
        wait_until(lambda: any(tmp_path.glob("quern/programs/*")))  # The daemon is at work.
    finally:
        client.kill()
    client.communicate(timeout=60)  # The daemon holds this pipe open for as long as it lives.
