import secrets

import pytest
from harness import Daemon, output_of, run


@pytest.fixture(scope="session")
def guarded_daemon(tmp_path_factory):
    """The variables that lead a client to a daemon with TLS and a token."""
    folder = tmp_path_factory.mktemp("daemon")
    certificate, key, tokens = folder / "server.pem", folder / "server.key", folder / "tokens"
    token = secrets.token_hex(24)
    tokens.write_text(f"tester {token}\n")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -addext"
    names = "subjectAltName=DNS:localhost,IP:127.0.0.1"
    output_of(run(*request.split(), names, "-out", certificate, "-keyout", key))
    flags = [f"--tls-cert={certificate}", f"--tls-key={key}", f"--token-file={tokens}"]
    with Daemon(folder / "state", "--backends=cpu", *flags) as daemon:
        yield {
            "QUERN_SERVER": daemon.address.replace("127.0.0.1", "localhost"),
            "QUERN_TOKEN": token,
            "QUERN_TLS_CA": str(certificate),
        }
