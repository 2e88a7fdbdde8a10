"""One identity's mistake costs the others neither the processor nor memory."""

import os
import signal

import pytest
from harness import SMALL, Daemon, output_of, wait_until
from workbooks import write_zip, xlsx_parts

MIB = 1 << 20
TOKENS = {"ann": "ann-secret-0123456789", "bob": "bob-secret-0123456789"}
# This takes hours, in one cell.
COSTLY = 'SUMPRODUCT(COUNTIF(A$2:A$300000,"*"&A$2:A$300000&"*"))'


def as_user(name):
    return {"env": os.environ | {"QUERN_TOKEN": TOKENS[name]}}


def header(name):
    return ["-H", f"authorization: Bearer {TOKENS[name]}"]


def team_daemon(folder, *flags):
    (folder / "tokens").write_text("".join(f"{name} {token}\n" for name, token in TOKENS.items()))
    return Daemon(None, "--backends=cpu", "--token-file", folder / "tokens", *flags)


@pytest.fixture(scope="module")
def costly_cell(tmp_path_factory):
    table = tmp_path_factory.mktemp("costly") / "words.csv"
    table.write_text("word\n" + "".join(f"w{i}\n" for i in range(300_000)))
    return ["formula", table, "-f", f"B2={COSTLY}"]


def wait_for_slices(daemon):
    """Until work has been on the CPU long enough to be inside its first cell."""
    daemon.wait_for_queue("cpu", 1)

    def seconds():
        return float(daemon.json("usage")["usage"][0]["device_duration"].removesuffix("s"))

    start = seconds()
    wait_until(lambda: seconds() > start + 0.5)


@pytest.mark.sanitize
def test_one_costly_cell_gives_way_and_stops(tmp_path, costly_cell):
    with Daemon(tmp_path, "--backends=cpu", "--shutdown-grace-seconds=0") as daemon:
        assert "DEADLINE_EXCEEDED" in daemon.quern("--timeout", "1", *costly_cell).stderr
        wait_until(lambda: daemon.metric("quern_calls_in_progress") == 0)

        job = daemon.submit(*costly_cell)
        wait_for_slices(daemon)
        assert daemon.json(*SMALL)["generation"] == "1"
        assert daemon.metric('quern_oldest_slice_age_seconds{device="cpu"}') is not None
        assert daemon.stop(signal.SIGTERM) == 0

        daemon.restart()
        wait_for_slices(daemon)
        daemon.json("jobs", "cancel", job)
        daemon.wait_for_queue("cpu", 0)
        assert daemon.metric('quern_oldest_slice_age_seconds{device="cpu"}') == 0


def test_parsing_is_charged_to_its_caller(tmp_path):
    rows = [[1, "=A1+"]] + [[i, i] for i in range(60_000)]
    parts = xlsx_parts({"S": rows})
    parts["xl/worksheets/sheet1.xml"] += "<"  # So that it never reaches a device.
    book = write_zip(tmp_path / "book.xlsx", parts)
    with team_daemon(tmp_path) as daemon:
        assert (
            "its XML is damaged" in daemon.quern("recalc", book, "--check", **as_user("ann")).stderr
        )
        assert daemon.json("usage", **as_user("ann"))["usage"][0]["device_duration"] != "0s"


def oversized_commands(folder):
    (folder / "t.csv").write_text("word\n" + "abcdefgh\n" * 4000)
    (folder / "line.rle").write_text("60000000o!")
    running_text = [f"-f{column}2={column}1&A2&COLUMN()" for column in "BCDEFG"]
    board = ["--random", "1", "--rule", "B3/S23:T16384", "-n", "0"]
    return {
        "array": ["formula", folder / "t.csv", "-f", "B2=SUMPRODUCT(ROW(C1:C100000000)*2)"],
        "text": ["formula", folder / "t.csv", *running_text],
        "pattern": ["life", "step", folder / "line.rle", "-n", "1"],
        "plaintext": ["life", "step", *board, "-o", folder / "board.cells"],
    }


@pytest.mark.parametrize("name", ["array", "text", "pattern", "plaintext"])
def test_what_can_never_fit_is_refused_within_the_limit(tmp_path, name):
    with Daemon(None, "--backends=cpu", "--max-host-memory=128MiB") as daemon:
        daemon.json(*SMALL)
        baseline = daemon.memory()
        message = daemon.quern(*oversized_commands(tmp_path)[name]).stderr
        assert "RESOURCE_EXHAUSTED: host: cannot allocate" in message
        assert daemon.memory("VmHWM") < baseline + 128 * MIB
        assert wait_until(lambda: daemon.events("call failed"))[0]["reason"] == "OUT_OF_MEMORY"
        assert daemon.json(*SMALL)["generation"] == "1"


def test_a_request_is_decoded_only_for_a_known_caller_and_within_the_limit(tmp_path):
    request = '{"table": {"columns": [' + "{}," * (1 << 20) + "{}]}}"
    with team_daemon(tmp_path, "--max-host-memory=64MiB") as daemon:
        daemon.json(*SMALL, **as_user("ann"))
        baseline = daemon.memory()
        method = "quern.v1.FormulaService/Evaluate"
        assert "Unauthenticated" in daemon.grpcurl(method, request).stderr
        assert daemon.memory("VmHWM") < baseline + 24 * MIB
        assert "OUT_OF_MEMORY" in daemon.grpcurl(method, request, *header("ann")).stderr
        assert daemon.memory("VmHWM") < baseline + 72 * MIB
        health = daemon.grpcurl("grpc.health.v1.Health/Check", {"service": "x" * 5000})
        assert "may have 4096 bytes" in health.stderr


def test_an_upload_that_sends_nothing_leaves_room_for_others(tmp_path):
    with team_daemon(tmp_path, "--max-host-memory=128MiB") as daemon:

        def start_upload(name, mebibytes):
            request = {"size_bytes": mebibytes * MIB}
            return daemon.grpcurl("quern.v1.DataService/StartUpload", request, *header(name))

        assert "OUT_OF_MEMORY" in start_upload("ann", 128).stderr
        output_of(start_upload("ann", 83))  # Three quarters of 112 MiB, less one.
        assert "one identity's share" in start_upload("ann", 8).stderr
        usage = daemon.json("usage", **as_user("ann"))["usage"][0]
        assert (int(usage["host_memory_bytes"]) // MIB, usage["handle_count"]) == (83, 1)
        board = ["life", "step", "--random", "1", "--rule", "B3/S23:T4096", "-n", "1"]
        assert daemon.json(*board, **as_user("bob"))["generation"] == "1"


def test_a_daemon_for_one_person_can_give_them_all_its_memory():
    with Daemon(None, "--backends=cpu", "--max-host-memory=128MiB", "--memory-share=1") as daemon:
        assert daemon.call("quern.v1.DataService/StartUpload", {"size_bytes": 111 * MIB})["upload"]
