"""TLS, tokens and what one identity can see of another."""

import json
import os
import signal

import pytest
from harness import ENDLESS, OPERATIONS, SMALL, Daemon, output_of, run, wait_until

TOKENS = {"ann": "ann-secret-0123456789", "bob": "bob-secret-0123456789"}


def as_user(name):
    return {"env": os.environ | {"QUERN_TOKEN": TOKENS.get(name, name)}}


def header(name):
    return ["-H", f"authorization: Bearer {TOKENS[name]}"]


@pytest.fixture
def token_file(tmp_path):
    path = tmp_path / "tokens"
    path.write_text("".join(f"{name} {token}\r\n" for name, token in TOKENS.items()))
    return path


@pytest.fixture
def guarded(tmp_path, token_file):
    with Daemon(tmp_path, "--backends=cpu", "--token-file", token_file) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in ("ca", "server", "ann", "bob", "stranger"):
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "group:P-256", "-noenc"]
        command += ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
        command += ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        command += [] if name in ("ca", "stranger") else ["-CA", "ca.pem", "-CAkey", "ca.key"]
        output_of(run(*command, cwd=folder))
    return folder


def certificate(keys, name):
    return ["--tls-cert", keys / f"{name}.pem", "--tls-key", keys / f"{name}.key"]


def test_every_method_needs_a_token_except_health_and_reflection(guarded):
    grpcurl = ["grpcurl", "-plaintext", guarded.address, "list"]
    services = [name for name in output_of(run(*grpcurl)).split() if not name.startswith("grpc.")]
    methods = [method for name in services for method in output_of(run(*grpcurl, name)).split()]
    assert len(methods) >= 19
    for method in methods:
        assert "Unauthenticated" in guarded.grpcurl(method, {}).stderr, method
    assert guarded.call("grpc.health.v1.Health/Check", {}) == {"status": "SERVING"}
    assert "the token is not known" in guarded.quern(*SMALL, **as_user("wrong-secret")).stderr
    assert guarded.json(*SMALL, **as_user("ann"))["generation"] == "1"
    assert "secret" not in guarded.log() + guarded.metrics()


def test_another_identitys_jobs_and_handles_do_not_exist(guarded):
    job = guarded.submit("--request-id", "1", *ENDLESS, **as_user("ann"))
    for method in ("Get", "Wait", "Cancel", "Delete"):
        result = guarded.grpcurl(f"{OPERATIONS}/{method}Operation", {"name": job}, *header("bob"))
        assert "NotFound" in result.stderr
    assert "NOT_FOUND" in guarded.quern("jobs", "wait", job, **as_user("bob")).stderr
    assert guarded.json("jobs", "list", **as_user("bob"))["operations"] == []
    assert guarded.submit("--request-id", "1", *SMALL, **as_user("bob")) != job
    assert not guarded.json("jobs", "show", job, **as_user("ann"))["done"]

    step = "quern.v1.LifeService/Step"
    keep = {"random": {}, "rule": "B3/S23:T8", "keep_board": True}
    job = guarded.call("quern.v1.JobService/SubmitJob", {"work": {"step": keep}}, *header("ann"))
    for handle in (
        guarded.call(step, keep, *header("ann"))["board_handle"],
        guarded.json("jobs", "wait", job["name"], **as_user("ann"))["board_handle"],
    ):
        for method, request in (
            (step, {"board_handle": handle}),
            ("quern.v1.JobService/SubmitJob", {"work": {"step": {"board_handle": handle}}}),
            ("quern.v1.DataService/Delete", {"handle": handle}),
        ):
            assert "NotFound" in guarded.grpcurl(method, request, *header("bob")).stderr
        assert guarded.call(step, {"board_handle": handle}, *header("ann"))["generation"] == "0"
        assert handle not in guarded.log()


