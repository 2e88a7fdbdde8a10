import gc
import pickle
from pathlib import Path

import numpy as np
import pytest
from harness import wait_until

import quern


@pytest.mark.parametrize("dtype", ["f8", "f4", "i4", "u4", "i8", "u8", ">f8"])
@pytest.mark.parametrize("length", [0, 1, 700_001])
def test_an_array_comes_back_as_it_went(client, dtype, length):
    values = np.random.default_rng(1).integers(0, 2**24, 2 * length).astype(dtype)[::2]
    with client.arrays.upload(values) as resident:
        assert (len(resident), resident.dtype) == (length, np.dtype(dtype).newbyteorder("<"))
        assert np.array_equal(np.asarray(resident), values)


def test_steps_take_inline_uploaded_and_resident_inputs(client, handle_count):
    large = np.random.default_rng(2).integers(0, 2**40, 2_000_000)
    with client.arrays.upload(np.array([7], "i8")) as seven:
        inputs = {"small": np.array([2**63 + 1, 3], "u8"), "large": large, "seven": seven}
        steps = ["a = sort(small)", "b = reduce(large)", "c = sort(large)", "d = reduce(seven)"]
        results = client.arrays.run(steps, inputs, fetch=["a", "b", "d"], keep="c")
    assert results["a"].tolist() == [3, 2**63 + 1]
    assert (results["b"][0], results["d"][0]) == (large.sum(), 7)
    with results.kept["c"] as kept:
        assert np.array_equal(kept, np.sort(large))
    wait_until(lambda: handle_count() == 0)


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        (np.zeros((2, 2)), "one dimension"),
        (np.zeros(2, "i2"), "cannot hold int16"),
        (np.ma.masked_equal([1.0, 2.0], 2), "masked"),
    ],
)
def test_what_is_not_an_array_is_refused(client, values, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        client.arrays.upload(values)


def test_shared_memory_carries_slices_both_ways(client, monkeypatch):
    source, target = quern.shared_array(1000, "i4"), quern.shared_array(1000, "i4")
    source[:] = np.arange(1000)
    monkeypatch.setattr("quern._transfers._CHUNK_BYTES", -1)  # No chunk can be sent.
    client.arrays.upload(source[100:300]).to_numpy(out=target[500:700])
    assert np.array_equal(np.flatnonzero(target), np.arange(500, 700))
    assert np.array_equal(target[500:700], np.arange(100, 300))


def test_a_segment_goes_with_its_last_view():
    before = set(Path("/dev/shm").glob("quern-*"))
    view = quern.shared_array((3, 4))[1]
    (segment,) = set(Path("/dev/shm").glob("quern-*")) - before
    del view
    assert not segment.exists()


def test_handles_free_themselves(client, daemon, handle_count):
    cycle = [client.arrays.upload([1.0])]
    cycle.append(cycle)
    assert handle_count() == 1
    del cycle
    gc.collect()
    wait_until(lambda: handle_count() == 0)

    with quern.Client(daemon.address) as other:
        forgotten, name = other.upload(b"one"), other.upload(b"two").release()
    assert handle_count() == 1, forgotten
    with client.adopt(quern.File, name) as adopted:
        assert adopted.read() == b"two"
        with pytest.raises(TypeError, match="belongs to one client"):
            pickle.dumps(adopted)
    assert handle_count() == 0
