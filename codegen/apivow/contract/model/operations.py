"""An operation: what it takes, what it answers, and who may call it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, TypeAlias

from apivow.contract.nodes import Node, Position, Schema

Location: TypeAlias = Literal["path", "query", "querystring", "header", "cookie"]
ContentKind: TypeAlias = Literal["json", "form", "multipart", "text", "binary", "events"]
Visibility: TypeAlias = Literal["public", "hidden", "internal"]
Requirement: TypeAlias = Mapping[str, tuple[str, ...]]
"""Schemes that must all be satisfied, each with the scopes it needs."""


def scopes_in(security: Sequence[Requirement]) -> tuple[str, ...]:
    """Every scope that some alternative asks for."""
    groups = (scopes for requirement in security for scopes in requirement.values())
    return tuple(sorted({scope for scopes in groups for scope in scopes}))


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """How one field of a form is written."""

    style: str = "form"
    explode: bool = True
    is_json: bool = False


@dataclass(frozen=True, kw_only=True)
class Event:
    """One kind of server-sent event."""

    name: str | None
    """None where the contract does not fix it."""
    schema: Schema
    is_json: bool


@dataclass(frozen=True, kw_only=True)
class Content:
    media_type: str
    kind: ContentKind
    schema: Schema
    encodings: Mapping[str, Encoding]
    events: tuple[Event, ...]
    position: Position


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """A request parameter or a response header."""

    name: str
    location: Location
    required: bool
    schema: Schema
    style: str
    """An OpenAPI style, or `json` for a value sent as JSON text."""
    explode: bool
    description: str
    component: str | None
    """Its name under `components`, if it is shared."""
    position: Position


@dataclass(frozen=True, kw_only=True)
class Body:
    required: bool
    contents: tuple[Content, ...]
    description: str
    component: str | None
    position: Position


@dataclass(frozen=True, kw_only=True)
class Response:
    status: str
    """`200`, `4XX` or `default`."""
    description: str
    headers: tuple[Parameter, ...]
    contents: tuple[Content, ...]
    component: str | None
    position: Position

    @property
    def is_error(self) -> bool:
        return self.status[0] not in "123"


@dataclass(frozen=True, kw_only=True)
class Deprecation:
    since: date
    sunset: date | None
    link: str | None
    position: Position


@dataclass(frozen=True, kw_only=True)
class StreamRules:
    """`x-stream`: how a client tells the end of a stream, and how it resumes one."""

    resume: bool = False
    cursor_parameter: str | None = None
    reconnect_event: str | None = None
    cursor_field: str | None = None
    end_events: Sequence[str] = ()
    end_data: str | None = None
    endless: bool = False


@dataclass(frozen=True, kw_only=True)
class SdkKeys:
    name: str | None
    timeout: float | None
    idempotent: bool
    """Whether it may be repeated as it is."""
    id_header: str | None
    id_field: tuple[str, ...]
    """The way to the body's idempotency id, where `*` is each item."""
    stream: StreamRules


@dataclass(frozen=True, kw_only=True)
class Operation:
    id: str
    """The operationId, or a name made from the method and path."""
    method: str
    path: str
    """As the document writes it, with any `?query` or `#fragment`. For a webhook, its name."""
    tag: str
    summary: str
    description: str
    parameters: tuple[Parameter, ...]
    body: Body | None
    responses: tuple[Response, ...]
    security: tuple[Requirement, ...]
    """Alternatives, of which one must be met. Empty when the operation is open to all."""
    errors: tuple[str, ...]
    """The HTTP error codes that its handler may raise."""
    deprecated: bool
    deprecation: Deprecation | None
    retired: bool
    """It answers 410, and has no handler."""
    meaning_changed_in: tuple[str, ...]
    """The majors in which it came to mean something else, whatever its shapes."""
    visibility: Visibility
    max_body_bytes: int | None
    serves: str | None
    """The generated document that answers it, in place of a handler."""
    sdk: SdkKeys
    callbacks: tuple[Operation, ...]
    node: Node = field(repr=False, compare=False)

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def scopes(self) -> tuple[str, ...]:
        return scopes_in(self.security)

    def response_for(self, status: int) -> Response | None:
        declared = {response.status: response for response in self.responses}
        keys = (str(status), f"{status // 100}XX", "default")
        return next((declared[key] for key in keys if key in declared), None)


@dataclass(frozen=True, kw_only=True)
class SecurityScheme:
    name: str
    kind: Literal["http", "api_key", "unsupported"]
    """OAuth and OpenID Connect are `http`: on the wire they are bearer tokens."""
    location: Location
    key: str
    """The Authorization scheme, in lower case, or the name of the API key's parameter."""
    position: Position
