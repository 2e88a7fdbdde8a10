"""Arrays through the command line and grpcurl, and the ways to move them in and out."""

import base64
import hashlib
import json
import os
import re
import secrets
import shlex
import threading
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, Daemon, output_of

RUN_STEPS = "quern.v1.ArrayService/RunSteps"
DATA = "quern.v1.DataService/"
TYPES = {"i32": "<i4", "u32": "<u4", "i64": "<i8", "u64": "<u8", "f32": "<f4", "f64": "<f8"}


def encoded(data):
    return base64.b64encode(bytes(data)).decode()


def values_of(array):
    return [int(text) for text in array.get("integers", [])] or array.get("numbers", [])


def results(daemon, device, *arguments):
    response = daemon.json("--device", device, "array", *arguments)
    return {name: values_of(array) for name, array in response["arrays"].items()}


def download(daemon, handle, **fields):
    text = output_of(daemon.grpcurl(DATA + "Download", {"handle": handle, **fields}))
    return b"".join(map(base64.b64decode, re.findall(r'"chunk": "(.*)"', text)))


def test_the_manuals_example(daemon):
    manual = (ROOT / "docs/arrays.md").read_text()
    command, shown = re.search(r"```sh\n(.*?)```\n```\n(.*?)```", manual, re.DOTALL).groups()
    printed = output_of(daemon.quern(*shlex.split(command.replace("\\\n", ""))[1:]))
    assert printed.split()[: len(shown.split())] == shown.split()


def test_the_manual_lists_every_operation(daemon):
    refusal = daemon.quern("array", "y = shuffle(x)").stderr
    names = re.search(r"is not one of ([a-z_, ]+)", refusal)[1].strip(", ").split(", ")
    manual = (ROOT / "docs/arrays.md").read_text()
    assert len(names) > 20
    assert [name for name in names if f"`{name}(" not in manual] == []


@pytest.mark.parametrize("name", TYPES)
def test_files_sort_as_numpy_does(daemon, device, name, tmp_path):
    keys = np.random.default_rng(1).integers(0, 1000, 1_200_001).astype(TYPES[name])
    keys.tofile(tmp_path / "keys")
    results(
        daemon,
        device,
        *("-i", f"x={name}:@{tmp_path}/keys", "order = argsort(x)", "y = gather(x, order)"),
        *("-o", f"order={tmp_path}/order", "-o", f"y={tmp_path}/sorted"),
    )
    assert np.array_equal(np.fromfile(tmp_path / "order", "<i8"), np.argsort(keys, kind="stable"))
    assert np.array_equal(np.fromfile(tmp_path / "sorted", keys.dtype), np.sort(keys))


@pytest.mark.parametrize(
    ("stored", "read"),
    [
        *(
            (f"{order}{kind}", kind)
            for order in "<>"
            for kind in ("f8", "f4", "i8", "u8", "i4", "u4")
        ),
        *((f"{order}{kind}2", f"{kind}4") for order in "<>" for kind in "fiu"),
        *(("i1", "i4"), ("u1", "u4"), ("?", "u4")),
    ],
)
def test_npy_files_are_read_and_written_as_numpy_does(daemon, tmp_path, stored, read):
    # Every bit pattern of the narrow types, in arrays of each shape, order and version.
    counting = np.arange(2**16, dtype=f"u{max(2, np.dtype(stored).itemsize)}") * 40_503
    values = counting % 3 == 0 if stored == "?" else counting.view(stored)[: 2**16]
    cube = values.reshape(4, 2, 1, -1)
    arrays = [values, cube, np.asfortranarray(cube), values[7:8].reshape(()), cube[:0]]
    arguments = []
    for i, array in enumerate(arrays):
        with open(tmp_path / f"in{i}.npy", "wb") as file:
            np.lib.format.write_array(file, array, (1 + i % 3, 0))
        arguments += ["-i", f"x{i}=@{file.name}", "-o", f"x{i}={tmp_path}/out{i}.npy"]
    result = daemon.quern("array", "y = slice(x0, 0, 0)", *arguments)
    output_of(result)
    assert f"in2.npy has the shape (4, 2, 1, {cube.shape[-1]})" in result.stderr
    for i, array in enumerate(arrays):
        with np.errstate(invalid="ignore"):
            expected = array.ravel().astype(read)
        np.testing.assert_array_equal(np.load(tmp_path / f"out{i}.npy"), expected, strict=True)


