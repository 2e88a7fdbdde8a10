"""Admission under load, and memory afterwards."""

import json

import pytest
from harness import ENDLESS, SMALL, Daemon, wait_until

MIB = 1 << 20


def load(daemon, folder, work, *flags):
    (folder / "work.json").write_text(json.dumps(work))
    return daemon.json("load", "--work", folder / "work.json", *flags)["work"]


def board(side, generations="1"):
    return ["life", "step", "--random", "1", "--rule", f"B2/S:T{side}", "-n", generations]


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ("--queue-capacity=8", "QUEUE_FULL"),
        ("--max-calls=8", "QUEUE_FULL"),
        ("--max-queued-bytes=512KiB", "QUEUE_FULL"),
        ("--max-host-memory=48MiB", "MEMORY_BUSY"),
    ],
)
def test_tenfold_overload_is_refused_in_bounded_memory(tmp_path, limit, reason):
    # Each call brings 64 KiB and needs 6 MiB, so 80 at once would take 500.
    pattern = "#C " + "x" * (MIB // 16) + "\n3o!"
    work = {"step": {"pattern": {"text": pattern}, "rule": "B3/S23:T4096", "generations": "1500"}}
    with Daemon(None, "--backends=cpu", "--cpu-threads=1", limit) as daemon:
        daemon.json(*SMALL)
        baseline = daemon.memory()
        report = load(daemon, tmp_path, work, "--concurrency=80", "--seconds=3")
        assert report["calls"] > 0
        assert list(report["failures"]) == [f"RESOURCE_EXHAUSTED/{reason}"]
        assert daemon.memory("VmHWM") < baseline + 250 * MIB
        assert daemon.json(*SMALL)["generation"] == "1"
        wait_until(lambda: daemon.memory() < baseline + 40 * MIB)


def test_a_refusal_carries_retry_advice():
    with Daemon(None, "--backends=cpu", "--queue-capacity=1") as daemon:
        endless = daemon.start(*ENDLESS)
        daemon.wait_for_queue("cpu", 1)
        request = {"start": "1", "end": "9"}
        result = daemon.grpcurl("quern.v1.CollatzService/Verify", request, "-format-error", "-v")
        endless.kill()
        endless.communicate()
    assert json.loads(result.stderr)["details"][1]["retry_delay"] == "0.100s"
    assert "grpc-retry-pushback-ms: 100" in result.stdout


@pytest.mark.sanitize
def test_memory_is_checked_before_it_is_allocated_and_jobs_wait_for_it(tmp_path, device):
    limit = "--max-host-memory=12MiB" if device == "cpu" else "--max-device-memory=10MiB"
    with Daemon(tmp_path, limit, "--memory-share=1") as daemon:
        assert "cannot allocate 24 MiB" in daemon.quern("--device", device, *board(8192)).stderr
        holder = daemon.submit("--device", device, *board(4096, "2^60"))
        wait_until(lambda: daemon.fraction(holder))
        assert "try again" in daemon.quern("--device", device, *board(4096)).stderr
        waiter = daemon.submit("--device", device, *board(4096))
        assert "cannot allocate 6 MiB" in wait_until(lambda: daemon.job(waiter)["waiting_for"])
        daemon.json("jobs", "cancel", holder)
        assert daemon.json("jobs", "wait", waiter)["generation"] == "1"


def test_a_job_that_outgrows_memory_fails_in_the_end(tmp_path):
    (tmp_path / "gliders.rle").write_text("3o$o$bo5$6bo$7bo$5b3o!")
    with Daemon(tmp_path, "--backends=cpu", "--max-host-memory=1MiB", "--cpu-threads=1") as daemon:
        name = daemon.submit(
            "life", "step", tmp_path / "gliders.rle", "-n", "1e9", "--engine=dense"
        )
        assert (
            "RESOURCE_EXHAUSTED: host: cannot allocate" in daemon.quern("jobs", "wait", name).stderr
        )


def test_failed_requests_leave_memory_at_its_baseline(tmp_path, device):
    table = tmp_path / "table.csv"
    table.write_text("a,b\n" + "1,text that is too long to be kept inline\n" * 500_000)
    (tmp_path / "bad.rle").write_text("x = 20000, y = 20000\n" + "20000o$" * 19_000 + "?")
    failures = [
        ["formula", table, "-f", "C2=D2", "-f", "D2=C2"],
        ["--detach", "formula", table, "-f", "A2=1"],
        ["likelihood", table, table, "-m", "JC"],
        ["life", "step", tmp_path / "bad.rle", "-n", "1"],
        ["--timeout", "0.3", *board(16384, "2^60")],
    ]
    # PoCL compiles each kernel again for large launches, unless its cache on disk has that.
    with Daemon(None) as earlier:
        earlier.json("--device", device, *board(16384, "9"))
    with Daemon(tmp_path) as daemon:

        def fail_all():
            for arguments in failures:
                assert daemon.quern("--device", device, *arguments).returncode == 1
            wait_until(lambda: daemon.metric("quern_calls_in_progress") == 0)
            for name in ("cpu", device):
                assert daemon.metric(f'quern_device_memory_reserved_bytes{{device="{name}"}}') == 0
                # On the host, what the first call left in caches counts too.
                used = daemon.metric(f'quern_device_memory_used_bytes{{device="{name}"}}')
                assert used <= (128 << 10 if name == "cpu" else 0)
            assert daemon.metric("quern_queued_bytes") == daemon.metric("quern_handles") == 0

        daemon.json("--device", device, *board(64, "9"))  # Compilers keep what they load.
        baseline = daemon.memory()
        for _ in range(5):
            fail_all()
        assert daemon.memory("VmHWM") > baseline + 50 * MIB
        wait_until(lambda: daemon.memory() < baseline + 15 * MIB)


def test_load_reports_empty_calls_beside_a_bare_echo(daemon):
    report = daemon.json("load", "--seconds=0.8", "--concurrency=2", "--payload-bytes=10")
    assert sorted(report) == ["bare_call", "bare_stream", "call", "stream"]
    for row in report.values():
        assert row["failures"] == {}
        assert 0 < row["p50_seconds"] <= row["p90_seconds"] <= row["p99_seconds"]
    pings = daemon.metric('quern_calls_total{code="OK",method="DeviceService/Ping"}')
    assert pings > report["call"]["calls"] > 0


def test_load_keeps_to_a_rate(daemon, tmp_path):
    work = {"verify": {"start": "1", "end": "9"}}
    assert 0 < load(daemon, tmp_path, work, "--rate=20", "--seconds=1")["calls"] <= 20
