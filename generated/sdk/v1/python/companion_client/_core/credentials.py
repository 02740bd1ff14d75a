"""A client's credentials: those given, those of the environment, and OAuth's tokens."""

import math
import os
import time
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus, urljoin

import httpx2

from .declarations import Api, Operation
from .errors import invalid_response, json_or_text, lost_connection, status_error
from .io import Flow

_EARLY_SECONDS = 60
"""A token is renewed this long before it expires, or at half of its life if that is later."""
_renewing: ContextVar[object] = ContextVar("renewing", default=None)
"""The credentials whose `renew_token` is running. A call that it makes must not wait for it."""


@dataclass(kw_only=True, repr=False)
class Credentials:
    api: Api
    token: str | None
    by_scheme: Mapping[str, str]
    renew_token: Callable[[], Any] | None
    client_id: str | None
    client_secret: str | None
    scopes: Sequence[str]
    token_url: str | None
    _granted: dict[str, tuple[str, float]] = field(default_factory=dict)
    """By token URL, the token and when to renew it."""

    def settle(self, base_url: str, headers: Mapping[str, str]) -> None:
        """Turns to the environment if nothing was given, and refuses what cannot be used."""
        api = self.api
        carriers = {"authorization"} | {
            key.lower() if location == "header" else location
            for location, key in api.schemes.values()
        }
        given = (self.token, self.by_scheme or None, self.client_id, self.client_secret)
        if given == (None,) * len(given) and carriers.isdisjoint(
            map(str.lower, headers)
        ):
            self._read_environment()
        known = ", ".join(api.schemes)
        if unknown := self.by_scheme.keys() - api.schemes.keys():
            raise ValueError(
                f"{min(unknown)!r} is not one of the API's schemes: {known}."
            )
        if self.token and not api.token_schemes:
            raise ValueError(
                f"Pass `credentials` by scheme instead of `token`: {known}."
            )
        if bool(self.client_id) != bool(self.client_secret):
            raise ValueError("`client_id` and `client_secret` go together.")
        urls = api.token_urls
        if self.token_url:
            urls = dict.fromkeys(urls or api.token_schemes, self.token_url)
        if self.client_id and not urls:
            raise ValueError(
                "The API declares no OAuth client credentials. Pass `token_url`."
            )
        self._token_urls = {
            name: urljoin(f"{base_url}/", url)
            for name, url in urls.items()
            if self.client_id
        }
        for url in (
            () if self.token_url or not api.origin else self._token_urls.values()
        ):
            if _origin(url) == _origin(api.origin or "") != _origin(base_url):
                raise ValueError(
                    f"The API's token URL, {url}, is on its usual server and not on {base_url}. "
                    "Pass `token_url`, to say where the client's secret may go."
                )

    def _read_environment(self) -> None:
        api = self.api
        self.token = variable(api, "TOKEN") if api.token_schemes else None
        found = {
            name: variable(api, suffix)
            for name, suffix in api.scheme_variables.items()
            # Held by scheme as well, it would outlast its renewal.
            if not (suffix == "TOKEN" and name in api.token_schemes)
        }
        self.by_scheme = {name: secret for name, secret in found.items() if secret}
        if api.token_urls or self.token_url:
            self.client_id = variable(api, "CLIENT_ID")
            self.client_secret = variable(api, "CLIENT_SECRET")

    def _fixed(self) -> dict[str, str]:
        held = dict.fromkeys(self.api.token_schemes, self.token) | dict(self.by_scheme)
        return {name: secret.strip() for name, secret in held.items() if secret}

    def secrets_for(
        self, operation: Operation, io: Any, timeout: float
    ) -> Flow[dict[str, str]]:
        """By scheme, those of the first alternative that is complete, or that OAuth completes."""
        fixed = self._fixed()
        for usable in (fixed.keys(), fixed.keys() | self._token_urls.keys()):
            for names in operation.security:
                if usable >= set(names):
                    for name in set(names) - fixed.keys():
                        fixed[name] = yield from self._grant(
                            self._token_urls[name], io, timeout
                        )
                    return {name: fixed[name] for name in names}
        return {}

    def renew(
        self, refused: Mapping[str, str], token: str | None, io: Any
    ) -> Flow[bool]:
        """Whether there is now, or will be, another token. `token` is the one of that attempt."""
        if urls := [
            self._token_urls[name] for name in refused.keys() - self._fixed().keys()
        ]:
            for url in urls:
                if self._granted.get(url, ("", 0))[0] in refused.values():
                    self._granted[url] = ("", 0)
            return True
        if not self.renew_token or _renewing.get() is self:
            return False
        yield io.lock.acquire()
        outer = _renewing.set(self)
        try:
            # Calls that were refused together share one new token.
            if self.token == token:
                self.token = yield self.renew_token()
        finally:
            _renewing.reset(outer)
            io.lock.release()
        return True

    def _grant(self, url: str, io: Any, timeout: float) -> Flow[str]:
        yield io.lock.acquire()
        try:
            if self._granted.get(url, ("", 0))[1] <= time.time():
                self._granted[url] = yield from self._ask(url, io, timeout)
            return self._granted[url][0]
        finally:
            io.lock.release()

    def _ask(self, url: str, io: Any, timeout: float) -> Flow[tuple[str, float]]:
        pair = (
            f"{quote_plus(self.client_id or '')}:{quote_plus(self.client_secret or '')}"
        )
        scope = {"scope": " ".join(self.scopes)} if self.scopes else {}
        # Not the HTTP client's own request, whose headers and cookies are meant for the API.
        request = httpx2.Request(
            "POST",
            url,
            data={"grant_type": "client_credentials", **scope},
            headers={
                "accept": "application/json",
                "authorization": f"Basic {b64encode(pair.encode()).decode()}",
                "user-agent": self.api.user_agent,
            },
            extensions={"timeout": httpx2.Timeout(timeout).as_dict()},
        )
        asked_at = time.time()
        try:
            response = yield io.http.send(request, follow_redirects=False, auth=None)
        except httpx2.RequestError as error:
            raise lost_connection(self.api, error) from error
        if not response.is_success:
            raise status_error(self.api, response, more_fields=[_OAUTH_ERROR])
        answer = json_or_text(response.text)
        token = answer.get("access_token") if isinstance(answer, dict) else None
        if not (token and isinstance(token, str)):
            # The body is not kept, since it may hold another token.
            raise invalid_response(self.api, response, "it has no `access_token`.", "")
        try:
            life = float(answer["expires_in"])
        except (KeyError, TypeError, ValueError):
            life = math.inf
        return token, asked_at + max(life - _EARLY_SECONDS, life / 2)


_OAUTH_ERROR = {"code": ["error"], "message": ["error_description"]}


def _origin(url: str) -> object:
    return httpx2.URL(url).origin


def variable(api: Api, suffix: str) -> str | None:
    return os.environ.get(f"{api.variable_prefix}_{suffix}") or None
