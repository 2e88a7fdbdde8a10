"""No command destroys its input, and no output holds another format than its name says."""

import os
import subprocess

import pytest
from harness import output_of
from workbooks import write_zip, xlsx_parts, xlsx_results

TABLE = b"a,b\n1,2\n"
COMMANDS = {
    "csv": (TABLE, lambda i, o: ["formula", i, "-f", "C2=A2", "-o", o]),
    "bin": (bytes(8), lambda i, o: ["array", "-i", f"x=@{i}", "y = sort(x)", "-o", f"y={o}"]),
    "rle": (b"3o!\n", lambda i, o: ["life", "step", i, "-n", "1", "-o", o]),
}


def assert_refused(result, cause="would destroy the input"):
    assert result.returncode != 0
    assert cause in result.stderr


@pytest.mark.parametrize("kind", COMMANDS)
def test_an_input_is_never_the_output(daemon, tmp_path, kind):
    contents, command = COMMANDS[kind]
    path, soft, hard = (tmp_path / f"{name}.{kind}" for name in ("in", "soft", "hard"))
    path.write_bytes(contents)
    soft.symlink_to(path)
    os.link(path, hard)
    detour = tmp_path / "absent" / ".." / path.name
    for source, target in ((path, path), (path, soft), (soft, path), (path, hard), (path, detour)):
        assert_refused(daemon.quern(*command(source, target)))
    with path.open() as redirected:
        assert_refused(daemon.quern(*command("-", path), stdin=redirected))
    with path.open("a") as appended:
        process = daemon.start(*command(path, "-"), stdout=appended)
        assert "would destroy the input" in process.communicate()[1]
    assert path.read_bytes() == contents

    other = tmp_path / f"other.{kind}"
    other.write_bytes(b"old")
    output_of(daemon.quern(*command(path, other)))
    assert other.read_bytes() != b"old"


def test_the_refusal_comes_before_the_work(daemon, tmp_path):
    path = tmp_path / "soup.rle"
    path.write_text("x = 2, y = 2, rule = B2/S:T512\n2o$o!\n")
    assert_refused(daemon.quern("--timeout=60", "life", "step", path, "-n", "2^60", "-o", path))
    assert_refused(daemon.quern("--detach", "life", "step", path, "-n", "1", "-o", path))


def test_a_frame_never_replaces_its_pattern(daemon, tmp_path):
    path = tmp_path / "frame-1.rle"
    path.write_text("3o!\n")
    watch = "life", "watch", path, "-n", "2", "--every", "1", "-o", tmp_path / "frame.rle"
    assert_refused(daemon.quern(*watch))
    assert path.read_text() == "3o!\n"


def test_a_workbook_may_replace_itself(daemon, tmp_path):
    book = write_zip(tmp_path / "book.xlsx", xlsx_parts({"Sheet": [[20, "=A1+1"]]}))
    output_of(daemon.quern("recalc", book, "-o", book))
    assert xlsx_results(book)[0][-1] == "21"


def test_an_extension_that_cannot_be_written_is_refused(daemon, tmp_path):
    for kind, name in (("csv", "x.xlsx"), ("csv", "x.csv.gz"), ("bin", "x.csv"), ("bin", "x.npz")):
        refused = daemon.quern(*COMMANDS[kind][1]("-", tmp_path / name), stdin=subprocess.DEVNULL)
        assert_refused(refused, "cannot be written as")
    twice = "-o", f"x={tmp_path}/x.npy", "-o", f"y={tmp_path}/./x.npy"
    assert_refused(daemon.quern("array", "-i", "x=1", "y = sort(x)", *twice), "two arrays")
    assert list(tmp_path.iterdir()) == []


def test_a_jobs_file_gets_the_format_of_its_name(daemon, tmp_path):
    book = write_zip(tmp_path / "book.xlsx", xlsx_parts({"Sheet": [[20, "=A1+1"]]}))
    table = daemon.submit("formula", "-", "-f", "C2=A2", "-f", 'D2="x,y"', input=TABLE.decode())
    pattern = daemon.submit("life", "step", "-", "-n", "1", "-o", "x.mc", input="3o!\n")
    workbook = daemon.submit("recalc", book, "-o", book)
    for job, wrong, right in (
        (table, "xlsx", "tsv"),
        (pattern, "rle", "mc"),
        (workbook, "ods", "xlsx"),
    ):
        assert_refused(
            daemon.quern("jobs", "wait", job, "-o", tmp_path / f"x.{wrong}"), f".{right}"
        )
        assert not (tmp_path / f"x.{wrong}").exists()
        output_of(daemon.quern("jobs", "wait", job, "-o", tmp_path / f"x.{right}"))
    assert (tmp_path / "x.tsv").read_text() == '"C"\t"D"\n1\t"x,y"\n'
