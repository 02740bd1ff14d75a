"""Middleware for the headers that every response carries, errors included."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import punctuation
from typing import Any
from urllib.parse import quote

import falcon
import falcon.asgi

from apivow.common.settings import Settings
from apivow.runtime import access_log
from apivow.runtime.declarations import Major, Notice, Service
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.requests.request import Request

_ALWAYS_EXPOSED = ("ETag", "Retry-After", "WWW-Authenticate", "Deprecation", "Sunset", "Link")


class VersionHeaders:
    def __init__(
        self, service: Service, release: str | None, served_for: Callable[[Request], ServedMajor]
    ) -> None:
        self._served_for = served_for
        released = [(service.server_version_header, release)] if release else []
        self._headers = {
            major.name: [(service.api_version_header, _header_safe(major.version)), *released]
            for major in service.majors
        }

    def for_handshake(self, major: Major) -> list[tuple[str, str]]:
        resp = falcon.asgi.Response()
        resp.set_headers(self._headers[major.name])
        if major.notice:
            _announce(major.notice, resp)
        return list(resp.headers.items())

    async def process_response(self, req: Request, resp: falcon.asgi.Response, *_: Any) -> None:
        major = self._served_for(req).major
        resp.set_headers(self._headers[major.name])
        notice = req.endpoint.notice if req.endpoint else _stray_notice(req, major)
        if notice:
            _announce(notice, resp)
        # Here, as a middleware of its own would cost each request an await even when silent.
        if access_log.log.isEnabledFor(logging.INFO):
            access_log.log_access(req, resp, major, deprecated=bool(notice))


def _stray_notice(req: Request, major: Major) -> Notice | None:
    """A path that is no operation's goes with a major only if it lies under one of its prefixes."""
    return None if req.is_mcp or major.prefix_of(req.path) is None else major.notice


def _announce(notice: Notice, resp: falcon.asgi.Response) -> None:
    resp.set_header("Deprecation", notice.deprecation)
    if notice.sunset:
        resp.set_header("Sunset", notice.sunset)
    if notice.link:
        resp.append_header("Link", f'<{notice.link}>; rel="deprecation"')


def _header_safe(text: str) -> str:
    return quote(text.strip(), punctuation + " ")


@dataclass(frozen=True)
class _Cors:
    rules: falcon.CORSMiddleware[Any, Any]
    served_for: Callable[[Request], ServedMajor]

    async def process_response(self, req: Request, resp: falcon.asgi.Response, *rest: Any) -> None:
        if self.served_for(req).major.allows_cors:
            await self.rules.process_response_async(req, resp, *rest)
            resp.append_header("Vary", "Origin")


def cors_middleware(
    service: Service, settings: Settings, served_for: Callable[[Request], ServedMajor]
) -> Sequence[Any]:
    if not settings.cors_origins:
        return []
    declared = {
        header.name
        for major in service.majors
        for operation in major.operations
        for response in operation.responses
        for header in response.headers
    }
    versions = (service.api_version_header, service.server_version_header)
    named = set(settings.cors_origins) - {"*"}
    cors: falcon.CORSMiddleware[Any, Any] = falcon.CORSMiddleware(
        allow_origins="*" if "*" in settings.cors_origins else named,
        expose_headers=sorted({*_ALWAYS_EXPOSED, *versions, *declared}),
        allow_credentials=named if settings.cors_credentials else None,
    )
    return [_Cors(cors, served_for)]
