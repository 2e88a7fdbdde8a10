"""Stores that are damaged, and disks that fail or have limits."""

import resource
import signal
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from harness import (
    ENDLESS,
    OPERATIONS,
    SMALL,
    Daemon,
    answer_of,
    output_of,
    refusal_to_start,
    run,
    system_faults,
    wait_until,
)

FLAGS = ["--backends=cpu", "--running-jobs=1", "--job-retention-seconds=1e10"]
PAGE = 4096


def refusal(folder, **options):
    quiet = ["--listen=127.0.0.1:0", "--metrics-listen=off"]
    return refusal_to_start(*quiet, "--state-dir", folder, **options)


def salvage(folder):
    return run("quernd", "--salvage", "--state-dir", folder)


def flip_state(folder, name):
    """SUCCEEDED becomes QUEUED or RUNNING becomes UNSPECIFIED, and the message still parses."""
    with closing(sqlite3.connect(folder / "jobs.sqlite")) as store, store:
        (metadata,) = store.execute("SELECT metadata FROM jobs WHERE name = ?", [name]).fetchone()
        flipped = bytearray(metadata)
        flipped[metadata[1] + 3] ^= 2
        store.execute("UPDATE jobs SET metadata = ? WHERE name = ?", [flipped, name])


def thaw_version_1(folder):
    with tarfile.open(Path(__file__).parent / "stores/1.tar.xz") as archive:
        (folder / "jobs.sqlite").write_bytes(archive.extractfile("ended/jobs.sqlite").read())
    with closing(sqlite3.connect(folder / "jobs.sqlite")) as store:
        return [name for (name,) in store.execute("SELECT name FROM jobs ORDER BY id")]


def test_a_flipped_bit_in_a_record_gives_data_loss_for_that_job_alone(tmp_path):
    with Daemon(tmp_path, *FLAGS) as daemon:
        whole, done = daemon.submit(*SMALL), daemon.submit(*SMALL)
        unfinished = daemon.submit(*ENDLESS)
        wait_until(lambda: daemon.fraction(unfinished))
        daemon.stop(signal.SIGKILL)
        for name in (done, unfinished):
            flip_state(tmp_path, name)
        daemon.restart()
        assert daemon.events("job damaged")[0]["job"] == unfinished
        jobs = daemon.json("jobs", "list")["operations"]
        assert [job.get("error", {}).get("code") for job in jobs] == [15, 15, None]
        for name in (done, unfinished):
            assert "DataLoss" in daemon.grpcurl(f"{OPERATIONS}/GetOperation", {"name": name}).stderr
            assert "DATA_LOSS" in daemon.quern("jobs", "wait", name).stderr
            daemon.json("jobs", "delete", name)
        assert daemon.json("jobs", "wait", whole)["generation"] == "1"


def test_a_record_that_was_damaged_before_it_had_a_checksum_gives_data_loss(tmp_path):
    name = thaw_version_1(tmp_path)[0]
    flip_state(tmp_path, name)
    with Daemon(tmp_path, *FLAGS) as daemon:
        assert "DATA_LOSS" in daemon.quern("jobs", "show", name).stderr


def test_a_store_cut_to_nothing_stops_the_start_and_its_log_is_salvaged(tmp_path):
    with Daemon(tmp_path, *FLAGS) as daemon:
        name = daemon.submit(*SMALL)
        result = daemon.json("jobs", "wait", name)
        assert "another quernd" in salvage(tmp_path).stderr
        daemon.freeze()
        log = (tmp_path / "jobs.sqlite-wal").read_bytes()
        daemon.stop(signal.SIGKILL)
        (tmp_path / "jobs.sqlite").write_bytes(b"")
        assert f"`quernd --salvage --state-dir {tmp_path}`" in refusal(tmp_path)
        assert (tmp_path / "jobs.sqlite-wal").read_bytes() == log
        assert "whole jobs: 1\n" in output_of(salvage(tmp_path))
        daemon.restart()
        assert daemon.json("jobs", "wait", name) == result


