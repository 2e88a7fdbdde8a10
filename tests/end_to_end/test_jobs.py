"""The life of a job, through the CLI and through google.longrunning."""

import json
import os
import pty
import signal

import pytest
from harness import (
    ENDLESS,
    EXAMPLES,
    OPERATIONS,
    SMALL,
    Daemon,
    answer_of,
    output_of,
    run,
    wait_until,
)

pytestmark = pytest.mark.sanitize

SUBMIT = "quern.v1.JobService/SubmitJob"
WORKLOADS = {
    "likelihood": [
        EXAMPLES / "simulated.fasta",
        EXAMPLES / "candidates.nwk",
        "-m",
        "JC",
        "--sites",
    ],
    "life": ["step", EXAMPLES / "gun.rle", "-n", "700", "-o", "-"],
    "collatz": ["verify", "1", "2^20", "--step-limit", "300"],
    "formula": [EXAMPLES / "options.csv", "-f", 'Z2=A2&"!"', "-f", "Y2=SUM(B$2:B2)"],
}


@pytest.fixture
def fresh(tmp_path):
    with Daemon(tmp_path, "--backends=cpu", "--running-jobs=1") as daemon:
        yield daemon


@pytest.mark.parametrize("workload", WORKLOADS)
def test_a_job_gives_the_response_of_the_call(daemon, device, workload):
    command = ["--device", device, workload, *WORKLOADS[workload]]
    name = daemon.json("--detach", *command)["name"]
    response = daemon.json("jobs", "wait", name)
    assert answer_of(response) == answer_of(daemon.json(*command))
    assert response["execution"]["device"] == device
    job = daemon.job(name)
    assert (job["workload"], job["state"]) == (workload, "JOB_STATE_SUCCEEDED")
    assert job["progress"]["completed_units"] == job["progress"]["total_units"] > 0

    text = output_of(daemon.quern("jobs", "wait", name, *(["-o", "-"] if "-o" in command else [])))
    assert text.split("\ndevice")[0] == output_of(daemon.quern(*command)).split("\ndevice")[0]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["collatz", "verify", "5", "1"], "INVALID_ARGUMENT"),
        (["collatz", "verify", "1", "5", "--step-limit", "-1"], "step limit"),
        (["--device", "gpu", *SMALL], "there is no device"),
        ([*SMALL, "--request-id", "x" * 129], "128 bytes"),
        (["life", "step", "--random", "1", "--rule", "B3/S23:T1000000000", "-n", "1"], "allocate"),
    ],
)
def test_work_that_cannot_start_is_refused_and_not_stored(fresh, arguments, problem):
    assert problem in fresh.quern("--detach", *arguments).stderr
    assert fresh.json("jobs", "list")["operations"] == []


def test_a_later_failure_is_the_jobs_error(daemon):
    name = daemon.submit("collatz", "verify", "1", "1e6", "--step-limit", "1")
    assert "INVALID_ARGUMENT: step limit: more than" in daemon.quern("jobs", "wait", name).stderr
    operation = daemon.call(f"{OPERATIONS}/GetOperation", {"name": name})
    assert operation["error"]["details"][0]["reason"] == "INVALID_STEP_LIMIT"
    assert operation["metadata"]["state"] == "JOB_STATE_FAILED"


def test_a_repeated_request_id_gives_the_same_job_even_at_once(fresh):
    racers = [fresh.start("--detach", "--request-id", "it's", *SMALL) for _ in range(8)]
    (name,) = {racer.communicate()[0].strip() for racer in racers}
    fresh.json("jobs", "wait", name)
    fresh.stop(signal.SIGKILL)
    fresh.restart()
    assert fresh.json("--detach", "--request-id", "it's", *SMALL)["response"]["generation"] == "1"
    assert [job["name"] for job in fresh.json("jobs", "list")["operations"]] == [name]