def test_identities_get_equal_time_however_many_jobs_they_have(guarded):
    jobs = [(name, guarded.submit(*ENDLESS, **as_user(name))) for name in ("bob", *["ann"] * 6)]

    def seconds():
        used = {"ann": 0, "bob": 0}
        for name, job in jobs:
            metadata = guarded.json("jobs", "show", job, **as_user(name))["metadata"]
            used[name] += float(metadata.get("execution", {}).get("compute_duration", "0s")[:-1])
        return used

    before = seconds()
    after = wait_until(lambda: (now := seconds())["bob"] > before["bob"] + 2 and now)
    assert 0.5 < (after["ann"] - before["ann"]) / (after["bob"] - before["bob"]) < 2


@pytest.mark.sanitize
def test_sighup_revokes_tokens_and_a_bad_file_changes_nothing(guarded, token_file, tmp_path):
    token_file.write_text("three bad words")
    guarded.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "tokens not reloaded" in guarded.log())
    assert guarded.json(*SMALL, **as_user("bob"))
    token_file.write_text(f"ann {TOKENS['ann']}")
    guarded.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "UNAUTHENTICATED" in guarded.quern(*SMALL, **as_user("bob")).stderr)
    (tmp_path / "mine").write_text(TOKENS["ann"] + "\r\n", encoding="utf-8-sig")
    assert guarded.json("--token-file", tmp_path / "mine", *SMALL)


def test_tls_with_tokens(keys, token_file):
    flags = ["--backends=cpu", *certificate(keys, "server"), "--token-file", token_file]
    with Daemon(None, *flags) as daemon:
        assert daemon.json("--tls-ca", keys / "ca.pem", *SMALL, **as_user("ann"))
        assert "UNAUTHENTICATED" in daemon.quern("--tls-ca", keys / "ca.pem", *SMALL).stderr
        for distrust in ([], ["--tls"], ["--tls-ca", keys / "stranger.pem"]):
            assert "UNAVAILABLE" in daemon.quern(*distrust, *SMALL, **as_user("ann")).stderr
        assert all(json.loads(line) for line in daemon.log().splitlines())


def test_mutual_tls_names_the_caller(tmp_path, keys):
    flags = ["--backends=cpu", *certificate(keys, "server"), "--tls-client-ca", keys / "ca.pem"]
    trust = ["--tls-ca", keys / "ca.pem"]
    with Daemon(tmp_path, *flags) as daemon:
        job = daemon.submit(*trust, *certificate(keys, "ann"), *SMALL)
        assert daemon.json(*trust, *certificate(keys, "ann"), "jobs", "wait", job)
        result = daemon.quern(*trust, *certificate(keys, "bob"), "jobs", "wait", job)
        assert "NOT_FOUND" in result.stderr
        for outsider in ([], certificate(keys, "stranger")):
            assert "UNAVAILABLE" in daemon.quern(*trust, *outsider, *SMALL).stderr


def refusal(*flags):
    result = run("quernd", "--backends=cpu", "--stop-on-stdin-close", *flags, input="")
    assert result.returncode != 0
    return result.stderr


def test_bad_tls_files_stop_the_start(keys):
    quiet = ["--listen=127.0.0.1:0", "--metrics-listen=off"]
    assert "cannot read" in refusal(*quiet, *certificate(keys, "nobody"))
    assert "TLS files" in refusal(
        *quiet, "--tls-cert", keys / "ca.key", "--tls-key", keys / "ca.key"
    )
    assert "--tls-key" in refusal(*quiet, "--tls-cert", keys / "server.pem")
    mismatched = ["--tls-cert", keys / "server.pem", "--tls-key", keys / "ann.key"]
    assert "TLS files" in refusal(*quiet, *mismatched)


@pytest.mark.parametrize("flag", ["--listen", "--metrics-listen"])
def test_listening_beyond_loopback_needs_authentication_or_a_flag(flag, keys, token_file):
    # This address is for documentation, so no machine has it and nothing is ever exposed.
    addresses = {"--listen": "127.0.0.1:0", "--metrics-listen": "off", flag: "192.0.2.1:0"}
    exposed = [f"{name}={value}" for name, value in addresses.items()]
    assert "--allow-unauthenticated" in refusal(*exposed)
    assert "--allow-unauthenticated" in refusal(*exposed, *certificate(keys, "server"))
    for consent in (["--allow-unauthenticated"], ["--token-file", token_file]):
        assert "on 192.0.2.1:0" in refusal(*exposed, *consent)
