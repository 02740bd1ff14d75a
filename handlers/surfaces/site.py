"""Where the service is reached: the OAuth issuer, and the origin of pages and passkeys."""

from dataclasses import dataclass
from ipaddress import IPv6Address, IPv6Network

from falcon.asgi import Request

from generated import errors
from handlers.core.oauth.place import Place
from handlers.surfaces.resources import RESOURCES

_LOOPBACK = ("127.0.0.1", "::1")


@dataclass(frozen=True)
class Site:
    public_url: str | None

    def place(self, request: Request) -> Place:
        """With no setting, the socket's own port. `Host` only chooses among loopback's names."""
        if self.public_url:
            return Place(self.public_url, (self.public_url,), self.public_url, RESOURCES)
        address, port = request.scope.get("server") or (None, None)
        suffix = "" if port == 80 else f":{port}"
        # A passkey cannot belong to an IP address, so localhost comes first.
        spellings = tuple(f"http://{host}{suffix}" for host in ("localhost", "127.0.0.1", "[::1]"))
        called = f"http://{request.netloc}".lower()
        if address not in _LOOPBACK or called not in spellings:
            raise errors.Unavailable("Beyond loopback, sign-in needs COMPANION_PUBLIC_URL.")
        return Place(spellings[0], spellings, called, RESOURCES)


def address_of(request: Request) -> str:
    """Who an anonymous caller is counted as. One IPv6 subscriber has a whole /64."""
    peer = str((request.scope.get("client") or [""])[0])
    try:
        address = IPv6Address(peer)
    except ValueError:
        return peer
    return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
