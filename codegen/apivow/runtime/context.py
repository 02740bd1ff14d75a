"""What a handler knows of a call, beside the request itself."""

from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from typing import Any, Generic

import falcon.asgi
from typing_extensions import TypeVar

from apivow.common.media_types import MediaType
from apivow.runtime.errors import MissingScope, MissingToken
from apivow.runtime.request_ids import request_id_of

_RESPONSE_OPTIONS = falcon.ResponseOptions()


def unsent_response() -> falcon.asgi.Response:
    """For a call that has no response of its own. Falcon would make new options for each."""
    return falcon.asgi.Response(_RESPONSE_OPTIONS)


@dataclass(frozen=True, kw_only=True)
class Principal:
    """The caller. Subclass it to carry more to your handlers."""

    subject: str
    scopes: AbstractSet[str] = frozenset()
    client: str | None = None
    """The app or key that is calling, for logs."""


P_co = TypeVar("P_co", bound=Principal, default=Principal, covariant=True)
P_held = TypeVar("P_held", bound=Principal, default=Principal)
P_contra = TypeVar("P_contra", bound=Principal, default=Principal, contravariant=True)


@dataclass(slots=True)
class Context(Generic[P_co]):
    operation: str
    major: str
    """The major that the caller is using."""
    principals: Mapping[str, P_co]
    """The caller by security scheme. Empty for an anonymous call."""
    http_request: falcon.asgi.Request
    http_response: falcon.asgi.Response
    """For cookies and other headers that the spec does not declare."""
    states: dict[Any, Any] | None = field(default=None, kw_only=True, repr=False)
    """By hook. Read one with `hook.of(context)`, which knows its type."""

    @property
    def principal(self) -> P_co:
        """The caller. Asking for it refuses an anonymous call with a 401."""
        for principal in self.principals.values():
            return principal
        raise MissingToken

    @property
    def request_id(self) -> str:
        """As in the `X-Request-Id` header of the response, and in the log."""
        return request_id_of(self.http_request)

    @property
    def raw_body(self) -> bytes | None:
        """The bytes that the body was parsed from. None for an MCP tool or a spooled body."""
        return getattr(self.http_request, "raw_body", None)

    def has_scope(self, scope: str) -> bool:
        return any(scope in frozenset(caller.scopes) for caller in self.principals.values())

    def require(self, *scopes: str) -> None:
        """For scopes that depend on what the request holds."""
        if lacking := [scope for scope in scopes if not self.has_scope(scope)]:
            raise MissingScope(lacking) if self.principals else MissingToken()

    def prefers(self, first: str, *others: str) -> str:
        """The media type that the Accept header favours; `first` if it favours none."""
        return self.http_request.client_prefers([first, *others]) or first


class ToolContext(Context[P_co]):
    """Of an MCP tool call. `http_request` is the MCP request, and `http_response` is not sent."""

    def prefers(self, first: str, *others: str) -> str:
        return next((offer for offer in (first, *others) if MediaType.parse(offer).is_json), first)