def test_a_request_id_is_refused_for_other_work_but_not_for_another_device(fresh):
    name = fresh.submit("--request-id", "1", *SMALL)
    fresh.json("jobs", "wait", name)
    assert fresh.submit("--request-id", "1", "--device=cpu", "--priority=low", *SMALL) == name
    for other in ([*SMALL[:-1], "2"], ["collatz", "verify", "1", "9"]):
        refusal = fresh.quern("--detach", "--request-id", "1", *other).stderr
        assert "ALREADY_EXISTS" in refusal
        assert name in refusal
    fresh.json("jobs", "delete", name)
    assert fresh.submit("--request-id", "1", *SMALL[:-1], "2") != name


def test_a_repeated_request_is_known_by_the_data_behind_its_handles(fresh):
    def board(seed):
        soup = {"random": {"seed": seed}, "rule": "B3/S23:T64", "keep_board": True}
        return fresh.call("quern.v1.LifeService/Step", soup)["board_handle"]

    def request(handle):
        return {"request_id": "1", "work": {"step": {"board_handle": handle}}}

    first = board(1)
    name = fresh.call(SUBMIT, request(first))["name"]
    fresh.stop(signal.SIGKILL)
    fresh.restart()
    for handle in (first, board(1)):
        assert fresh.call(SUBMIT, request(handle))["name"] == name
    assert "REQUEST_ID_REUSED" in fresh.grpcurl(SUBMIT, request(board(2)), "-format-error").stderr


def test_no_spelling_of_a_device_runs_more_jobs(fresh):
    spellings = ["cpu", "cpu,cpu", " CPU", "auto", "cpu,auto"]
    names = [fresh.submit("--device", device, *ENDLESS) for device in spellings]
    for name in names[:2]:
        wait_until(lambda name=name: fresh.fraction(name))
        running = fresh.json("jobs", "list", "--state", "running")["operations"]
        assert [job["name"] for job in running] == [name]
        fresh.json("jobs", "cancel", name)


def test_the_time_limit_counts_running_across_restarts_and_not_waiting(tmp_path):
    def seconds(name):
        return float(daemon.job(name).get("run_duration", "0s")[:-1])

    flags = ["--backends=cpu", "--running-jobs=1"]
    with Daemon(tmp_path, *flags) as daemon:
        endless, queued = daemon.submit(*ENDLESS), daemon.submit(*ENDLESS)
        before = wait_until(lambda: (so_far := seconds(endless)) > 0.6 and so_far)
    with Daemon(tmp_path, *flags, "--max-job-seconds=0.5") as daemon:
        for name in (endless, queued):
            assert "DEADLINE_EXCEEDED: the job has run" in daemon.quern("jobs", "wait", name).stderr
        assert seconds(endless) >= before
        assert seconds(queued) >= 0.5
        assert daemon.fraction(queued) > 0
    assert {line["reason"] for line in daemon.events("job ended")} == {"JOB_TIME_LIMIT"}


@pytest.mark.parametrize("event", ["job deleted", "job expired"])
def test_a_job_that_goes_takes_its_output_from_handles_and_the_disk(tmp_path, event):
    def is_on_disk():
        return any(b"private words" in file.read_bytes() for file in tmp_path.glob("jobs.sqlite*"))

    evaluate = "quern.v1.FormulaService/Evaluate"
    table = {"columns": [{"cells": [{"text": "private"}]}]}
    work = {
        "table": table,
        "formulas": ['B2=A2&" words"'],
        "output_format": "COLUMN_FORMAT_RESIDENT",
    }
    retention = 3 if event == "job expired" else 1000
    with Daemon(tmp_path, "--backends=cpu", f"--job-retention-seconds={retention}") as daemon:
        name = daemon.call(SUBMIT, {"work": {"evaluate": work}})["name"]
        column = {"array_handle": daemon.json("jobs", "wait", name)["results"][0]["array_handle"]}
        use = {"table": {"columns": [column]}, "formulas": ["B2=A2"]}
        assert "private words" in daemon.grpcurl(evaluate, use).stdout
        assert is_on_disk()
        if event == "job deleted":
            daemon.json("jobs", "delete", name)
        assert wait_until(lambda: daemon.events(event))[0]["job"] == name
        assert "NotFound" in daemon.grpcurl(evaluate, use).stderr
        assert daemon.metric("quern_handles") == 0
        wait_until(lambda: not is_on_disk())


