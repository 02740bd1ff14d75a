"""What generated code says about an API and its operations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from .media_types import ContentKind
from .parameters import Location


class Options(TypedDict, total=False):
    """What every method takes beside its own arguments."""

    timeout: float
    """The longest wait, in seconds, for the server's next bytes."""
    max_retries: int
    content_type: str
    """Chooses among the body's media types, or labels one that is sent as bytes or text."""
    websocket: bool
    """Takes a stream over the API's socket where it can, and otherwise over SSE."""
    part_headers: Mapping[str, Mapping[str, str] | Sequence[Mapping[str, str]]]
    """By a multipart field's name on the wire: the headers of its parts, or of each in turn."""
    headers_from_body: Callable[[bytes], Mapping[str, str]]
    """Called for each attempt with the bytes that are sent, so that it can sign them."""
    extra_headers: Mapping[str, str]
    extra_query: Mapping[str, Any]
    extra_body: Mapping[str, Any]


class Parameter(NamedTuple):
    argument: str
    location: Location
    name: str
    style: str = "form"
    explode: bool = False
    type: Any = None
    """Only where it holds a model."""
    encodings: Mapping[str, Sequence[Any]] = {}
    """Of a whole query string, as in `Body`."""
    places: Sequence[Mapping[str, Any]] = ()
    """Where its text could be read as another value. See `ambiguities.py`."""


class Body(NamedTuple):
    media_type: str
    kind: ContentKind
    type: Any = None
    fields: Mapping[str, str] | None = None
    """Each argument's property. None where the one argument `body` is all of it."""
    nullable: Sequence[str] = ()
    """The arguments for which None is null, rather than absent."""
    required: bool = False
    encodings: Mapping[str, Sequence[Any]] = {}
    """The style of a form's field, whether it is exploded, and perhaps its part's media type."""
    places: Sequence[Mapping[str, Any]] = ()
    read_only: Sequence[str] = ()
    """The arguments that are ignored, so that a fetched object's fields can be passed whole."""
    constants: Mapping[str, Any] = {}
    """The properties with one value only, where the method's arguments have no such default."""


class Lines(NamedTuple):
    """A response in JSON Lines."""

    media_type: str
    type: Any
    switch: str | None = None
    """As in `Streaming`."""


class Paging(NamedTuple):
    """`x-pagination`. A path is the names of properties on the wire."""

    kind: str
    items: Sequence[str] = ()
    argument: Sequence[str] = ()
    """The location and the name that say which page is wanted. Empty for a link."""
    next: Sequence[str] = ()
    has_more: Sequence[str] = ()
    total: Sequence[str] = ()
    first_page: int = 1


class SocketLink(NamedTuple):
    """How the socket's opening message asks for a stream."""

    path: str
    type_field: str
    payload_field: str
    token_field: str
    cursor_field: str
    has_numeric_cursor: bool
    ready: str
    position_field: str
    event: str
    envelope: Mapping[str, Any]
    stamps: Mapping[str, str] = {}
    parameters: Mapping[str, str] = {}
    constants: Mapping[str, Any] = {}


class Streaming(NamedTuple):
    events: Mapping[str, Any]
    """The type of each event's JSON, or `"text"`. Under `""` is the one for any other name."""
    switch: str | None = None
    """Where `stream=True` is sent: `body` or `query`."""
    resume: bool = False
    cursor_parameter: str | None = None
    reconnect_event: str | None = None
    cursor_field: str | None = None
    end_events: Sequence[str] = ()
    end_data: str | None = None
    endless: bool = False
    tag: str | None = None
    """The attribute of an event's data that says what it is, whatever its name."""
    socket: SocketLink | None = None


class Operation(NamedTuple):
    name: str
    method: str
    path: str
    parameters: Sequence[Parameter] = ()
    bodies: Sequence[Body] = ()
    """One for each media type, with the usual one first."""
    accept: str = "application/json"
    results: Mapping[str, Any] = {}
    """By status: the type of the JSON, or `"text"`, `"bytes"`, `"location"` or `"nothing"`."""
    errors: Mapping[str, Any] = {}
    """By status, the type of a failure's JSON."""
    holds_a_secret: bool = False
    """Whether a result may."""
    has_a_secret_url: bool = False
    stream: Streaming | None = None
    lines: Lines | None = None
    paging: Paging | None = None
    security: Sequence[Sequence[str]] = ()
    idempotent: bool = False
    id_header: str | None = None
    id_field: Sequence[str] = ()
    timeout: float | None = None
    deprecation: Mapping[str, str] | None = None


@dataclass(frozen=True, kw_only=True)
class Api:
    user_agent: str
    prefixes: Sequence[str]
    origin: str | None
    schemes: Mapping[str, Sequence[str]]
    """Where each credential goes, and under which name."""
    token_schemes: Sequence[str]
    error_fields: Sequence[Mapping[str, Sequence[str | int]]]
    """For each form of error body, the way to its `message`, `code` and `retry_after`."""
    retries: Mapping[str, str]
    """The registry's advice, by code."""
    own_codes: Mapping[str, str]
    """The code for each of the SDK's own failures."""
    variable_prefix: str
    scheme_variables: Mapping[str, str]
    token_urls: Mapping[str, str]
    """By scheme, where OAuth client credentials get a token."""
    warned: set[str] = field(default_factory=set)
