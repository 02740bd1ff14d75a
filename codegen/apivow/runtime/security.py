"""Who is calling, and whether they may."""

import asyncio
from base64 import b64decode
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from typing import Any, TypeAlias, TypeVar

import falcon.asgi

from apivow.common.settings import Settings
from apivow.runtime.context import P_held, Principal
from apivow.runtime.declarations import Scheme
from apivow.runtime.errors import ApiError, Invalid, InvalidToken, MissingScope, MissingToken
from apivow.runtime.requests.origins import is_from_permitted_page
from apivow.runtime.requests.request import Request
from apivow.runtime.threads import is_async


@dataclass(frozen=True)
class BasicCredentials:
    username: str
    password: str = field(repr=False)


Credential = TypeVar("Credential", str, BasicCredentials)
Authenticator: TypeAlias = Callable[
    [Credential, falcon.asgi.Request], Awaitable[P_held | None] | P_held | None
]
"""Returns the caller, or None to refuse the credential."""
Outcomes: TypeAlias = dict[str, Principal | ApiError]
"""What each scheme made of one request."""

_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "QUERY", "TRACE"})
# A browser remembers these for a site, and sends them by itself.
_REMEMBERED_SCHEMES = ("basic", "digest", "negotiate", "ntlm")


class Guard:
    """One operation's security: any one alternative, with all of its schemes."""

    def __init__(
        self,
        alternatives: Sequence[Mapping[str, Sequence[str]]],
        schemes: Mapping[str, Scheme],
        authenticators: object,
    ) -> None:
        # Anonymous access comes last, so that a caller who does sign in is known.
        self._alternatives = sorted(alternatives, key=lambda alternative: not alternative)
        names = [name for alternative in alternatives for name in alternative if name in schemes]
        self._schemes = {name: schemes[name] for name in names}
        self._authenticators = {
            name: getattr(authenticators, schemes[name].attribute, None) for name in names
        }
        self.may_be_ambient = any(
            scheme.location == "cookie"
            or scheme.key.lower() in ("authorization", "cookie", *_REMEMBERED_SCHEMES)
            for scheme in self._schemes.values()
        )

    @cached_property
    def _asynchronous(self) -> set[str]:
        return {name for name, check in self._authenticators.items() if check and is_async(check)}

    async def admit(self, req: Request, outcomes: Outcomes) -> dict[str, Principal]:
        """The caller under each scheme of the first alternative that is met."""
        refusals: list[ApiError] = []
        for alternative in self._alternatives:
            if not alternative:
                await self._refuse_bad_credentials(req, outcomes)
            principals = {}
            lacking: list[str] = []
            for name, scopes in alternative.items():
                if (outcome := outcomes.get(name)) is None:
                    outcome = outcomes[name] = await self._authenticate(name, req)
                if not isinstance(outcome, Principal):
                    refusals.append(outcome)
                    break
                principals[name] = outcome
                if scopes and not (granted := frozenset(outcome.scopes)).issuperset(scopes):
                    lacking += filterfalse(granted.__contains__, scopes)
            else:
                if not lacking:
                    return principals
                refusals.append(MissingScope(lacking))
        # The refusal that got furthest is the one that the caller can act on.
        raise max(refusals, key=lambda error: (error.status, not isinstance(error, MissingToken)))

    async def _refuse_bad_credentials(self, req: Request, outcomes: Outcomes) -> None:
        """A caller whose token has expired must be told, not served as a stranger."""
        refused, accepted = set(), set()
        for name, scheme in self._schemes.items():
            if name not in outcomes:
                outcomes[name] = await self._authenticate(name, req)
            # Schemes that read the same header see one credential, which is good if any takes it.
            if isinstance(outcomes[name], InvalidToken):
                refused.add(_header_or_key(scheme))
            elif isinstance(outcomes[name], Principal):
                accepted.add(_header_or_key(scheme))
        if refused - accepted:
            raise InvalidToken

    def refuse_forgery(self, req: Request, settings: Settings) -> None:
        """Any page can make a browser send a request, with the user's cookies."""
        is_at_risk = self.may_be_ambient and req.method not in _SAFE_METHODS
        if (
            is_at_risk
            and not is_from_permitted_page(req, settings, is_ambient=True)
            and self.is_ambient(req)
        ):
            raise ApiError("Pages of this origin may not use these credentials.", status=403)

    async def readmit(self, req: Request) -> dict[str, Principal]:
        """For a connection that outlasts its admission. Its caller may not turn into another."""
        now = await self.admit(req, {})
        if any(k not in now or now[k].subject != v.subject for k, v in req.principals.items()):
            raise InvalidToken
        return now

    async def watch(self, req: Request, seconds: float) -> None:
        """Raises once the credentials are refused, or grant less than they did."""
        while True:
            await asyncio.sleep(seconds)
            now = await self.readmit(req)
            for name, was in req.principals.items():
                if lost := frozenset(was.scopes) - frozenset(now[name].scopes):
                    raise MissingScope(sorted(lost))

    def is_ambient(self, req: Request) -> bool:
        """Whether it has a credential that a browser would attach for any page."""
        word = (req.get_header("Authorization") or "").partition(" ")[0].lower()
        headers = [key.lower() for key in self._keys_in("header")]
        is_read = word in self._keys_in("authorization") or "authorization" in headers
        return (
            (is_read and word in _REMEMBERED_SCHEMES)
            or any(key in req.cookie_fields.values for key in self._keys_in("cookie"))
            or ("cookie" in headers and bool(req.get_header("Cookie")))
        )

    def challenge(self, error: ApiError) -> str:
        """The WWW-Authenticate header for a refusal, or nothing."""
        if isinstance(error, MissingScope) and "bearer" in self._keys_in("authorization"):
            return f'Bearer error="insufficient_scope", {scope_parameter(error.scopes)}'
        if error.status != 401:
            return ""
        cause = ', error="invalid_token"' if isinstance(error, InvalidToken) else ""
        return ", ".join(
            f'{key.title()} realm="api"{cause if key == "bearer" else ""}'
            for key in dict.fromkeys(self._keys_in("authorization") or ["apikey"])
        )

    def _keys_in(self, location: str) -> list[str]:
        return [scheme.key for scheme in self._schemes.values() if scheme.location == location]

    async def _authenticate(self, name: str, req: Request) -> Principal | ApiError:
        read = _in_handshake if req.is_websocket else _in_request
        try:
            credential = (scheme := self._schemes.get(name)) and read(scheme, req)
        except (ValueError, Invalid):
            return InvalidToken()
        if not credential:
            return MissingToken()
        authenticate = self._authenticators[name]
        if not authenticate:
            return InvalidToken()
        try:
            if name in self._asynchronous:
                principal = await authenticate(credential, req)
            else:
                principal = await req.in_thread(authenticate, credential, req)
        except Exception as error:
            # Here, since some callers tell one refusal from another.
            if (mapped := req.mapped(error)) is error:
                raise
            raise mapped from error
        if principal is not None and not isinstance(principal, Principal):
            raise TypeError(f"The authenticator for {name} must return a Principal or None.")
        return principal or InvalidToken()