@pytest.mark.parametrize(
    ("name", "save", "cause"),
    [
        ("@x.npz", np.savez, "a zip archive"),
        ("@x.csv", np.savetxt, "a .csv file"),
        ("i32:@x", np.savetxt, "is text"),
        ("@x.npy", lambda path, values: values.tofile(path), "does not begin as a .npy"),
        ("@x.npy", lambda path, values: np.save(path, values * 1j), "<c16"),
        ("i64:@x.npy", np.save, "it holds f64, not i64"),
    ],
)
def test_other_files_are_not_read_as_elements(daemon, tmp_path, name, save, cause):
    save(tmp_path / name.partition("@")[2], np.arange(8.0))
    refused = daemon.quern("array", "-i", f"x={name}", "y = reduce(x)", cwd=tmp_path)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert cause in refused.stderr


def test_integers_keep_all_their_bits(daemon, device):
    steps = "s = reduce(x, wrap)", "y = sort(x)"
    got = results(daemon, device, "-i", "x=u64:2^64-1,2,2^63", *steps, "--print=s,y")
    assert got == {"s": [2**63 + 1], "y": [2, 2**63, 2**64 - 1]}


def test_formulas_and_arrays_share_columns(daemon, device):
    kept = daemon.json("--device", device, "array", "x = iota(f64, 5, 5, -1)", "--keep=x")
    evaluated = daemon.call(
        "quern.v1.FormulaService/Evaluate",
        {
            "device": device,
            "table": {"columns": [{"array_handle": kept["arrays"]["x"]["handle"]}]},
            "formulas": ["B2=A2^2"],
            "output_format": "COLUMN_FORMAT_RESIDENT",
        },
    )
    squares = evaluated["results"][0]["array_handle"]
    got = results(daemon, device, "-i", f"x={squares}", "y = copy_if(x, x < AVERAGE(x:x))")
    assert got == {"y": [9, 4, 1]}


def test_a_job_keeps_its_arrays_through_a_restart(tmp_path, device):
    with Daemon(tmp_path) as daemon:
        steps = ["x = iota(i32, 1000, 1)", "y = inclusive_scan(x)", "--keep=y"]
        job = daemon.submit("--device", device, "array", *steps)
        handle = daemon.json("jobs", "wait", job)["arrays"]["y"]["handle"]
        assert daemon.stop() == 0
        daemon.restart()
        assert download(daemon, handle) == np.cumsum(np.arange(1, 1001), dtype="<i4").tobytes()


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-i", "x=1,2", "-i", "i=i32:0,2", "y = gather(x, i)"], "2"),
        (["-i", "x=1,2", "-i", "i=i64:-1,0", "y = scatter(x, i, x)"], "-1"),
        (["-i", "x=1,2", "y = gather(x, x)"], "not integers"),
        (
            ["-i", "x=1,2", "-i", "y=1", "z = inner_product(x, y)"],
            "one has 2 elements and another 1",
        ),
        (["-i", "x=u32:-1", "y = sort(x)"], "u32"),
        (["-i", "x=1e10", "y = convert(x, i32)"], "i32"),
        (["-i", "x=i32:2^31-1,1", "y = reduce(x)"], "2147483648, does not fit in i32"),
        (["-i", "x=1", "-i", "x=2", "y = sort(x)"], "given twice"),
        (["y = sort(x)"], "no input"),
        (["y = fill(f64, 1e18, 0)"], "2^31"),
        (["y = iota(i32, 100001)"], "keep it and download it"),
        (["-i", "x=1", "y = transform(" + "(" * 5000 + "x" + ")" * 5001], "deep"),
    ],
)
def test_bad_steps_are_refused(daemon, device, arguments, cause):
    refused = daemon.quern("--device", device, "array", *arguments)
    assert refused.returncode == 1
    assert cause in refused.stderr


