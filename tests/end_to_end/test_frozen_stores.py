"""What any release stored still opens whole. freeze_stores.py made the archives in stores/."""

import json
import re
import tarfile
from pathlib import Path

import pytest
from freeze_stores import FrozenDaemon
from harness import OPERATIONS

ARCHIVES = sorted((Path(__file__).parent / "stores").glob("*.tar.xz"))
assert ARCHIVES
FLAGS = ["--backends=cpu", f"--job-retention-seconds={100 * 365 * 86400}"]


def interrupted_jobs():
    for path in ARCHIVES:
        with tarfile.open(path) as archive:
            for name in sorted({Path(file).parent.name for file in archive.getnames()} - {"ended"}):
                yield pytest.param(path, name, id=f"{path.name}-{name}")


def thaw(archive_path, name, folder):
    with tarfile.open(archive_path) as archive:
        (folder / "jobs.sqlite").write_bytes(archive.extractfile(f"{name}/jobs.sqlite").read())
        return json.load(archive.extractfile(f"{name}/expected.json"))


def assert_holds(actual, expected, tolerance=0):
    """Later releases may add fields."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(actual[key], value, tolerance)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_holds(*pair, tolerance)
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=tolerance, abs=0)
    else:
        assert actual == expected


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_jobs_that_ended_keep_their_outcomes_and_handles(tmp_path, archive):
    calls = thaw(archive, "ended", tmp_path)["calls"]
    with FrozenDaemon(tmp_path, *FLAGS) as daemon:
        for method, request, response in calls:
            assert_holds(daemon.call(method, request), response)


@pytest.mark.parametrize(("archive", "name"), list(interrupted_jobs()))
def test_an_interrupted_job_resumes_and_gives_the_unbroken_answer(tmp_path, archive, name):
    expected = thaw(archive, name, tmp_path)
    with FrozenDaemon(tmp_path, *FLAGS) as daemon:
        job = daemon.call(f"{OPERATIONS}/WaitOperation", {"name": expected["job"]})
        assert "error" not in job
        assert_holds(job["response"], expected["response"], expected["tolerance"])
        assert "checkpoint not read" not in daemon.log()
        done_here = re.search(r"^quern_work_total\S* (.+)$", daemon.metrics(), re.MULTILINE)[1]
        assert 0 < float(done_here) < 0.8 * job["metadata"]["progress"]["total_units"]
