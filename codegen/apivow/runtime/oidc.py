"""An authenticator for the JWT access tokens of an OpenID Connect issuer."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_address
from math import inf
from time import monotonic
from typing import Any, Generic, TypeAlias, cast
from urllib.parse import urlsplit

import falcon.asgi
import msgspec

try:
    import httpx2
    import jwt
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("Install apivow with its extra `oidc`.", name=missing.name) from None

from apivow.runtime.context import P_held, Principal
from apivow.runtime.errors import ApiError

log = logging.getLogger("apivow")

Claims: TypeAlias = Mapping[str, Any]
_PUBLIC_KEY_ALGORITHMS = {
    "EdDSA",
    *(f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)),
}
_LOGOUT_EVENT = "http://schemas.openid.net/event/backchannel-logout"
_FETCH_SECONDS = 5
_MAX_DOCUMENT_BYTES = 2**20


class OidcAuthenticator(Generic[P_held]):
    """`principal` makes your own kind of caller from the usual one and the token's claims.

    It may be async, and may return None to refuse the caller. Set `accept_bound_tokens` only if
    something else, such as a gateway, checks that the caller holds the key in a token's `cnf`.
    Set `accept_id_tokens` only if callers are meant to send those in place of access tokens.
    """

    def __init__(
        self,
        issuer: str,
        *,
        audience: str | Sequence[str],
        principal: Callable[[Principal, Claims], P_held | Awaitable[P_held | None] | None]
        | None = None,
        algorithms: Sequence[str] = ("RS256", "ES256"),
        jwks_uri: str | None = None,
        accept_bound_tokens: bool = False,
        accept_id_tokens: bool = False,
        leeway_seconds: float = 30,
        cache_seconds: float = 600,
        refetch_seconds: float = 10,
        stale_seconds: float = 3600,
    ) -> None:
        self._audiences = [audience] if isinstance(audience, str) else [*audience]
        if not (self._audiences and all(self._audiences)):
            raise ValueError("`audience` must name this API, as the issuer's tokens do in `aud`.")
        if not algorithms or not set(algorithms) <= _PUBLIC_KEY_ALGORITHMS:
            known = ", ".join(sorted(_PUBLIC_KEY_ALGORITHMS))
            raise ValueError(f"`algorithms` must be a list of some of these: {known}.")
        self._issuer, self._principal, self._leeway = issuer, principal, leeway_seconds
        self._algorithms, self._accept_bound_tokens = [*algorithms], accept_bound_tokens
        self._kinds = ("access", "id") if accept_id_tokens else ("access",)
        self._keys = _KeySet(
            _secure(issuer),
            jwks_uri and _secure(jwks_uri),
            self._algorithms,
            cache_seconds=cache_seconds,
            refetch_seconds=refetch_seconds,
            stale_seconds=stale_seconds,
        )

    async def __call__(self, token: str, _request: falcon.asgi.Request) -> P_held | None:
        try:
            claims = await self._verified(token)
        except jwt.PyJWTError as error:
            log.debug("A token was refused: %r", error)
            return None
        names = (claims.get(name) for name in ("client_id", "azp", "appid", "cid"))
        client = next((name for name in names if isinstance(name, str)), None)
        usual = Principal(subject=claims["sub"], scopes=_scopes(claims), client=client)
        if not self._principal:
            return cast(P_held, usual)
        own = self._principal(usual, claims)
        return await own if inspect.isawaitable(own) else own

    async def _verified(self, token: str) -> Claims:
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in self._algorithms:
            raise jwt.InvalidAlgorithmError("Its algorithm is not allowed.")
        for key in await self._keys.matching(header.get("kid"), header["alg"]):
            with suppress(jwt.InvalidSignatureError):
                claims = jwt.decode(
                    token,
                    key,
                    self._algorithms,
                    {"require": ["exp", "iss", "aud", "sub"], "enforce_minimum_key_length": True},
                    audience=self._audiences,
                    issuer=self._issuer,
                    leeway=self._leeway,
                )
                if not claims["sub"]:
                    raise jwt.MissingRequiredClaimError("sub")
                if claims.get("cnf") and not self._accept_bound_tokens:
                    raise jwt.InvalidTokenError("Its `cnf` binds it to a key that is not checked.")
                if (kind := _kind(header, claims)) not in self._kinds:
                    raise jwt.InvalidTokenError(f"Its kind is `{kind}`, and not `access`.")
                return claims
        raise jwt.InvalidSignatureError("No key of the issuer signed it.")


def _kind(header: Claims, claims: Claims) -> str:
    """An issuer signs its ID and logout tokens with the same keys, and maybe for this audience."""
    media_type = str(header.get("typ")).lower().removeprefix("application/")
    if media_type == "at+jwt":
        return "access"
    if media_type.endswith("+jwt"):
        return media_type.removesuffix("+jwt").removesuffix("_token")
    uses = {str(claims.get(name)).lower() for name in ("token_use", "typ")}
    if stated := uses & {"id", "logout", "offline", "refresh"}:
        return min(stated)
    if isinstance(events := claims.get("events"), dict) and _LOGOUT_EVENT in events:
        return "logout"
    # Some issuers copy the nonce of a sign-in to its access token too.
    is_id = claims.keys() & {"at_hash", "c_hash"} or ("nonce" in claims and not _scopes(claims))
    return "id" if is_id else "access"


def _scopes(claims: Claims) -> frozenset[str]:
    granted = claims.get("scope", claims.get("scp"))
    listed = granted.split() if isinstance(granted, str) else granted
    return (
        frozenset(s for s in listed if isinstance(s, str))
        if isinstance(listed, list)
        else frozenset()
    )


class _KeySet:
    """The issuer's keys. However many tokens ask, it fetches once in `refetch_seconds` at most."""

    def __init__(
        self,
        issuer: str,
        uri: str | None,
        algorithms: Sequence[str],
        *,
        cache_seconds: float,
        refetch_seconds: float,
        stale_seconds: float,
    ) -> None:
        self._issuer, self._uri, self._algorithms = issuer, uri, algorithms
        self._cache_seconds, self._refetch_seconds = cache_seconds, refetch_seconds
        self._usable_seconds = max(cache_seconds, refetch_seconds) + stale_seconds
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = -inf
        self._fetch: asyncio.Task[None] | None = None

    async def matching(self, key_id: str | None, algorithm: str) -> list[jwt.PyJWK]:
        keys = self._usable(key_id, algorithm)
        if keys and monotonic() - self._fetched_at < self._cache_seconds:
            return keys
        if not self._fetch and monotonic() - self._tried_at >= self._refetch_seconds:
            self._fetch = asyncio.create_task(self._refresh())
            self._fetch.add_done_callback(lambda _: setattr(self, "_fetch", None))
        # While the issuer is down, callers whose key is known do not wait for each new try.
        if self._fetch and not (keys and self._is_down):
            await asyncio.shield(self._fetch)
            keys = self._usable(key_id, algorithm)
        if not keys and self._is_down:
            # A 401 would make clients throw away tokens that may be good.
            delay = max(round(self._refetch_seconds), 1)
            raise ApiError("Credentials cannot be checked just now.", status=503, retry_after=delay)
        return keys

    @property
    def _is_down(self) -> bool:
        return self._tried_at > self._fetched_at

    def _usable(self, key_id: str | None, algorithm: str) -> list[jwt.PyJWK]:
        keys = self._keys if monotonic() - self._fetched_at < self._usable_seconds else []
        return [k for k in keys if k.algorithm_name == algorithm and key_id in (k.key_id, None)]

    async def _refresh(self) -> None:
        try:
            async with asyncio.timeout(_FETCH_SECONDS):
                self._keys = await self._published()
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            log.error("The keys of %s could not be fetched: %r", self._issuer, error)
            self._tried_at = monotonic()
        else:
            self._fetched_at = self._tried_at = monotonic()

    async def _published(self) -> list[jwt.PyJWK]:
        uri = self._uri
        if not uri:
            url = f"{self._issuer.rstrip('/')}/.well-known/openid-configuration"
            discovery = msgspec.json.decode(await _get(url), type=_Discovery)
            if discovery.issuer != self._issuer:
                raise ValueError(f"It calls itself {discovery.issuer}; give exactly that issuer.")
            uri = _secure(discovery.jwks_uri)
        keys = []
        for entry in msgspec.json.decode(await _get(uri), type=_Jwks).keys:
            # A key that names no algorithm serves each that its type can.
            for algorithm in self._algorithms:
                if entry.get("use", "sig") == "sig" and entry.get("alg", algorithm) == algorithm:
                    with suppress(jwt.PyJWTError):
                        keys.append(jwt.PyJWK(entry, algorithm))
        if not keys:
            raise ValueError(f"It has no signing key for {' or '.join(self._algorithms)}.")
        return keys


class _Discovery(msgspec.Struct):
    issuer: str
    jwks_uri: str


class _Jwks(msgspec.Struct):
    keys: list[dict[str, Any]]


async def _get(url: str) -> bytes:
    # A proxy from the environment cannot reach this machine's loopback.
    client = httpx2.AsyncClient(trust_env=not _is_loopback(url))
    async with client, client.stream("GET", url) as response:
        response.raise_for_status()
        data = b""
        async for chunk in response.aiter_bytes():
            if len(data := data + chunk) > _MAX_DOCUMENT_BYTES:
                raise ValueError(f"{url} is larger than {_MAX_DOCUMENT_BYTES:,} bytes.")
        return data


def _secure(url: str) -> str:
    """Whoever could alter the keys on their way could sign any token."""
    scheme = urlsplit(url).scheme
    if scheme != "https" and not (scheme == "http" and _is_loopback(url)):
        raise ValueError(f"{url!r} must be an https URL, unless it is on this machine's loopback.")
    return url


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
