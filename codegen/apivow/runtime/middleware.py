"""Middleware for the headers that every response carries, errors included."""

import logging
from collections.abc import Callable
from string import punctuation
from typing import Any, TypeAlias
from urllib.parse import quote

import falcon
import falcon.asgi

from apivow.common.settings import Settings
from apivow.runtime import access_log, request_ids
from apivow.runtime.declarations import Major, Notice, Service
from apivow.runtime.requests.request import Request

MajorOf: TypeAlias = Callable[[Request], Major]
_ALWAYS_EXPOSED = ("ETag", "Retry-After", "WWW-Authenticate", "Deprecation", "Sunset", "Link")


class VersionHeaders:
    def __init__(self, service: Service, release: str | None, major_of: MajorOf) -> None:
        self._major_of = major_of
        released = {service.server_version_header.lower(): release} if release else {}
        self._headers = {
            major.name: {
                service.api_version_header.lower(): _header_safe(major.version),
                **released,
            }
            for major in service.majors
        }
        """Named as Falcon keeps them."""

    def for_handshake(self, major: Major) -> list[tuple[str, str]]:
        resp = falcon.asgi.Response()
        resp.set_headers(self._headers[major.name])
        if major.notice:
            _announce(major.notice, resp)
        return list(resp.headers.items())

    async def process_response(self, req: Request, resp: falcon.asgi.Response, *_: Any) -> None:
        req.is_past_middleware = True  # This one is the outermost.
        major = req.major or self._major_of(req)
        resp._headers |= self._headers[major.name]
        # A handler may have set it, as a header that the spec declares.
        resp._headers.setdefault("x-request-id", request_ids.request_id_of(req))
        notice = _notice_for(req, major)
        if notice:
            _announce(notice, resp)
        # Here, as a middleware of its own would cost each request an await even when silent.
        if access_log.log.isEnabledFor(logging.INFO):
            access_log.log_request(req, resp.status_code, major, deprecated=bool(notice))


def _notice_for(req: Request, major: Major) -> Notice | None:
    """A path that is no operation's goes with a major only if it lies under one of its prefixes."""
    if req.operation:
        return req.operation.notice or major.notice
    return None if req.is_mcp or major.prefix_of(req.path) is None else major.notice


def _announce(notice: Notice, resp: falcon.asgi.Response) -> None:
    resp.set_header("Deprecation", notice.deprecation)
    if notice.sunset:
        resp.set_header("Sunset", notice.sunset)
    if notice.link:
        resp.append_header("Link", f'<{notice.link}>; rel="deprecation"')


def _header_safe(text: str) -> str:
    return quote(text.strip(), punctuation + " ")


class Cors:
    def __init__(self, service: Service, settings: Settings, major_of: MajorOf) -> None:
        self._major_of = major_of
        declared = {name for major in service.majors for name in major.response_headers}
        declared |= {service.api_version_header, service.server_version_header}
        declared |= {*service.quota_headers}
        named = set(settings.cors_origins) - {"*"}
        self._rules: falcon.CORSMiddleware[Any, Any] = falcon.CORSMiddleware(
            allow_origins="*" if "*" in settings.cors_origins else named,
            expose_headers=sorted({*_ALWAYS_EXPOSED, request_ids.HEADER, *declared}),
            allow_credentials=named if settings.cors_credentials else None,
        )

    async def process_response(self, req: Request, resp: falcon.asgi.Response, *rest: Any) -> None:
        if self._major_of(req).allows_cors:
            self._rules.process_response(req, resp, *rest)
            resp.append_header("Vary", "Origin")
