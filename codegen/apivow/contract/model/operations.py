"""An operation: what it takes, what it answers, and who may call it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal, TypeAlias

from apivow.common.media_types import ContentKind, MediaType, sent_type
from apivow.common.parameters import Location, parameter_key
from apivow.common.paths import precedence, wire_form
from apivow.common.settings import SPOOLING_THRESHOLD
from apivow.common.statuses import status_key
from apivow.contract.nodes import Node, Position, Schema

Visibility: TypeAlias = Literal["public", "hidden", "internal"]
Requirement: TypeAlias = Mapping[str, tuple[str, ...]]
"""Schemes that must all be satisfied, each with the scopes it needs."""


VISIBILITY_KEYS: dict[str, Visibility] = {
    "x-internal": "internal",
    "x-hidden": "hidden",
    "x-retired": "hidden",
}


def visibility_of(operation: Node) -> Visibility:
    return next((value for key, value in VISIBILITY_KEYS.items() if operation.get(key)), "public")


def scopes_in(security: Sequence[Requirement]) -> tuple[str, ...]:
    """Every scope that some alternative asks for."""
    groups = (scopes for requirement in security for scopes in requirement.values())
    return tuple(sorted({scope for scopes in groups for scope in scopes}))


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """How one field of a form is written."""

    style: str = "form"
    """An OpenAPI style, or `json`."""
    explode: bool = True
    allow_reserved: bool = False
    content_types: tuple[MediaType, ...] = ()
    """The types and ranges that a part may have. Empty where the document names none."""
    headers: tuple[Parameter, ...] = ()
    """Of a part."""


@dataclass(frozen=True, kw_only=True)
class Event:
    """One kind of server-sent event."""

    name: str | None
    """None where the contract does not fix it."""
    schema: Schema
    is_json: bool


@dataclass(frozen=True, kw_only=True)
class Content:
    media_type: MediaType
    kind: ContentKind
    schema: Schema
    """For JSON Lines, that of each item, however the document spells it."""
    item_schema: Schema | None
    """As written, for any other media type."""
    list_schema: Schema = True
    """For JSON Lines, what is said of the items together, such as `maxItems`."""
    encodings: Mapping[str, Encoding]
    """Of the fields that are not written in the default way."""
    events: tuple[Event, ...]
    position: Position
    node: Node = field(repr=False, compare=False)

    @property
    def sent_type(self) -> MediaType:
        return sent_type(self.media_type, self.kind)


def main_content(contents: Sequence[Content]) -> Content | None:
    ranked = sorted(contents, key=lambda content: (bool(content.events), content.kind != "json"))
    return next(iter(ranked), None)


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
    allow_empty: bool = False
    """`allowEmptyValue`: whether `?name=` stands for leaving it out."""
    allow_reserved: bool = False
    is_multi_segment: bool = False
    """In a path: whether it may take several segments, with their slashes unescaped."""
    media_type: MediaType | None = None
    """Where it is described by `content`."""
    encodings: Mapping[str, Encoding] = field(default_factory=dict)
    """Of the fields of a whole query string, as in `Content`."""
    description: str
    component: str | None
    """Its name under `components`, if it is shared."""
    notice: Notice | None = None
    sdk_name: str | None = None
    is_inherited: bool = False
    """Whether the path item declares it."""
    position: Position
    node: Node = field(repr=False, compare=False)

    @property
    def key(self) -> tuple[Location, str]:
        return parameter_key(self.location, self.name)


@dataclass(frozen=True, kw_only=True)
class Body:
    required: bool
    contents: tuple[Content, ...]
    description: str
    component: str | None
    position: Position
    node: Node = field(repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Response:
    status: str
    """`200`, `4XX` or `default`."""
    description: str
    headers: tuple[Parameter, ...]
    contents: tuple[Content, ...]
    component: str | None
    position: Position
    node: Node = field(repr=False, compare=False)

    @property
    def is_error(self) -> bool:
        return self.status[0] not in "123"


@dataclass(frozen=True, kw_only=True)
class Notice:
    """The deprecation in force, as callers are told of it. It may have no dates."""

    since: date | None = None
    sunset: date | None = None
    link: str | None = None

    @property
    def text(self) -> str:
        sentences = (
            f"Deprecated since {self.since}." if self.since else "Deprecated.",
            f"It may be gone from {self.sunset}." if self.sunset else "",
            f"See {self.link}" if self.link else "",
        )
        return " ".join(filter(None, sentences))


@dataclass(frozen=True, kw_only=True)
class Deprecation(Notice):
    """One as it is written."""

    since: date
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
class Pagination:
    """`x-pagination`. A path is the names of properties, and is empty where none is given."""

    kind: Literal["cursor", "item_id", "offset", "page", "next_link", "link_header"]
    items: tuple[str, ...]
    """Empty where the body is the list."""
    argument: tuple[Location | Literal["body"], str] | None
    """Where a request says which page it wants. None for a link."""
    next: tuple[str, ...]
    """The path to the cursor or the link: in the page, or for `item_id` in its last item."""
    has_more: tuple[str, ...]
    total: tuple[str, ...]
    """Of items for `offset`, and of pages for `page`."""
    first_page: int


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
    is_id_declared: bool
    method: str
    path: str
    """As the document writes it, with any `?query` or `#fragment`. For a webhook, its name."""
    tag: str
    """The first of `tags`, or else a word of the path."""
    tags: tuple[str, ...]
    summary: str
    description: str
    parameters: tuple[Parameter, ...]
    body: Body | None
    responses: tuple[Response, ...]
    security: tuple[Requirement, ...]
    """Alternatives, of which one must be met. Empty when the operation is open to all."""
    errors: tuple[str, ...]
    """The HTTP error codes that its handler may raise."""
    failure_statuses: Mapping[str, int] = field(default_factory=dict)
    """`x-failure-statuses`: for the framework's own failures, in place of their usual ones."""
    deprecated: bool
    deprecation: Deprecation | None
    notice: Notice | None
    """Its own deprecation and its major's, taken together."""
    retired: bool
    """It answers 410, and has no handler."""
    meaning_changed_in: tuple[str, ...]
    """The majors in which it came to mean something else, whatever its shapes."""
    visibility: Visibility
    is_preview: bool
    """It is published, but outside the promise."""
    max_body_bytes: int | None
    is_pass_through: bool = False
    """Its handler gets the body as it was sent, and may relay another server's answer."""
    serves: str | None
    """The generated document that answers it, in place of a handler."""
    sdk: SdkKeys
    pagination: Pagination | None = None
    callbacks: tuple[Operation, ...]
    path_item: Node = field(repr=False, compare=False)
    node: Node = field(repr=False, compare=False)

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def scopes(self) -> tuple[str, ...]:
        return scopes_in(self.security)

    @property
    def position(self) -> Position:
        return self.node.position

    def at(self, key: str) -> Position:
        """Where a key such as `x-retired` is written, or else where the operation is."""
        return self.node.at(key)

    @property
    def own_servers(self) -> list[Node]:
        """Those that it or its path item lists in place of the document's."""
        return list(self.node.get("servers") or self.path_item.get("servers") or ())

    @property
    def is_public(self) -> bool:
        return self.visibility == "public"

    @property
    def preview_note(self) -> str:
        """What its readers are told. Empty unless it is a preview."""
        return "Preview: it may change or be removed without notice." * self.is_preview

    @cached_property
    def multi_segment(self) -> tuple[str, ...]:
        """The names of its path's variables that may span segments."""
        return tuple(parameter.name for parameter in self.parameters if parameter.is_multi_segment)

    @property
    def obstacle_to_sending(self) -> str | None:
        """Of a webhook: why it can have no sender."""
        for parameter in self.parameters:
            if parameter.location not in ("header", "query"):
                return f"`{parameter.name}` is neither a header nor a query parameter"
        kinds = {content.kind for content in self.request_contents}
        return "its body cannot be JSON" if kinds and "json" not in kinds else None

    @property
    def takes_a_file(self) -> bool:
        """Whether a binary body may be too large to hand over as bytes."""
        return (self.max_body_bytes or 0) > SPOOLING_THRESHOLD

    @property
    def needs_handler(self) -> bool:
        return not (self.serves or self.retired)

    @property
    def needs_credentials(self) -> bool:
        return bool(self.security) and all(self.security)

    def route(self, prefix: str = "") -> tuple[str, str]:
        """All that tells it from another on the wire."""
        return self.method, wire_form(prefix + self.path)

    @property
    def request_contents(self) -> tuple[Content, ...]:
        return self.body.contents if self.body else ()

    @property
    def patch_contents(self) -> list[Content]:
        """The bodies that are partial updates, in which an absent property means no change."""
        return [
            content
            for content in self.request_contents
            if self.method == "PATCH" or "merge-patch" in content.media_type.essence
        ]

    @property
    def response_contents(self) -> list[Content]:
        return [content for response in self.responses for content in response.contents]

    @property
    def events(self) -> list[Event]:
        return [event for content in self.response_contents for event in content.events]

    @property
    def successes(self) -> tuple[Response, ...]:
        """`default` is one only where nothing else is."""
        successes = tuple(response for response in self.responses if not response.is_error)
        return successes or tuple(last for last in self.responses if last.status == "default")

    @property
    def main_response(self) -> Response | None:
        return next(iter(self.successes), None)

    @property
    def error_responses(self) -> list[Response]:
        return [own for own in self.responses if own.is_error and own is not self.main_response]

    def response_for(self, status: int | str) -> Response | None:
        declared = {response.status: response for response in self.responses}
        return declared.get(status_key(status, declared) or "")


@dataclass(frozen=True, kw_only=True)
class SecurityScheme:
    name: str
    kind: Literal["http", "api_key", "unsupported"]
    """OAuth and OpenID Connect are `http`: on the wire they are bearer tokens."""
    location: Location
    key: str
    """The Authorization scheme, in lower case, or the name of the API key's parameter."""
    position: Position
    node: Node = field(repr=False, compare=False)


def served_by_route(operations: Iterable[Operation]) -> dict[tuple[str, str], Operation]:
    """Of the operations that nothing on the wire tells apart, the one that gets the requests."""
    served: dict[tuple[str, str], Operation] = {}
    for operation in sorted(operations, key=lambda operation: precedence(operation.path)):
        served.setdefault(operation.route(), operation)
    return served
