"""Tells whether a gRPC target is on this host. It goes by the text, and looks up no name."""

import ipaddress
import re

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
# A connection to the unspecified address goes to loopback too.
_LOCAL_HOST = re.compile(
    rf"|0\.0\.0\.0|127(?:\.{_OCTET}){{1,3}}"
    r"|(?:(?:[\w.-]*\.)?localhost|localhost\.localdomain|ip6-localhost|ip6-loopback)\.?",
    re.ASCII | re.IGNORECASE,
)
_HOST_AND_PORT = re.compile(r"(?:\[(?P<ipv6>.*)\]|(?P<host>[^:]*))(?::[\w.-]*)?", re.ASCII)


def is_local(target: str) -> bool:
    """A Unix socket, or loopback in one of the spellings that docs/clients.md lists."""
    if target.startswith(("unix:", "unix-abstract:")):
        return True
    # A name server, as in dns://SERVER/NAME, stays in the text and so is never local.
    rest = re.sub(r"^(?:dns|ipv4|ipv6):(?:///|/)?", "", target)
    addresses = rest.split(",") if target.startswith(("ipv4:", "ipv6:")) else [rest]
    return all(map(_is_local_address, addresses))


def _is_local_address(address: str) -> bool:
    if not (address and (match := _HOST_AND_PORT.fullmatch(address))):
        return _is_local_ipv6(address)
    if match["ipv6"] is not None:
        return _is_local_ipv6(match["ipv6"])
    return bool(_LOCAL_HOST.fullmatch(match["host"]))


def _is_local_ipv6(text: str) -> bool:
    try:
        address = ipaddress.IPv6Address(re.sub(r"%[\w.-]*$", "", text, flags=re.ASCII))
    except ValueError:
        return False
    if address.ipv4_mapped:
        return address.ipv4_mapped.is_loopback
    return not address.scope_id and (address.is_loopback or address.is_unspecified)
