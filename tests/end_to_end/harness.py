"""Starts the real daemon and calls it as users do. Programs are taken from PATH."""

import csv
import json
import os
import re
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
CASES = Path(os.environ.get("QUERN_CASES", ROOT.parent / "shared/cases"))
DEVICES = os.environ.get("QUERN_TEST_DEVICES", "cpu,opencl:0").split(",")

needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason=f"no cases in {CASES}; set QUERN_CASES")


def read_cases(path):
    if not CASES.is_dir():
        return []
    with open(CASES / path, encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def run(*command, **options):
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, encoding="utf-8", timeout=600, **options)


def output_of(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


class Daemon:
    def __init__(self, state_dir, *flags, env=None):
        addresses = ["--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]
        self.process = subprocess.Popen(
            ["quernd", *addresses, "--state-dir", state_dir, "--stop-on-stdin-close", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | (env or {}),
        )
        self.metrics_address = self.process.stdout.readline().split()[-1]
        self.address = self.process.stdout.readline().split()[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0

    def quern(self, *arguments, **options):
        return run("quern", "--server", self.address, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(output_of(self.quern("--json", *arguments, **options)))

    def start(self, *arguments):
        command = ["quern", "--server", self.address, *arguments]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def grpcurl(self, method, request, *flags):
        command = ["grpcurl", "-plaintext", *flags, "-d", "@", self.address, method]
        return run(*command, input=request if isinstance(request, str) else json.dumps(request))

    def metric(self, series):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.metrics_address}/metrics") as response:
            found = re.search(f"^{re.escape(series)} (.+)$", response.read().decode(), re.MULTILINE)
        return found and float(found[1])

    def wait_for_queue(self, device, length):
        wait_until(lambda: self.metric(f'quern_queue_length{{device="{device}"}}') == length)