def _header_or_key(scheme: Scheme) -> tuple[str, str]:
    if scheme.location == "authorization":
        return "header", "authorization"
    return scheme.location, scheme.key.lower() if scheme.location == "header" else scheme.key


def scope_parameter(scopes: Sequence[str]) -> str:
    text = " ".join(scope for scope in scopes if scope.isascii() and scope.isprintable())
    return 'scope="' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _in_handshake(scheme: Scheme, req: Request) -> Any:
    # A socket's URL ends up in logs and history, so a key there counts for nothing.
    sent = None if scheme.location == "query" else _in_request(scheme, req)
    takes_token = scheme.location != "cookie" and scheme.key != "basic"
    return sent or (req.offered_token if takes_token else None)


def _in_request(scheme: Scheme, req: Request) -> Any:
    if scheme.location == "header":
        return req.get_header(scheme.key)
    if scheme.location != "authorization":
        fields = req.query_fields if scheme.location == "query" else req.cookie_fields
        return fields.decode(fields.values.get(scheme.key, [""])[0])
    word, _, token = (req.get_header("Authorization") or "").partition(" ")
    if word.lower() != scheme.key:
        return None
    if scheme.key != "basic":
        return token.strip()
    username, password = b64decode(token.strip(), validate=True).decode().split(":", 1)
    return BasicCredentials(username, password)
