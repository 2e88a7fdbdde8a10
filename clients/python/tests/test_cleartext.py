"""Where a token may go. No call here is made to another host than loopback."""

import pytest
from mock_proxy import PROXY_VARIABLES, MockProxy

import quern
from quern._targets import is_local

LOCAL = """
    localhost LocalHost:7440 localhost.:7440 a.localhost:7440 ip6-localhost:7440
    localhost.localdomain:7440 127.0.0.1:7440 127.8.9.255:7440 127.1:7440 0.0.0.0:7440 :7440
    [::1]:7440 ::1 [0:0:0:0:0:0:0:1] [::1%lo]:7440 [::]:7440 [::ffff:127.0.0.1]:7440
    dns:localhost:7440 dns:///[::1]:7440 unix:/run/quern unix:///run/quern
    ipv4:127.0.0.1:1,127.0.0.2:1 ipv6:[::1]:1 unix-abstract:quern
"""
REMOTE = """
    quern.invalid:7440 localhost.quern.invalid:7440 127.0.0.1.quern.invalid:7440
    notlocalhost:7440 localhost:1@quern.invalid:7440 quern.invalid/.localhost 192.0.2.127:7440
    0127.0.0.1:7440 127.0.0.256:7440 [2001:db8::1]:7440 [::ffff:192.0.2.1]:7440
    [::1%@quern.invalid]:7440 dns:///quern.invalid dns://quern.invalid/localhost:7440
    ipv4:127.0.0.1:1,192.0.2.1:1 unix.invalid:7440 dns:///
"""


def test_this_host_is_told_from_others():
    assert [each for each in LOCAL.split() if not is_local(each)] == []
    assert [each for each in REMOTE.split() if is_local(each)] == []


def test_a_token_goes_to_another_host_in_clear_only_if_allowed(monkeypatch):
    def make(**options):
        quern.Client("quern.invalid:7440", **{"token": "secret", **options}).close()

    with pytest.raises(ValueError, match="QUERN_ALLOW_CLEARTEXT_TOKEN=1"):
        make()
    make(token="")
    make(tls=True)
    make(allow_cleartext_token=True)
    monkeypatch.setenv("QUERN_ALLOW_CLEARTEXT_TOKEN", "1")
    make()
    with pytest.raises(ValueError, match="clear text"):
        make(allow_cleartext_token=False)


@pytest.mark.parametrize("variable", PROXY_VARIABLES)
def test_loopback_is_never_reached_through_a_proxy(daemon, monkeypatch, variable):
    with MockProxy(monkeypatch, variable) as proxy:
        for address in proxy.spellings_of(daemon.address):
            with quern.Client(address, token="secret", retry_seconds=0) as client:
                assert client.health() == "SERVING"
        assert proxy.connections == 0
