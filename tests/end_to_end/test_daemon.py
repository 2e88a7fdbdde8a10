"""Discovery, health, the queue and shutdown."""

import json
import os
from pathlib import Path

import pytest
from harness import ENDLESS, FAKE_DRIVERS, ROOT, SMALL, Daemon, output_of, run, wait_until
from raw_grpc import RawClient, connect


def test_reflection_describes_every_service(daemon):
    listed = output_of(run("grpcurl", "-plaintext", daemon.address, "list")).split()
    for name in (
        "Collatz",
        "Data",
        "Device",
        "Formula",
        "Job",
        "Life",
        "Likelihood",
        "LikelihoodSession",
    ):
        assert f"quern.v1.{name}Service" in listed
    described = output_of(run("grpcurl", "-plaintext", daemon.address, "describe"))
    assert "rpc Check" in described
    assert "rpc WaitOperation" in described


def test_health(daemon):
    response = output_of(daemon.grpcurl("grpc.health.v1.Health/Check", {}))
    assert json.loads(response) == {"status": "SERVING"}


@pytest.mark.sanitize
def test_idle_reflection_streams_leave_threads_for_calls_health_and_reflection():
    with (
        Daemon(None, "--backends=cpu", "--max-calls=4") as daemon,
        connect(daemon.address) as socket,
    ):
        client = RawClient(socket)
        # More than the daemon has threads. Each waits for its answer, so it has one.
        for index in range(600):
            version = ("v1", "v1alpha")[index % 2]
            method = f"grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
            assert client.receive(client.send(method, b"\x3a\0", is_last=False))
        assert daemon.json(*SMALL)["generation"] == "1"
        assert daemon.call("grpc.health.v1.Health/Check", {}) == {"status": "SERVING"}


def test_a_long_call_shares_the_device_and_ends_with_its_caller(daemon, device):
    endless = daemon.start("--device", device, *ENDLESS)
    daemon.wait_for_queue(device, 1)
    assert daemon.json("--device", device, *SMALL)["generation"] == "1"
    endless.kill()
    endless.communicate()
    daemon.wait_for_queue(device, 0)


def test_a_deadline_ends_the_work(daemon, device):
    result = daemon.quern("--device", device, "--timeout", "0.3", *ENDLESS)
    assert "DEADLINE_EXCEEDED" in result.stderr
    daemon.wait_for_queue(device, 0)


def test_a_full_queue_refuses_and_shutdown_tells_running_calls_why(tmp_path):
    with Daemon(tmp_path, "--queue-capacity=1", "--shutdown-grace-seconds=0") as daemon:
        endless = daemon.start("--device", "cpu", *ENDLESS)
        daemon.wait_for_queue("cpu", 1)
        assert "RESOURCE_EXHAUSTED" in daemon.quern("--device", "cpu", *SMALL).stderr
    assert "UNAVAILABLE: the daemon is shutting down" in endless.communicate()[1]


def test_shutdown_lets_running_calls_finish_and_collect_large_results(tmp_path):
    large = ["life", "step", "--random", "1", "--rule", "B3/S23:T8192", "-n", "1000"]
    with Daemon(tmp_path, "--shutdown-grace-seconds=600") as daemon:
        call = daemon.start("--device", "cpu", *large, "-o", tmp_path / "result.rle")
        wait_until(lambda: daemon.metric('quern_queue_length{device="cpu"}') or call.poll() == 0)
    assert "1000" in call.communicate()[0]
    assert (tmp_path / "result.rle").stat().st_size > 1 << 20


@pytest.mark.sanitize
def test_a_draining_daemon_is_unready_and_takes_no_new_calls(tmp_path):
    with Daemon(tmp_path, "--shutdown-grace-seconds=600") as daemon:
        endless = daemon.start("--device", "cpu", *ENDLESS)
        daemon.wait_for_queue("cpu", 1)
        daemon.process.terminate()
        wait_until(lambda: "shutting down" in daemon.quern(*SMALL).stderr)
        assert daemon.call("grpc.health.v1.Health/Check", {}) == {"status": "NOT_SERVING"}
        endless.kill()
        endless.communicate()
        assert daemon.exit_status() == 0


