"""What generated routes and signatures are written in. A `schema` is a key of `schemas.json`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from apivow.common.generated_format import require_format
from apivow.common.media_types import ContentKind
from apivow.common.parameters import Location
from apivow.runtime.steps import Step


@dataclass(frozen=True)
class Encoding:
    style: str
    explode: bool = True
    content_types: Sequence[str] = ()
    headers: Sequence["Parameter"] = ()
    """Of a part."""


@dataclass(frozen=True, eq=False)
class Parameter:
    """A request parameter or a response header."""

    location: Location
    name: str
    attribute: str
    type: Any
    schema: str
    _: KW_ONLY
    required: bool = False
    style: str = "form"
    """Outside the query and cookies, `form` is OpenAPI's `simple`."""
    explode: bool = False
    default: Any = None
    """As JSON. A scalar default is on the request class instead."""
    allow_empty: bool = False
    """Whether an empty value stands for leaving it out."""
    encodings: Mapping[str, Encoding] = field(default_factory=dict)
    """Of the fields of a whole query string."""
    is_multi_segment: bool = False


@dataclass(frozen=True, eq=False)
class EventKind:
    name: str | None
    event: Any
    type: Any
    schema: str
    is_json: bool = True


@dataclass(frozen=True, eq=False)
class Content:
    media_type: str
    kind: ContentKind
    type: Any = bytes
    """For JSON Lines, this and `schema` are those of each item."""
    schema: str = ""
    _: KW_ONLY
    encodings: Mapping[str, Encoding] = field(default_factory=dict)
    events: Sequence[EventKind] = ()
    end_data: str | None = None
    """The data of the event that tells a client that the stream is whole."""
    min_length: int = 0
    """In bytes if it is binary, and in items for JSON Lines."""
    max_length: int | None = None


@dataclass(frozen=True)
class Body:
    contents: Sequence[Content]
    _: KW_ONLY
    required: bool = False
    max_bytes: int | None = None


@dataclass(frozen=True)
class Response:
    status: str
    content: Content | None = None
    _: KW_ONLY
    headers: Sequence[Parameter] = ()
    reply: type | None = None
    """The class that a handler returns to choose this response."""
    is_bare: bool = False
    """Whether the body alone chooses it."""


@dataclass(frozen=True)
class ErrorBody:
    media_type: str
    schema: str
    template: Any


@dataclass(frozen=True)
class Scheme:
    attribute: str
    """Of the `Authenticators` class."""
    location: Location | Literal["authorization"]
    key: str


@dataclass(frozen=True)
class Notice:
    """The values of the headers that announce a deprecation."""

    deprecation: str
    _: KW_ONLY
    sunset: str | None = None
    link: str | None = None


@dataclass(frozen=True, kw_only=True)
class Signature:
    """All of an operation that names a type."""

    request: Callable[..., Any] = dict
    parameters: Sequence[Parameter] = ()
    body: Body | None = None
    responses: Sequence[Response] = ()


@dataclass(frozen=True, eq=False)
class Operation:
    id: str
    method: str
    path: str
    _: KW_ONLY
    handler: str = ""
    """Its path from the `Handlers` class."""
    is_adapted: bool = False
    """Outside the implemented major: whether an adapter answers it, and not a bridge."""
    is_pass_through: bool = False
    serves: str | None = None
    """The generated document that answers in place of a handler."""
    notice: Notice | None = None
    """Where it differs from the major's."""
    is_retired: bool = False
    multi_segment: Sequence[str] = ()
    """The variables of its path that may span segments."""
    security: Sequence[Mapping[str, Sequence[str]]] = ()
    signature: Callable[[], Signature] = Signature
    """It gives the same each time. A large API defines the types only when it is called."""
    error_bodies: Mapping[str, ErrorBody | None] = field(default_factory=dict)
    """By status, where they differ from the major's. None stands for problem details."""
    failures: Mapping[str, tuple[int, str | None]] = field(default_factory=dict)
    """The status and the code of each of the framework's failures that has a status of its own."""

    @cached_property
    def request(self) -> Callable[..., Any]:
        return self.signature().request

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        return self.signature().parameters

    @cached_property
    def body(self) -> Body | None:
        return self.signature().body

    @cached_property
    def responses(self) -> Sequence[Response]:
        return self.signature().responses


@dataclass(frozen=True, eq=False)
class MessageKind:
    schema: str
    type: Any
    _: KW_ONLY
    scopes: Sequence[str] = ()
    handler: str = ""


@dataclass(frozen=True, kw_only=True)
class SocketRoute:
    path: str
    security: Sequence[Mapping[str, Sequence[str]]] = ()
    is_shared: bool = False
    """Whether the implemented major's handlers answer, with that major's types."""
    type_field: str
    payload_field: str
    id_field: str | None = None
    opening: str | None = None
    token_field: str | None = None
    max_frame_bytes: int
    json_subprotocol: str | None = None
    protobuf_subprotocol: str | None = None
    error: str | None = None
    reply_field: str | None = None
    error_body: ErrorBody | None = None
    """The error message's payload."""
    error_envelope: Mapping[str, Any] = field(default_factory=dict)
    inbound: Mapping[str, MessageKind] = field(default_factory=dict)
    outbound: Mapping[str, MessageKind] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Major:
    name: str
    version: str
    prefixes: Sequence[str]
    notice: Notice | None = None
    is_retired: bool = False
    is_surface: bool = False
    folder: Path
    schemes: Mapping[str, Scheme]
    error_body: ErrorBody | None
    operations: Sequence[Operation]
    documents: Mapping[str, str]
    """Generated documents that no operation serves, by path."""
    webhooks: Sequence[Operation] = ()
    """Each has its name as its `path`, and its schemas among the responses'."""
    socket: SocketRoute | None = None
    allows_cors: bool
    response_headers: Sequence[str] = ()
    """The names of all that its operations declare."""
    step: Step | None = None

    def prefix_of(self, path: str) -> str | None:
        """The longest of its prefixes that the path lies under."""
        longest = None
        for prefix in self.prefixes:  # Every request asks, and a loop is quicker than `max`.
            if f"{path}/".startswith(f"{prefix}/") and len(prefix) >= len(longest or ""):
                longest = prefix
        return longest


@dataclass(frozen=True, kw_only=True)
class Service:
    majors: Sequence[Major]
    implemented: str
    failure_codes: Mapping[str, str]
    api_version_header: str
    server_version_header: str
    quota_headers: Sequence[str] = ()
    """The names for the limit, what remains of it and its reset. The service sends them."""
    mcp: Path | None = None
    """The generated `mcp.json`."""
    format: int | None = None

    def __post_init__(self) -> None:
        require_format(self.format)