@pytest.mark.parametrize("page", [1, 4])
def test_a_zeroed_page_stops_the_start_and_salvage_brings_back_every_job(tmp_path, page):
    names = thaw_version_1(tmp_path)
    with open(tmp_path / "jobs.sqlite", "r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(bytes(PAGE))
    damaged = (tmp_path / "jobs.sqlite").read_bytes()
    assert "the job store is damaged" in refusal(tmp_path)
    assert f"whole jobs: {len(names)}\ndamaged jobs: 0\n" in output_of(salvage(tmp_path))
    assert next(tmp_path.glob("damaged-*/jobs.sqlite")).read_bytes() == damaged

    (tmp_path / "whole").mkdir()
    thaw_version_1(tmp_path / "whole")
    with Daemon(tmp_path, *FLAGS) as daemon, Daemon(tmp_path / "whole", *FLAGS) as reference:
        for name in names:
            assert daemon.json("jobs", "show", name) == reference.json("jobs", "show", name)


def test_salvage_names_each_loss_and_unfinished_jobs_go_on(tmp_path):
    with Daemon(tmp_path, *FLAGS) as daemon:
        record, result = daemon.submit(*SMALL), daemon.submit(*SMALL)
        running, request, whole = (daemon.submit(*work) for work in (ENDLESS, SMALL, SMALL))
        wait_until(lambda: daemon.fraction(running))
    flip_state(tmp_path, record)
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as store, store:
        items = (
            "SELECT items.id FROM items JOIN jobs ON job = jobs.id WHERE name = ? AND key LIKE ?"
        )
        for item in ((result, "result%"), (running, "checkpoint%"), (request, "request")):
            store.execute(f"UPDATE chunks SET bytes = zeroblob(9) WHERE item IN ({items})", item)
    lines = output_of(salvage(tmp_path)).splitlines()
    losses = {record: "record", result: "result", running: "checkpoint", request: "input"}
    for name, loss in losses.items():
        assert any(name in line and loss in line for line in lines)
    assert "whole jobs: 1" in lines
    with Daemon(tmp_path, *FLAGS) as daemon:
        wait_until(lambda: daemon.events("checkpoint not read"))
        daemon.json("jobs", "cancel", running)
        for name in (record, result, request):
            assert "DATA_LOSS" in daemon.quern("jobs", "wait", name).stderr
        assert daemon.json("jobs", "wait", whole)["generation"] == "1"


def test_salvage_needs_a_store(tmp_path):
    assert "there is no job store" in salvage(tmp_path).stderr
    assert "--state-dir" in run("quernd", "--salvage").stderr


def submit_padded(daemon, size):
    work = {"step": {"pattern": {"text": "#C" + "x" * size + "\no!"}}}
    return daemon.grpcurl("quern.v1.JobService/SubmitJob", {"work": work})


def end_and_delete_all(daemon):
    jobs = [job["name"] for job in daemon.json("jobs", "list")["operations"]]
    assert len(jobs) > 2
    for name in jobs:
        daemon.json("jobs", "cancel", name)
        daemon.json("jobs", "delete", name)


@pytest.mark.parametrize("limit", [512 << 10, 4 << 20])
def test_at_a_file_size_limit_jobs_can_still_be_cancelled_and_deleted(tmp_path, limit):
    with Daemon(tmp_path, *FLAGS, "--checkpoint-seconds=0.05") as daemon:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
        daemon.submit(*ENDLESS)
        assert "file-size limit" in wait_until(lambda: submit_padded(daemon, limit // 8).stderr)
        end_and_delete_all(daemon)
        wait_until(lambda: submit_padded(daemon, limit // 8).returncode == 0)


def test_so_they_can_in_a_store_that_is_past_the_limit_already(tmp_path):
    with Daemon(tmp_path, *FLAGS) as daemon:
        daemon.submit(*ENDLESS)
        for _ in range(4):
            output_of(submit_padded(daemon, 1 << 20))
    wrapper = ["prlimit", f"--fsize={1 << 20}"]
    with Daemon(tmp_path, *FLAGS, "--checkpoint-seconds=0.01", wrapper=wrapper) as daemon:
        assert "file-size limit" in submit_padded(daemon, 1).stderr
        end_and_delete_all(daemon)


def test_a_failing_disk_is_reported_as_one_and_jobs_outlast_it(tmp_path):
    faults = tmp_path / "faults"
    with Daemon(tmp_path, *FLAGS, env=system_faults(faults)) as daemon:
        blocker, small = daemon.submit(*ENDLESS), daemon.submit(*SMALL)
        faults.write_text("disk")
        result = daemon.grpcurl(f"{OPERATIONS}/CancelOperation", {"name": blocker}, "-format-error")
        assert "DISK_FAILURE" in result.stderr
        assert "disk has failed: Input/output error" in submit_padded(daemon, 1).stderr
        assert wait_until(lambda: daemon.events("call failed"))[0]["level"] == "error"
        faults.unlink()
        daemon.json("jobs", "cancel", blocker)
        assert answer_of(daemon.json("jobs", "wait", small)) == answer_of(daemon.json(*SMALL))


def test_a_state_folder_on_a_network_file_system_is_refused(tmp_path, monkeypatch):
    (tmp_path / "faults").write_text("nfs")
    for name, value in system_faults(tmp_path / "faults").items():
        monkeypatch.setenv(name, value)
    assert "is on a network file system (NFS)" in refusal(tmp_path)
    assert not (tmp_path / "jobs.sqlite").exists()
