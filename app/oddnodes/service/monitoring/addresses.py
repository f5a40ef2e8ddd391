"""Which addresses a webhook may be sent to."""

import socket
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network

import httpx

from oddnodes.errors import InvalidInputError

# These IPv6 ranges carry an IPv4 address in their last four bytes.
_CARRIERS = tuple(map(ip_network, ("::ffff:0:0/96", "64:ff9b::/96", "::/96")))


def refusal(address: str, *, allow_private: bool) -> str | None:
    """Why nothing may be sent there. Link-local addresses hold clouds' metadata services."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address) and not parsed.is_loopback:
        carried = any(parsed in network for network in _CARRIERS)
        parsed = ip_address(parsed.packed[-4:]) if carried else parsed.sixtofour or parsed
    if parsed.is_link_local or parsed.is_multicast or parsed.is_unspecified:
        return f"{address} is no address of a receiver"
    if allow_private or (parsed.is_global and not getattr(parsed, "is_site_local", False)):
        return None
    return f"{address} is a private address, which needs ODDNODES_WEBHOOK_PRIVATE_ADDRESSES=true"


def check_url(text: str, *, allow_private: bool) -> None:
    """What can be told without looking a name up. Each delivery checks the address again."""
    try:
        url = httpx.URL(text)
        host = url.raw_host.decode()
        host.encode("idna")
    except (httpx.InvalidURL, UnicodeError) as error:
        raise InvalidInputError(f"webhook: this is no URL: {error}") from None
    if url.scheme not in ("http", "https") or not host or not 0 < (url.port or 80) < 2**16:
        raise InvalidInputError("webhook: give a URL such as https://example.org/cases.")
    if url.userinfo:
        raise InvalidInputError("webhook: leave out the user and password. Events are signed.")
    host = "127.0.0.1" if f".{host}".rstrip(".").endswith(".localhost") else host
    with suppress(socket.gaierror):
        for address in resolve(host, socket.AI_NUMERICHOST):
            if reason := refusal(address, allow_private=allow_private):
                raise InvalidInputError(f"webhook: {reason}.")


def resolve(host: str, flags: int = 0) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)
    return list(dict.fromkeys(str(place[4][0]) for place in found))