def test_parts_arrive_in_any_order_and_more_than_once(daemon, device):
    data = np.arange(10, dtype="<f8").tobytes()
    start = {"size_bytes": 80, "element_type": "ELEMENT_TYPE_F64", "device": device}
    upload = daemon.call(DATA + "StartUpload", start)["upload"]

    def send(first, end):
        part = {"upload": upload, "offset_bytes": first, "chunk": encoded(data[first:end])}
        return daemon.grpcurl(DATA + "Upload", part)

    output_of(send(30, 80))
    output_of(send(30, 60))
    assert daemon.grpcurl(DATA + "FinishUpload", {"upload": upload}).returncode != 0
    too_far = {"upload": upload, "offset_bytes": 79, "chunk": encoded(b"12")}
    assert "InvalidArgument" in daemon.grpcurl(DATA + "Upload", too_far).stderr
    output_of(send(0, 30))
    handle = daemon.call(DATA + "FinishUpload", {"upload": upload})["handle"]
    assert download(daemon, handle) == data
    assert download(daemon, handle, offset_bytes=9, limit_bytes=20) == data[9:29]
    assert send(0, 30).returncode != 0


@pytest.fixture(scope="module")
def sharing_daemon():
    with Daemon(None, "--shared-memory") as daemon:
        yield daemon


class Segment:
    def __init__(self):
        self.secret = secrets.token_hex(24)
        name = hashlib.sha256(self.secret.encode()).hexdigest()[:32]
        self.path = Path(f"/dev/shm/quern-{name}")

    def upload(self, daemon, size, device="cpu", offset=0):
        place = {"secret": self.secret, "offset_bytes": offset}
        request = {"size_bytes": size, "element_type": "ELEMENT_TYPE_U32", "device": device}
        return daemon.grpcurl(DATA + "Upload", request | {"shared_memory": place})


@pytest.fixture
def segment():
    made = Segment()
    yield made
    made.path.unlink(missing_ok=True)


def test_shared_memory_is_opt_in(daemon, segment):
    segment.path.write_bytes(bytes(8))
    assert "--shared-memory" in segment.upload(daemon, 8).stderr


@pytest.mark.sanitize
def test_an_array_outlives_its_segment(sharing_daemon, segment, device):
    data = np.arange(3_000_000, dtype="<u4").tobytes()
    segment.path.write_bytes(b"skip" + data)
    uploaded = segment.upload(sharing_daemon, len(data), device, offset=4)
    segment.path.write_bytes(bytes(len(data)))
    handle = json.loads(output_of(uploaded))["handle"]
    download(sharing_daemon, handle, shared_memory={"secret": segment.secret})
    assert segment.path.read_bytes() == data
    segment.path.unlink()
    got = results(sharing_daemon, device, "-i", f"x={handle}", "i, most = max_element(x)")
    assert got == {"i": [2_999_999], "most": [2_999_999]}


@pytest.mark.sanitize
def test_a_segment_that_keeps_changing_harms_nothing(sharing_daemon, segment, device):
    size, done = 16 << 20, threading.Event()
    segment.path.touch()

    def meddle():
        while not done.wait(0.002):
            os.truncate(segment.path, 100)
            segment.path.write_bytes(b"\xff" * size)

    meddler = threading.Thread(target=meddle)
    meddler.start()
    attempts = [segment.upload(sharing_daemon, size, device) for _ in range(20)]
    done.set()
    meddler.join()
    assert all(result.returncode == 0 or "the segment" in result.stderr for result in attempts)
    output_of(segment.upload(sharing_daemon, size, device))


def test_only_a_plain_segment_of_ones_own_is_opened(sharing_daemon, segment):
    segment.path.write_bytes(bytes(8))
    assert "has 8 bytes" in segment.upload(sharing_daemon, 12).stderr
    assert "has 8 bytes" in segment.upload(sharing_daemon, 4, offset=-4).stderr
    for disguise in (os.link, os.symlink, lambda _, path: os.mkfifo(path), lambda *_: None):
        other = Segment()
        disguise(segment.path, other.path)
        refused = other.upload(sharing_daemon, 8)
        other.path.unlink(missing_ok=True)
        assert "INVALID_SHARED_MEMORY" in refused.stderr


@pytest.mark.skipif("QUERN_TEST_LARGE" not in os.environ, reason="needs 12 GiB of memory")
def test_an_array_past_2_gib(daemon, device, tmp_path):
    keys = np.arange(2**29 + 5, 0, -1, dtype="<u4")
    keys.tofile(tmp_path / "x")
    results(daemon, device, "-i", f"x=u32:@{tmp_path}/x", "y = sort(x)", "-o", f"y={tmp_path}/y")
    assert np.array_equal(np.fromfile(tmp_path / "y", "<u4"), keys[::-1])
