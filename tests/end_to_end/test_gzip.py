"""Compressed input."""

import gzip

import pytest
from harness import EXAMPLES, Daemon, answer_of

COMMANDS = {
    "simulated.fasta": lambda file: ["likelihood", file, EXAMPLES / "candidates.nwk", "-m", "JC"],
    "candidates.nwk": lambda file: ["likelihood", EXAMPLES / "simulated.fasta", file, "-m", "JC"],
    "gun.rle": lambda file: ["life", "step", file, "-n", "50"],
    "options.csv": lambda file: ["formula", file, "-f", "Z2=B2"],
}


@pytest.mark.parametrize("example", COMMANDS)
def test_a_gzipped_file_gives_the_plain_files_result_or_says_it_is_damaged(
    daemon, tmp_path, example
):
    plain = (EXAMPLES / example).read_bytes()
    expected = answer_of(daemon.json(*COMMANDS[example](EXAMPLES / example)))
    command = COMMANDS[example](tmp_path / "file")
    whole = gzip.compress(plain)
    for packed in (whole, b"".join(map(gzip.compress, (plain[:9], plain[9:], b"")))):
        (tmp_path / "file").write_bytes(packed)
        assert answer_of(daemon.json(*command)) == expected
    for damaged in (whole[:-1], whole[:2], whole + b"more", whole[:-8] + bytes(8)):
        (tmp_path / "file").write_bytes(damaged)
        assert "gzip data is damaged" in daemon.quern(*command).stderr


def test_a_file_that_expands_past_memory_is_refused_without_taking_any(tmp_path):
    (tmp_path / "huge.gz").write_bytes(gzip.compress(bytes(10 << 20)) * 500)
    with Daemon(None, "--backends=cpu", "--max-host-memory=1GiB") as daemon:
        assert "cannot allocate" in daemon.quern(*COMMANDS["gun.rle"](tmp_path / "huge.gz")).stderr
        assert daemon.memory("VmHWM") < 150 << 20
