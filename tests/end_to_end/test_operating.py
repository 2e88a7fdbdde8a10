"""Configuration, logs and metrics."""

import json
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from harness import ENDLESS, ROOT, SMALL, Daemon, output_of, run
from raw_grpc import connect

MANUAL = (ROOT / "docs/operations.md").read_text()


def cpu_threads(*flags, **env):
    with Daemon(None, *flags, env=env) as daemon:
        return daemon.json("devices")["devices"][0]["compute_units"]


def test_flags_override_the_environment_which_overrides_the_file(tmp_path):
    config = tmp_path / "quernd.toml"
    text = '# Shared node\r\nbackends = ["cpu"]\r\ncpu_threads = 3\r\nmax-host-memory = "1GiB"\r\n'
    config.write_text(text, encoding="utf-8-sig")
    assert cpu_threads("--config", config) == 3
    assert cpu_threads(QUERND_CONFIG=str(config), QUERND_CPU_THREADS="4") == 4
    assert cpu_threads("--config", config, "--cpu-threads=5", QUERND_CPU_THREADS="4") == 5


@pytest.mark.parametrize(
    ("line", "variables", "problem"),
    [
        ("token-fiel = 'x'", {}, "token-fiel"),
        ("max-calls = 0", {}, "max-calls"),
        ("", {"QUERND_MAX_CALLS": "0"}, "max-calls"),
        ("", {"QUERND_MAX_HOST_MEMORY": "lots"}, "max-host-memory"),
    ],
)
def test_a_bad_setting_stops_the_start(tmp_path, monkeypatch, line, variables, problem):
    (tmp_path / "quernd.toml").write_text(line)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    quiet = ["--listen=127.0.0.1:0", "--metrics-listen=off", "--stop-on-stdin-close"]
    result = run("quernd", *quiet, "--config", tmp_path / "quernd.toml", input="")
    assert result.returncode == 2
    assert problem in result.stderr


def test_the_manual_lists_every_flag():
    flags = set(re.findall(r"^\s+(--[a-z-]+)", output_of(run("quernd", "--help")), re.MULTILINE))
    assert set(re.findall(r"^\| `(--[a-z-]+)`", MANUAL, re.MULTILINE)) == flags - {"--version"}


def test_logs_are_json_with_request_ids_and_without_callers_data(tmp_path):
    step = "quern.v1.LifeService/Step"
    with Daemon(tmp_path, "--backends=cpu") as daemon:
        daemon.grpcurl(step, {"rule": "private words", "random": {}}, "-H", 'x-request-id: my"id\\')
        answer = daemon.grpcurl("quern.v1.DeviceService/Ping", {}, "-v").stdout
        job = daemon.submit(*SMALL)
        daemon.json("jobs", "wait", job)
    lines = [json.loads(line) for line in daemon.log().splitlines()]
    calls = {line["request_id"]: line for line in lines if "method" in line}
    assert calls['my"id\\']["reason"] == "INVALID_RULE"
    assert calls[re.search(r"x-request-id: (\w+)", answer)[1]]["method"] == "DeviceService/Ping"
    events = {line["event"] for line in lines if line.get("job") == job}
    assert events == {"job submitted", "job running", "job ended"}
    assert "private" not in daemon.log()


def test_a_failed_job_logs_its_reason_and_not_its_message(tmp_path):
    with Daemon(tmp_path, "--backends=cpu") as daemon:
        job = daemon.submit("collatz", "verify", "1", "1e6", "--step-limit", "1")
        message = daemon.quern("jobs", "wait", job).stderr.strip().rpartition(": ")[2]
    assert daemon.events("job ended")[0]["reason"] == "INVALID_STEP_LIMIT"
    assert message not in daemon.log()


@pytest.mark.parametrize("verbosity", ["ERROR", "NONE", "DEBUG"])
def test_grpcs_verbosity_does_not_set_the_daemons(verbosity):
    for level, count in (("info", 1), ("error", 0)):
        flags = ["--backends=cpu", f"--log-level={level}"]
        with Daemon(None, *flags, env={"GRPC_VERBOSITY": verbosity}) as daemon:
            daemon.json(*SMALL)
        assert daemon.log().count('"method":"LifeService/Step"') == count


def test_idle_connections_do_not_stall_metrics():
    with Daemon(None, "--backends=cpu") as daemon, ExitStack() as stack:

        def send(request):
            connection = stack.enter_context(connect(daemon.metrics_address))
            connection.sendall(request)
            return connection.makefile("rb")

        for index in range(300):
            send(b"GET /met" * (index % 2))
        assert b"\nquern_build_info" in send(b"GET /metrics?x HTTP/1.1\r\nHost: a\r\n\r\n").read()
        assert send(b"HEAD /metrics HTTP/1.0\r\n\r\n").read().endswith(b"\r\n\r\n")
        assert b" 404 " in send(b"GET /other HTTP/1.1\r\n\r\n").readline()
        assert b" 501 " in send(b"\xff\0\n\n").readline()


def test_a_log_that_nobody_reads_stops_nothing(tmp_path):
    socket = f"unix:{tmp_path}/s"
    command = ["quernd", "--listen", socket, "--metrics-listen=off", "--stop-on-stdin-close"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, "--backends=cpu"], pipesize=4096, **pipes) as daemon:
        daemon.stdout.readline()
        report = json.loads(
            output_of(run("quern", "--server", socket, "--json", "load", "--seconds=1"))
        )
        assert report["call"]["failures"] == {}
        daemon.stdin.close()
        assert daemon.wait(timeout=60) == 0


@pytest.mark.skipif(not shutil.which("promtool"), reason="no promtool; see tools/fetch_peers.sh")
def test_metrics_pass_promtool(daemon):
    daemon.json("jobs", "wait", daemon.submit(*SMALL))
    output_of(run("promtool", "check", "metrics", input=daemon.metrics()))


def test_metrics_are_right_and_are_all_in_the_manual(tmp_path):
    with Daemon(tmp_path, "--running-jobs=1") as daemon:
        daemon.json("--device", "opencl:0", *SMALL)
        daemon.quern(*SMALL[:-1], "x")
        daemon.json("jobs", "wait", daemon.submit("collatz", "verify", "1", "1001"))
        for _ in range(3):
            daemon.submit("--device", "cpu", *ENDLESS)
        daemon.wait_for_queue("cpu", 1)
        for series, value in {
            'quern_calls_total{code="OK",method="LifeService/Step"}': 1,
            'quern_calls_total{code="INVALID_ARGUMENT",method="LifeService/Step"}': 1,
            'quern_phase_seconds_count{device="opencl:0",phase="compile",workload="life"}': 1,
            'quern_work_total{device="cpu",unit="numbers",workload="collatz"}': 1000,
            'quern_jobs_ended_total{code="OK",workload="collatz"}': 1,
            'quern_jobs{state="queued"}': 2,
            'quern_jobs{state="running"}': 1,
        }.items():
            assert daemon.metric(series) == value, series
        metrics = daemon.metrics()
    documented = set(re.findall(r"`(quern_\w+)`", MANUAL))
    served = set(re.findall(r"^# TYPE (quern_\w+)", metrics, re.MULTILINE))
    assert served <= documented
    assert all(name.startswith("quern_gpu_") for name in documented - served)
