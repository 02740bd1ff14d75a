"""Generated documents, served as they were written but for the root path in their URLs."""

from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import falcon.asgi
import msgspec

from apivow.common.media_types import document_type

# The page has its own policy, but a page cannot forbid framing.
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Document:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._content = lru_cache(maxsize=4)(self._content_under)

    @cached_property
    def _written(self) -> bytes:
        return self._file.read_bytes()

    def _content_under(self, root_path: str) -> tuple[bytes, str]:
        data, root = self._written, quote(root_path, "/:@+")
        if root and self._file.suffix == ".html":
            data = data.replace(b"<html", f'<html data-root-path="{root}"'.encode(), 1)
        elif root and self._file.name == "openapi.json":
            data = _with_servers_under(root, data)
        return data, sha256(data).hexdigest()[:32]

    async def respond(self, req: falcon.asgi.Request, resp: falcon.asgi.Response) -> None:
        data, etag = self._content(req.root_path)
        resp.etag = etag
        resp.set_headers(_HEADERS)
        if {etag, "*"}.intersection(req.if_none_match or ()):
            resp.status = 304
        else:
            resp.content_type, resp.data = str(document_type(self._file.name)), data


def _with_servers_under(root: str, data: bytes) -> bytes:
    """A URL with a host says where the API is published, and is left alone."""
    document = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    servers = msgspec.json.decode(document["servers"])
    for server in servers:
        if server["url"].startswith("/") and not server["url"].startswith("//"):
            server["url"] = root + server["url"].rstrip("/")
    return msgspec.json.encode({**document, "servers": servers})
