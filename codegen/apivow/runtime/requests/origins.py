"""Which pages may act for a user. One rule for operations, MCP and sockets."""

from apivow.common.settings import Settings
from apivow.runtime.requests.request import Request

_PORTS = {"http": ":80", "https": ":443"}
"""An origin leaves these out, and a proxy's `Host` may not."""


def is_from_permitted_page(req: Request, settings: Settings, *, is_ambient: bool) -> bool:
    """True too if no page sent it. A browser attaches an ambient credential for any page."""
    if not _is_cross_origin(req, settings):
        return True
    origin = req.get_header("Origin")
    admitted = settings.cors_origins if req.major and req.major.allows_cors else ()
    is_named = origin != "*" and origin in admitted
    return is_named and settings.cors_credentials if is_ambient else is_named or "*" in admitted


def _is_cross_origin(req: Request, settings: Settings) -> bool:
    origin = req.get_header("Origin")
    if origin is not None and origin == settings.public_origin:
        return False
    if site := req.get_header("Sec-Fetch-Site"):
        # `same-site` includes sibling subdomains and other ports, which may be anyone's.
        return site not in ("same-origin", "none")
    # A proxy that ends TLS may not say so, which is why https is always taken.
    schemes = ["https"] if req.scheme in ("https", "wss") else ["http", "https"]
    own = (f"{scheme}://{req.netloc}".lower().removesuffix(_PORTS[scheme]) for scheme in schemes)
    return origin is not None and origin.lower() not in own
