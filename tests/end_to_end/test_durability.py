"""Jobs through kills, shutdowns and full disks, and spread over several devices."""

import json
import random
import signal
import sqlite3
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest
from harness import ENDLESS, EXAMPLES, SMALL, Daemon, answer_of, output_of, run, wait_until

THREE_DEVICES = {"POCL_DEVICES": "pthread pthread pthread", "POCL_CPU_MAX_CU_COUNT": "1"}


def write_trees(folder, count, sites):
    """Returns the arguments of a likelihood command."""
    rng = random.Random(1)
    taxa = [f"t{i}" for i in range(40)]
    alignment = "".join(f">{name}\n{''.join(rng.choices('ACGT', k=sites))}\n" for name in taxa)
    (folder / "long.fasta").write_text(alignment)
    with open(folder / "many.nwk", "w") as file:
        for _ in range(count):
            nodes = rng.sample(taxa, len(taxa))
            while len(nodes) > 1:
                nodes.append(f"({nodes.pop(0)}:{rng.random():.3f},{nodes.pop(0)}:0.1)")
            print(nodes[0] + ";", file=file)
    return ["likelihood", folder / "long.fasta", folder / "many.nwk", "-m", "HKY{2}+G4{1}"]


def test_fifty_kills_lose_and_change_no_job(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("a\n" + "".join(f"{row % 977}\n" for row in range(200_000)))
    recurrences = [f"--formula={b}2=MOD(SUM({b}1)*3+{a}2,1009)" for a, b in pairwise("ABCDEF")]
    works = [
        ["life", "step", "--random", "7", "--rule", "B3/S23:T2000", "-n", "20001"],
        ["life", "step", EXAMPLES / "gun.rle", "-n", "60000", "--engine", "sparse"],
        ["life", "step", "--random", "7", "--size", "300", "-n", "1e30"],
        ["life", "batch", "--random", "7", "--count", "9000", "--rule", "B3/S23:T24", "-n", "1e6"],
        ["collatz", "verify", "2^71", "2^71+2^34", "--sieve", "full", "--step-limit", "420"],
        ["collatz", "verify", "1", "2^32"],
        ["formula", table, *recurrences],
        write_trees(tmp_path, 200, 10_000),
        SMALL,
    ]
    rng = random.Random(50)
    with Daemon(tmp_path / "state", "--backends=cpu", "--checkpoint-seconds=0.02") as daemon:
        expected = [answer_of(daemon.json(*work)) for work in works]
        acknowledged, finished, interrupted = {}, {}, 0
        for kill in range(50):
            kind = kill % len(works)
            submit = ["--detach", "--request-id", str(kill), *works[kind]]
            submission = daemon.start(*submit)
            time.sleep(rng.uniform(0, 0.5))
            if rng.random() < 0.5:
                for job in daemon.json("jobs", "list")["operations"]:
                    interrupted += not job["done"]
                    if job["done"]:
                        assert finished.setdefault(job["name"], job) == job
            daemon.stop(signal.SIGKILL)
            name = submission.communicate()[0].strip()
            daemon.restart()
            if name:
                daemon.job(name)
            # A client that heard nothing asks again, and one that did gets the same job.
            again = output_of(daemon.quern(*submit)).strip()
            assert name in ("", again)
            acknowledged[again] = kind

        assert interrupted > 0
        for name, kind in acknowledged.items():
            assert answer_of(daemon.json("jobs", "wait", name)) == expected[kind]
        jobs = {job["name"]: job for job in daemon.json("jobs", "list")["operations"]}
        assert len(jobs) == len(acknowledged) == 50
        assert finished.items() <= jobs.items()
    with closing(sqlite3.connect(tmp_path / "state/jobs.sqlite")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def work_done(daemon):
    return daemon.metric('quern_work_total{device="cpu",unit="generations",workload="life"}')


@pytest.mark.sanitize
def test_sigterm_saves_all_progress_and_a_waiting_client_carries_on(tmp_path):
    with Daemon(tmp_path, "--backends=cpu", "--checkpoint-seconds=1000") as daemon:
        name = daemon.submit(*ENDLESS)
        waiter = daemon.start("jobs", "wait", name)
        wait_until(lambda: daemon.metric("quern_calls_in_progress") == 1)
        before = wait_until(lambda: (done := work_done(daemon) or 0) > 1e5 and done)
        assert daemon.stop() == 0
        daemon.restart()
        wait_until(lambda: work_done(daemon))
        since = work_done(daemon)
        assert daemon.job(name)["progress"]["completed_units"] >= before + since
        daemon.json("jobs", "cancel", name)
        assert "CANCELLED" in waiter.communicate()[1]


def test_a_killed_job_resumes_from_its_checkpoint_or_without_a_damaged_one(tmp_path):
    def checkpointed():
        with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as store:
            return store.execute("SELECT 1 FROM items WHERE job AND key LIKE 'check%'").fetchall()

    with Daemon(tmp_path, "--backends=cpu", "--checkpoint-seconds=0.2") as daemon:
        name = daemon.submit(*ENDLESS)
        wait_until(checkpointed)
        daemon.stop(signal.SIGKILL)
        daemon.restart()
        wait_until(lambda: work_done(daemon))
        job = daemon.json("jobs", "cancel", name)["metadata"]
        daemon.wait_for_queue("cpu", 0)
        assert job["progress"]["completed_units"] > work_done(daemon) + 1000
        assert job["crash_count"] == 0

        name = daemon.submit(*ENDLESS)
        wait_until(checkpointed)
        daemon.stop(signal.SIGKILL)
        with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as store, store:
            checkpoints = "SELECT id FROM items WHERE key LIKE 'check%'"
            store.execute(f"UPDATE chunks SET bytes = 'scribbled' WHERE item IN ({checkpoints})")
        daemon.restart()
        wait_until(lambda: work_done(daemon))
        assert "checkpoint not read" in daemon.log()


def test_a_job_waits_for_a_device_that_is_missing_after_a_restart(tmp_path):
    with Daemon(tmp_path, "--running-jobs=1") as daemon:
        blocker, name = (daemon.submit("--device", "opencl:0", *work) for work in (ENDLESS, SMALL))
    with Daemon(tmp_path, "--backends=cpu") as daemon:
        assert "is unavailable" in wait_until(lambda: daemon.job(name)["waiting_for"])
        daemon.json("jobs", "cancel", blocker)
    with Daemon(tmp_path) as daemon:
        assert daemon.json("jobs", "wait", name)["generation"] == "1"


@pytest.mark.sanitize
@pytest.mark.parametrize("workload", ["collatz", "likelihood"])
def test_divisible_work_spreads_over_all_devices_and_survives_a_kill(tmp_path, workload):
    work = {
        "collatz": lambda: ["collatz", "verify", "2^71", "2^71+2^32", "--step-limit", "450"],
        "likelihood": lambda: write_trees(tmp_path, 60, 4000),
    }[workload]()
    with Daemon(tmp_path, env=THREE_DEVICES) as daemon:
        whole = daemon.json("--device", "opencl:0", *work)
        name = daemon.submit("--device", "opencl", *work)
        wait_until(lambda: daemon.fraction(name) > 0.3)
        daemon.stop(signal.SIGKILL)
        daemon.restart()
        for response in (daemon.json("jobs", "wait", name), daemon.json("--device=opencl", *work)):
            assert sorted(response["execution"]["device"].split(",")) == [
                f"opencl:{index}" for index in range(3)
            ]
            if workload == "collatz":
                assert answer_of(response) == answer_of(whole)
            else:
                assert response["results"] == [
                    tree | {"log_likelihood": pytest.approx(tree["log_likelihood"], rel=1e-13)}
                    for tree in whole["results"]
                ]
        unit = "numbers" if workload == "collatz" else "trees"
        for index in range(3):
            labels = f'device="opencl:{index}",unit="{unit}",workload="{workload}"'
            assert daemon.metric(f"quern_work_total{{{labels}}}") > 0


def test_a_second_daemon_cannot_have_the_folder_or_the_socket(tmp_path):
    def second(*flags):
        result = run("quernd", "--metrics-listen=off", "--backends=cpu", *flags)
        assert result.returncode == 1
        return result.stderr

    socket = f"unix:{tmp_path}/s"
    with Daemon(tmp_path, "--backends=cpu", "--listen", socket) as daemon:
        assert "another quernd is using" in second("--listen=127.0.0.1:0", "--state-dir", tmp_path)
        assert f"cannot listen on {socket}" in second("--listen", socket)
        daemon.stop(signal.SIGKILL)
    with Daemon(tmp_path, "--backends=cpu", "--listen", socket) as daemon:
        assert daemon.address == socket
        assert daemon.json(*SMALL)["generation"] == "1"


def on_small_disk(folder):
    """A command prefix that mounts 16 MB on the folder, for the program that follows alone."""
    mount = f'mount -t tmpfs -o size=16m tmpfs {folder} && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if run(*wrapper, "true").returncode != 0:
        pytest.skip("this machine allows no private mounts")
    return wrapper


def test_a_full_disk_refuses_new_jobs_and_harms_no_old_one(tmp_path):
    large = ["life", "step", "--random", "1", "--rule", "B3/S23:T1500", "-n", "1", "-o", "-"]
    flags = ["--backends=cpu", "--running-jobs=1", "--checkpoint-seconds=0.05"]
    with Daemon(tmp_path, *flags, wrapper=on_small_disk(tmp_path)) as daemon:
        done = daemon.submit(*SMALL)
        result = daemon.json("jobs", "wait", done)
        running, small, big = (daemon.submit(*work) for work in (ENDLESS, SMALL, large))

        filler = Path(f"/proc/{daemon.process.pid}/root{tmp_path}/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(16 << 20))
        refusal = daemon.quern("--detach", *SMALL).stderr
        assert "RESOURCE_EXHAUSTED" in refusal
        assert "disk is full" in refusal

        assert daemon.json("jobs", "wait", done) == result
        so_far = daemon.fraction(running)
        wait_until(lambda: daemon.fraction(running) > 2 * so_far)
        daemon.json("jobs", "cancel", running)
        daemon.json("jobs", "delete", running)
        assert answer_of(daemon.json("jobs", "wait", small)) == answer_of(result)
        assert "disk is full" in wait_until(lambda: daemon.job(big)["waiting_for"])

        filler.unlink()
        assert answer_of(daemon.json("jobs", "wait", big)) == answer_of(daemon.json(*large))
        assert daemon.json("jobs", "wait", daemon.submit(*SMALL))["generation"] == "1"


def test_limits_on_jobs_refuse_with_retry_advice(tmp_path):
    with Daemon(tmp_path, "--backends=cpu", "--max-jobs=1", "--max-store-bytes=1MiB") as daemon:

        def refusal(**step):
            submit = "quern.v1.JobService/SubmitJob"
            result = daemon.grpcurl(submit, {"work": {"step": step}}, "-format-error")
            error, retry = json.loads(result.stderr)["details"]
            assert retry["retry_delay"]
            return error["reason"]

        assert refusal(pattern={"text": "#C" + "x" * (2 << 20) + "\no!"}) == "JOB_STORE_FULL"
        wait_until(lambda: daemon.quern("--detach", *ENDLESS).returncode == 0)
        assert refusal(pattern={"text": "o!"}) == "QUEUE_FULL"
