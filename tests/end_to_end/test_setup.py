"""./run on a machine with no package manager. Downloads and managers are stand-ins."""

import shutil

import pytest
from harness import ROOT, output_of, run

BASICS = "bash cat chmod cut dirname flock mkdir mv rm sha256sum touch uname"


@pytest.fixture
def machine(tmp_path):
    """Returns a function that installs scripts by name and then runs `./run exec`."""
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in BASICS.split():
        (tools / name).symlink_to(shutil.which(name))

    def run_with(**scripts):
        for name, script in scripts.items():
            (tools / name).write_text(f"#!{shutil.which('bash')}\n{script}\n")
            (tools / name).chmod(0o755)
        command = [ROOT / "run", "exec", "bash", "-c", "echo $CONDA_PREFIX"]
        return run(*command, env={"PATH": str(tools), "HOME": str(tmp_path)})

    return run_with


def test_a_failed_download_is_explained(machine):
    result = machine(curl="exit 6")
    assert result.returncode == 1
    assert "could not download https://github.com/mamba-org/" in result.stderr
    assert "Put micromamba, mamba or conda on PATH" in result.stderr


def test_a_download_with_the_wrong_checksum_is_discarded(machine, tmp_path):
    result = machine(curl='echo tampered >"${@: -2:1}"')
    assert result.returncode == 1
    assert "does not have the SHA-256 checksum" in result.stderr
    assert not list(tmp_path.rglob("micromamba*"))


def test_an_install_that_failed_is_redone_and_one_that_worked_is_kept(machine, tmp_path):
    assert "could not install environment.yml" in machine(conda='mkdir "$4"; exit 1').stderr
    prefix = output_of(machine(conda='mkdir "$4"'))
    assert prefix.startswith(f"{tmp_path}/.cache/quern/env-")
    assert output_of(machine(conda="exit 1")) == prefix
