"""Runs every `console` block of the manual, and compares what it prints with what the page shows.

A line that starts with `$ ` is a command, which a backslash or a here-document may continue. The
lines below it are its output, in which `...` stands for any text and a line of only `...` for any
number of lines. One page's commands share a shell.
"""

import os
import re
import select
import shutil
import signal
import socket
import subprocess

import pytest
from harness import EXAMPLES, ROOT

TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
STEP = re.compile(
    r"^\$ (?P<command>[^\n]*<<'?EOF'?\n(?:.*\n)*?EOF|(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ ).*\n)*)",
    re.MULTILINE,
)


def steps_of(text):
    blocks = re.findall(r"^```console\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return [step for block in blocks for step in STEP.findall(block)]


def matches(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, printed) is not None


class Shell:
    """A bash whose home and working folder is `folder`. What it started ends with it."""

    def __init__(self, folder, **variables):
        shutil.copytree(EXAMPLES, folder / "examples")
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("QUERN")}
        self.process = subprocess.Popen(
            ["bash"],
            cwd=folder,
            env=inherited | {"HOME": str(folder)} | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )
        # Should pytest be killed, the shell's input closes, and it takes its daemon with it.
        self.process.stdin.write(b"trap 'kill 0' EXIT\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def read_line(self):
        assert select.select([self.process.stdout], [], [], 120)[0], "gave up waiting"
        line = self.process.stdout.readline().decode()
        assert line, "the shell has ended"
        return line

    def check(self, command, shown):
        if command.endswith("&"):
            # A reader waits for the output of such a command before typing the next.
            self.process.stdin.write(f"{command}\n".encode())
            printed = "".join(self.read_line() for _ in shown.splitlines())
        else:
            self.process.stdin.write(f'{command}\necho "=> $?"\n'.encode())
            printed = ""
            while not (line := self.read_line()).startswith("=> "):
                printed += line
            is_error_shown = re.match(r"quern: [A-Z_]+: ", shown)
            assert line == ("=> 1\n" if is_error_shown else "=> 0\n"), f"$ {command}\n{printed}"
        assert matches(shown, printed), f"$ {command}\n{printed}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_the_tutorial(tmp_path):
    steps = steps_of(TUTORIAL.read_text().replace(":7440", f":{free_port()}"))
    assert any("--detach" in command for command, _ in steps)
    with Shell(tmp_path, QUERND_BACKENDS="cpu") as shell:
        for step in steps:
            shell.check(*step)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != TUTORIAL and "```console" in page.read_text()],
    ids=lambda page: page.name,
)
def test_page(daemon, tmp_path, page):
    steps = steps_of(page.read_text())
    assert steps
    with Shell(tmp_path, QUERN_SERVER=daemon.address, QUERN_DEVICE="cpu") as shell:
        for step in steps:
            shell.check(*step)


@pytest.mark.parametrize(
    ("command", "shown"),
    [("echo 12", "1\n"), ("echo 1", ""), ("seq 2", "1...\n"), ("seq 2", "...\n1\n"), ("false", "")],
)
def test_a_wrong_example_fails(tmp_path, command, shown):
    with Shell(tmp_path) as shell, pytest.raises(AssertionError, match=command):
        shell.check(command, shown)