def test_idle_handles_expire_and_free_device_memory(tmp_path):
    with Daemon(tmp_path, "--handle-idle-seconds=0.1") as daemon:
        request = {"device": "opencl:0", "random": {}, "rule": "B3/S23:T64", "keep_board": True}
        assert "boards/" in output_of(daemon.grpcurl("quern.v1.LifeService/Step", request))
        wait_until(lambda: daemon.metric("quern_handles") == 0)
        wait_until(lambda: daemon.metric('quern_device_memory_used_bytes{device="opencl:0"}') == 0)


@pytest.mark.parametrize("flag", ["--listen", "--metrics-listen"])
def test_a_port_in_use_is_an_error(daemon, flag):
    addresses = {"--listen": "127.0.0.1:0", "--metrics-listen": "off", flag: daemon.address}
    result = run("quernd", "--backends=cpu", *(f"{k}={v}" for k, v in addresses.items()))
    assert result.returncode == 1
    assert f"on {daemon.address}" in result.stderr


def test_programs_survive_a_restart_and_damaged_ones_are_rebuilt(tmp_path):
    def step():
        with Daemon(tmp_path) as daemon:
            population = daemon.json("--device", "opencl:0", *SMALL)["population"]
            series = 'quern_program_requests_total{device="opencl:0",source="compiler"}'
            return population, daemon.metric(series)

    population, compiled = step()
    assert compiled == 5  # With those of the known-answer test.
    assert step() == (population, 0)
    damaged = next((tmp_path / "programs").glob("*-program"))
    damaged.write_bytes(damaged.read_bytes()[:-9] + b"scribbled")
    assert step() == (population, 1)


def unavailable(daemon):
    return {each["id"]: each["reason"] for each in daemon.json("devices")["unavailable"]}


@pytest.mark.parametrize(
    ("driver", "problem"),
    [
        (FAKE_DRIVERS / "libmismatched_cuda.so", "CUDA could not start"),
        (ROOT / "LICENSE", "invalid ELF header"),
    ],
)
def test_a_broken_cuda_driver_is_reported_and_the_rest_serves(tmp_path, driver, problem):
    (tmp_path / "libcuda.so.1").symlink_to(driver)
    with Daemon(tmp_path, env={"LD_LIBRARY_PATH": str(tmp_path)}) as daemon:
        reason = unavailable(daemon)["cuda"]
        assert problem in reason
        assert reason in daemon.quern("--device", "cuda:0", *SMALL).stderr
        assert daemon.json(*SMALL)["execution"]["device"] == "cpu"


def test_a_device_without_doubles_is_reported_and_the_rest_serves(tmp_path):
    (tmp_path / "single.icd").write_text(str(FAKE_DRIVERS / "libsingle_precision_opencl.so"))
    (tmp_path / "missing.icd").write_text("libmissing.so")
    (tmp_path / "pocl.icd").symlink_to(Path(os.environ["OCL_ICD_VENDORS"]) / "pocl.icd")
    with Daemon(tmp_path, env={"OCL_ICD_VENDORS": str(tmp_path)}) as daemon:
        reasons = [reason for name, reason in unavailable(daemon).items() if "opencl" in name]
        assert reasons == ["Toy GPU has no double precision (FP64)"]
        pocl = daemon.json("devices")["devices"][-1]["id"]
        assert daemon.json("--device", pocl, *SMALL)["execution"]["device"].startswith("opencl")


def test_no_opencl_driver_is_reported(tmp_path):
    with Daemon(tmp_path, env={"OCL_ICD_VENDORS": str(tmp_path)}) as daemon:
        assert str(tmp_path) in unavailable(daemon)["opencl"]
