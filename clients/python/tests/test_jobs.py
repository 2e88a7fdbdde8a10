import signal

import pytest
from harness import Daemon

import quern
from quern import errors


def test_a_job_is_found_again_by_its_name(client):
    name = client.life.step.submit("b2o$2o$bo!", 1103).name
    job = client.jobs.get(name)
    assert job.wait().population == 116
    assert (job.status.state, job.status.workload) == ("succeeded", "life")
    assert job.status.end_time >= job.status.create_time
    assert name in [each.name for each in client.jobs.list("succeeded")]
    job.delete()
    with pytest.raises(errors.NotFoundError):
        job.refresh()


def test_a_wait_that_times_out_leaves_the_job_running(client):
    job = client.collatz.scan.submit(2**71, 2**72)
    with pytest.raises(errors.DeadlineExceededError):
        job.wait(timeout=0.2)
    assert job.refresh().state in ("queued", "running")
    job.cancel()
    assert job.refresh().state == "cancelled"


def test_a_wait_outlasts_a_killed_daemon(tmp_path):
    with Daemon(tmp_path, "--backends=cpu") as daemon, quern.Client(daemon.address) as client:
        job, first = client.collatz.scan.submit(2**71, 2**72), daemon.process

        def kill_and_then_cancel(_progress):
            if daemon.process is first:
                daemon.stop(signal.SIGKILL)
                daemon.restart()
            else:
                job.cancel()

        with pytest.raises(errors.CancelledError):
            job.wait(progress=kill_and_then_cancel)


def test_a_callback_that_raises_cancels_foreground_work(client, daemon):
    def interrupt(progress):
        assert (progress.unit, progress.total_units) == ("numbers", 2.0**71)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.with_options(progress=interrupt).collatz.scan(2**71, 2**72)
    daemon.wait_for_queue("cpu", 0)


def test_tqdm_shows_the_unit(client, capsys):
    with pytest.raises(errors.DeadlineExceededError):
        client.with_options(progress=True, timeout=1).collatz.scan(2**71, 2**72)
    assert "numbers/s" in capsys.readouterr().err
