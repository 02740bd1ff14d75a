"""Undoes what a failed handler did to its response."""

from copy import deepcopy

import falcon.asgi


class Checkpoint:
    """Falcon has no public way to list or remove the cookies of a response."""

    __slots__ = ("_cookie_lines", "_cookies", "_headers")

    def __init__(self, resp: falcon.asgi.Response) -> None:
        self._headers = resp._headers.copy()
        self._cookies = resp._cookies and deepcopy(resp._cookies)
        self._cookie_lines = resp._extra_headers and resp._extra_headers.copy()

    def restore(self, resp: falcon.asgi.Response) -> None:
        resp._headers = self._headers.copy()
        resp._cookies = deepcopy(self._cookies)
        resp._extra_headers = deepcopy(self._cookie_lines)
