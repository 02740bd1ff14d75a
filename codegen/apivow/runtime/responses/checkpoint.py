"""Undoes what a failed handler did to its response."""

from collections.abc import Callable
from copy import copy, deepcopy
from functools import partial
from http.cookies import SimpleCookie

import falcon.asgi


def checkpoint(resp: falcon.asgi.Response) -> Callable[[falcon.asgi.Response], None]:
    """What puts its headers back as they are now. Falcon has no public way to remove a cookie."""
    if not (resp._headers or resp._cookies or resp._extra_headers):
        return _restore
    cookies, lines = deepcopy(resp._cookies), copy(resp._extra_headers)
    return partial(_restore, headers=resp._headers.copy(), cookies=cookies, lines=lines)


def _restore(
    resp: falcon.asgi.Response,
    headers: dict[str, str] | None = None,
    cookies: SimpleCookie | None = None,
    lines: list[tuple[str, str]] | None = None,
) -> None:
    resp._headers = dict(headers or {})
    resp._cookies, resp._extra_headers = deepcopy(cookies), copy(lines)