def test_pages_hold_each_job_once_while_jobs_come_and_go(fresh):
    names = [fresh.submit(*ENDLESS) for _ in range(5)]
    first = fresh.call(f"{OPERATIONS}/ListOperations", {"page_size": 3})
    fresh.submit(*ENDLESS)
    fresh.json("jobs", "cancel", names[2])
    fresh.json("jobs", "delete", names[2])
    request = {"page_size": 3, "page_token": first["next_page_token"]}
    second = fresh.call(f"{OPERATIONS}/ListOperations", request)
    assert [job["name"] for job in first["operations"] + second["operations"]] == names[::-1]
    assert "next_page_token" not in second

    running = fresh.json("jobs", "list", "--state", "running")["operations"]
    assert [job["name"] for job in running] == names[:1]
    assert fresh.call(f"{OPERATIONS}/ListOperations", {"filter": "done = true"}) == {}
    assert len(output_of(fresh.quern("jobs", "list", "--limit", "2")).splitlines()) == 3
    for bad in ({"filter": "size > 1"}, {"page_token": "x"}, {"page_size": -1}):
        assert "InvalidArgument" in fresh.grpcurl(f"{OPERATIONS}/ListOperations", bad).stderr


def test_cancelling_ends_queued_and_running_jobs_and_frees_the_device(fresh):
    running, queued, last = (fresh.submit(*work) for work in (ENDLESS, ENDLESS, SMALL))
    wait_until(lambda: fresh.fraction(running))
    assert fresh.state(queued) == "QUEUED"
    assert "cancel it first" in fresh.quern("jobs", "delete", running).stderr
    for name in (queued, running):
        assert fresh.json("jobs", "cancel", name)["error"]["code"] == 1
        assert "CANCELLED" in fresh.quern("jobs", "wait", name).stderr
    assert fresh.json("jobs", "wait", last)["generation"] == "1"
    assert fresh.json("jobs", "cancel", last)["metadata"]["state"] == "JOB_STATE_SUCCEEDED"
    fresh.wait_for_queue("cpu", 0)

    fresh.json("jobs", "delete", last.removeprefix("operations/"))
    assert "NOT_FOUND: there is no job" in fresh.quern("jobs", "show", last).stderr


def test_waiting_returns_at_its_timeout_or_before_the_deadline(fresh):
    name = fresh.submit(*ENDLESS)
    wait = f"{OPERATIONS}/WaitOperation"
    assert "done" not in fresh.call(wait, {"name": name, "timeout": "0.1s"})
    assert "DEADLINE_EXCEEDED" in fresh.quern("--timeout", "0.2", "jobs", "wait", name).stderr
    other = fresh.submit("--priority", "high", *SMALL)
    assert fresh.call(wait, {"name": other})["response"]["generation"] == "1"


def test_watching_streams_rate_and_time_left(fresh):
    name = fresh.submit(*ENDLESS[:-1], "1e11")
    wait_until(lambda: fresh.fraction(name))
    output = fresh.grpcurl("quern.v1.JobService/WatchJob", {"name": name}, "-max-time", "2").stdout
    messages = json.loads("[" + output.replace("}\n{", "},{") + "]")
    progress = [message["metadata"]["progress"] for message in messages]
    assert len(progress) > 1
    assert [each["fraction"] for each in progress] == sorted(each["fraction"] for each in progress)
    last = progress[-1]
    assert (last["unit"], last["total_units"]) == ("generations", 1e11)
    seconds_left = (1e11 - last["completed_units"]) / last["units_per_second"]
    assert float(last["remaining_duration"][:-1]) == pytest.approx(seconds_left)


def test_device_time_follows_priority(fresh):
    names = [fresh.submit("--priority", priority, *ENDLESS) for priority in ("low", "high")]
    wait_until(lambda: all(fresh.fraction(name) for name in names))

    def seconds(name):
        return float(fresh.job(name)["execution"]["compute_duration"][:-1])

    low_before = seconds(names[0])
    high_before = seconds(names[1])
    wait_until(lambda: seconds(names[1]) > high_before + 2)
    assert seconds(names[0]) - low_before < 0.5


