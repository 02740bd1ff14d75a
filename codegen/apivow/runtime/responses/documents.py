"""Generated documents, served as they were written."""

from functools import cached_property
from hashlib import sha256
from pathlib import Path

import falcon.asgi

_MEDIA_TYPES = {
    ".json": "application/json",
    ".html": "text/html; charset=utf-8",
    ".proto": "text/plain; charset=utf-8",
}
# The page has its own policy, but a page cannot forbid framing.
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Document:
    def __init__(self, file: Path) -> None:
        self._file = file

    @cached_property
    def _content(self) -> tuple[bytes, str]:
        data = self._file.read_bytes()
        return data, sha256(data).hexdigest()[:32]

    async def respond(self, req: falcon.asgi.Request, resp: falcon.asgi.Response) -> None:
        data, resp.etag = self._content
        resp.set_headers(_HEADERS)
        if {self._content[1], "*"}.intersection(req.if_none_match or ()):
            resp.status = 304
        else:
            resp.content_type, resp.data = _MEDIA_TYPES[self._file.suffix], data
