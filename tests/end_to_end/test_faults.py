"""Devices that fail, through tests/fake_drivers/faulty_opencl.cc."""

import signal
import subprocess

import pytest
from harness import ENDLESS, FAKE_DRIVERS, SMALL, Daemon, wait_until

POISON = ["--device", "opencl:0", *SMALL]
DEVICE_LOST = 3


@pytest.fixture
def fault(tmp_path):
    return tmp_path / "fault"


def faulty_daemon(fault):
    library = FAKE_DRIVERS / "libfaulty_opencl.so"
    return Daemon(fault.parent, env={"LD_PRELOAD": str(library), "QUERN_FAULT_FILE": str(fault)})


def test_a_device_that_gives_wrong_answers_never_serves(fault):
    fault.write_text("wrong")
    with faulty_daemon(fault) as daemon:
        assert "failed the known-answer test" in daemon.quern(*POISON).stderr
        assert daemon.metric('quern_device_available{device="opencl:0"}') == 0
        assert daemon.json(*SMALL)["generation"] == "1"


def test_a_passing_fault_fails_only_its_own_call_or_job(fault):
    with faulty_daemon(fault) as daemon:
        fault.write_text("fail step_raster")
        assert "INTERNAL: OpenCL could not launch" in daemon.quern(*POISON).stderr
        assert "could not launch" in daemon.quern("jobs", "wait", daemon.submit(*POISON)).stderr
        assert daemon.metric('quern_device_memory_used_bytes{device="opencl:0"}') == 0
        fault.unlink()
        assert daemon.json(*POISON)["generation"] == "1"


def test_a_lost_device_turns_health_off_and_ends_the_daemon_but_no_job(fault):
    with faulty_daemon(fault) as daemon:
        bystander = daemon.submit("--device", "cpu", *ENDLESS)
        watch = ["grpcurl", "-plaintext", daemon.address, "grpc.health.v1.Health/Watch"]
        with subprocess.Popen(watch, stdout=subprocess.PIPE, text=True) as health:
            wait_until(lambda: '"SERVING"' in health.stdout.readline())
            fault.write_text("break step_raster")
            assert "opencl:0 is lost" in daemon.quern(*POISON).stderr
            assert daemon.exit_status() == DEVICE_LOST
            assert "NOT_SERVING" in health.stdout.read()
        daemon.restart()
        wait_until(lambda: daemon.state(bystander) == "RUNNING")
        assert daemon.job(bystander)["crash_count"] == 0


@pytest.mark.parametrize(("kind", "status"), [("break", DEVICE_LOST), ("crash", -signal.SIGABRT)])
def test_a_job_that_kills_the_daemon_three_times_fails_alone(fault, kind, status):
    with faulty_daemon(fault) as daemon:
        bystander = daemon.submit("--device", "cpu", *ENDLESS)
        poison = daemon.submit("--device", "opencl:0", *ENDLESS)
        fault.write_text(f"{kind} step_raster")
        for _ in range(3):
            assert daemon.exit_status() == status
            daemon.restart()
        assert (
            "ABORTED: the daemon died of this job 3" in daemon.quern("jobs", "wait", poison).stderr
        )
        wait_until(lambda: daemon.state(bystander) == "RUNNING")
        assert daemon.job(bystander)["crash_count"] == 0