def test_handles_into_and_out_of_a_job_outlive_the_daemon(fresh):
    def submit(**work):
        return fresh.call(SUBMIT, {"work": work})["name"]

    step, evaluate = "quern.v1.LifeService/Step", "quern.v1.FormulaService/Evaluate"
    soup = {"random": {}, "rule": "B3/S23:T2000", "keep_board": True}
    board = fresh.call(step, soup)["board_handle"]
    table = {"columns": [{"cells": [{"text": "é"}, {"number": 2}]}]}
    request = {"table": table, "formulas": ['B2=A2&"!"'], "output_format": "COLUMN_FORMAT_RESIDENT"}
    array = fresh.call(evaluate, request)["results"][0]["array_handle"]
    fasta = {"alignment": {"text": ">a\nACRT\n>b\nAC-A"}}
    alignment = fresh.call("quern.v1.LikelihoodService/CreateAlignment", fasta)["handle"]
    trees = {"alignment_handle": alignment, "trees": {"text": "(a:1,b:1);"}, "model": "F81"}
    likelihood = fresh.call("quern.v1.LikelihoodService/ComputeLikelihood", trees)["results"]

    blocker = fresh.submit(*ENDLESS)
    life = {"board_handle": board, "generations": "5", "keep_board": True}
    names = [
        submit(step=life | {"output_format": "PATTERN_FORMAT_RLE"}),
        submit(evaluate={"table": {"columns": [{"array_handle": array}]}, "formulas": ["B2=A2"]}),
        submit(compute_likelihood=trees),
    ]
    fresh.stop(signal.SIGKILL)
    fresh.restart()
    assert "NotFound" in fresh.grpcurl(step, life).stderr
    fresh.json("jobs", "cancel", blocker)
    stepped, copied, computed = (fresh.json("jobs", "wait", name) for name in names)
    assert copied["results"][0]["cells"] == [{"text": "é!"}, {"text": "2!"}]
    assert computed["results"][0]["log_likelihood"] == likelihood[0]["log_likelihood"]

    fresh.stop(signal.SIGKILL)
    fresh.restart()
    assert len(stepped["pattern"]["text"]) > 1 << 20
    assert fresh.json("jobs", "wait", names[0]) == stepped
    further = fresh.call(step, {"board_handle": stepped["board_handle"], "generations": "4"})
    assert further["population"] == fresh.call(step, soup | {"generations": "9"})["population"]


def test_jobs_that_are_done_go_after_the_retention_period(tmp_path):
    with Daemon(tmp_path, "--backends=cpu", "--job-retention-seconds=0.1") as daemon:
        endless, small = daemon.submit(*ENDLESS), daemon.submit(*SMALL)
        wait_until(lambda: "NOT_FOUND" in daemon.quern("jobs", "show", small).stderr)
        assert daemon.state(endless) == "RUNNING"


def test_jobs_need_a_state_folder_and_a_named_daemon():
    with Daemon(None, "--backends=cpu") as daemon:
        assert "start it with --state-dir" in daemon.quern("--detach", *SMALL).stderr
    assert "--server" in run("quern", "--detach", *SMALL).stderr


@pytest.mark.parametrize("is_job", [False, True])
def test_a_terminal_shows_progress_and_ctrl_c_cancels_only_a_call(fresh, is_job):
    arguments = ["jobs", "wait", fresh.submit(*ENDLESS)] if is_job else ENDLESS
    screen, terminal = pty.openpty()
    command = fresh.start(
        *arguments, stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_until(lambda: b"generations/s" in os.read(screen, 4096))
    command.send_signal(signal.SIGINT)
    command.communicate()
    os.close(screen)
    os.close(terminal)
    assert command.returncode == -signal.SIGINT
    wait_until(lambda: fresh.metric("quern_calls_in_progress") == 0)
    assert fresh.metric('quern_queue_length{device="cpu"}') == is_job


def test_a_terminal_gets_the_same_result(fresh):
    screen, terminal = pty.openpty()
    output = fresh.start("--json", *SMALL, stderr=terminal).communicate()[0]
    os.close(screen)
    os.close(terminal)
    assert answer_of(json.loads(output)) == answer_of(fresh.json(*SMALL))
