"""The files of Compose, Kubernetes and systemd are built, and their settings tried on a daemon."""

import json
import os
import re

import pytest
from harness import ROOT, Daemon, output_of, run

DOCKER = ROOT / "docker"


def compose(*overlays):
    files = [f"--file={DOCKER}/compose{name}.yaml" for name in ("", *overlays)]
    return output_of(run("docker-compose", *files, "config", "--format=json"))


def kustomize(overlay):
    return output_of(run("kustomize", "build", ROOT / "deploy/kubernetes" / overlay))


def test_compose_opens_only_loopback_without_tls():
    services = json.loads(compose(".gpu"))["services"]
    assert {port["host_ip"] for each in services.values() for port in each["ports"]} == {
        "127.0.0.1"
    }
    (port,) = json.loads(compose(".tls"))["services"]["quern"]["ports"]
    assert "host_ip" not in port


def test_probes_speak_what_the_daemon_does():
    assert len(re.findall(r"Probe:\n.*\n +grpc:", kustomize("base"))) == 3
    assert " grpc:" not in kustomize("tls")


def test_every_variable_is_a_setting_of_the_daemon():
    flags = re.findall(r"--([\w-]+)", output_of(run("quernd", "--help")))
    texts = compose(".gpu", ".tls") + kustomize("tls") + (DOCKER / "Dockerfile").read_text()
    used = {name.lower().replace("_", "-") for name in re.findall(r"QUERND_(\w+)", texts)}
    assert "tls-key" in used
    assert used <= set(flags)


def test_the_daemon_takes_the_configuration_of_the_unit(tmp_path):
    with Daemon(
        tmp_path, "--backends=cpu", f"--config={ROOT}/deploy/systemd/quernd.toml"
    ) as daemon:
        assert daemon.json("devices")["devices"][0]["id"] == "cpu"


@pytest.mark.parametrize("has_tls", [False, True])
def test_the_health_check_of_the_image(tmp_path, has_tls):
    settings = {}
    if has_tls:
        settings = {"QUERND_TLS_CERT": f"{tmp_path}/pem", "QUERND_TLS_KEY": f"{tmp_path}/key"}
        request = (
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=elsewhere -out pem -keyout key"
        )
        output_of(run(*request.split(), cwd=tmp_path))
    with Daemon(None, "--backends=cpu", env=settings) as daemon:
        environment = os.environ | settings | {"QUERND_LISTEN": daemon.address}
        output_of(run(DOCKER / "healthcheck.sh", env=environment))
    assert run(DOCKER / "healthcheck.sh", env=environment).returncode != 0
