"""The contract: majors, their operations and messages, and the registries they share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from enum import Enum
from typing import Any, Literal, TypeAlias

from apivow.contract.names import is_major_name
from apivow.contract.nodes import Node, Position, Schema
from apivow.contract.protobuf import Layout
from apivow.contract.schemas import Schemas

Location: TypeAlias = Literal["path", "query", "querystring", "header", "cookie"]
ContentKind: TypeAlias = Literal["json", "form", "multipart", "text", "binary", "events"]
Status: TypeAlias = Literal["draft", "stable", "deprecated", "retired"]
Visibility: TypeAlias = Literal["public", "hidden", "internal"]
Requirement: TypeAlias = Mapping[str, tuple[str, ...]]
"""Schemes that must all be satisfied, each with the scopes it needs."""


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
        """Every scope that some alternative asks for."""
        groups = (scopes for requirement in self.security for scopes in requirement.values())
        return tuple(sorted({scope for scopes in groups for scope in scopes}))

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


@dataclass(frozen=True, kw_only=True)
class Message:
    type: str
    description: str
    scopes: tuple[str, ...]
    retired: bool
    component: str
    """The schema of the whole envelope."""
    position: Position


@dataclass(frozen=True, kw_only=True)
class Protocol:
    inbound: Mapping[str, Message]
    outbound: Mapping[str, Message]
    node: Node = field(repr=False, compare=False)

    @property
    def type_field(self) -> str:
        return str(self.node.get("type_field", "type"))

    @property
    def payload_field(self) -> str:
        return str(self.node.get("payload_field", "payload"))

    def payload_of(self, message: Message, schemas: Schemas) -> list[Schema]:
        return schemas.properties(schemas.components[message.component]).get(self.payload_field, [])


class Stamp(Enum):
    """A value that is made afresh for each message."""

    ID = "id"
    MILLISECONDS = "ms"
    DATE_TIME = "time"


@dataclass(frozen=True, kw_only=True)
class Socket:
    path: str
    security: tuple[Requirement, ...]
    opening: Message | None
    token_field: str | None
    error: Message | None
    reply_field: str | None
    id_field: str | None
    time_field: str | None
    max_frame_bytes: int
    json_subprotocol: str | None
    protobuf_subprotocol: str | None
    layout: Layout | None
    node: Node = field(repr=False, compare=False)

    def envelope_of(self, message: Message, schemas: Schemas) -> dict[str, Any]:
        """What can be filled in without a handler: stamps, constants and required defaults."""
        schema = schemas.components[message.component]
        envelope: dict[str, Any] = {}
        for name, each in schemas.properties(schema).items():
            is_text = "string" in schemas.types(*each)
            fixed = schemas.only_value(*each)
            fixed = schemas.default(*each) if fixed is None else fixed
            if name == self.id_field and is_text:
                envelope[name] = Stamp.ID
            elif name == self.time_field:
                envelope[name] = Stamp.DATE_TIME if is_text else Stamp.MILLISECONDS
            elif fixed is not None and name in schemas.required(schema):
                envelope[name] = fixed
        return envelope


@dataclass(frozen=True, kw_only=True)
class Major:
    """One document as it is served: a REST major, or a surface that stands outside them."""

    name: str
    status: Status
    prefix: str
    aliases: tuple[str, ...]
    released: date | None
    serves_documents: bool
    """Whether the documents that no operation claims are served beside its paths."""
    allows_cors: bool
    deprecation: Deprecation | None
    operations: tuple[Operation, ...]
    webhooks: tuple[Operation, ...]
    schemes: Mapping[str, SecurityScheme]
    schemas: Schemas
    protocol: Protocol | None
    socket: Socket | None = None
    document: Node = field(repr=False)
    """The whole document in one piece, its schemas in JSON Schema 2020-12."""
    position: Position
    """Its entry in versions.yaml, or else the top of its document."""

    @property
    def is_surface(self) -> bool:
        return not is_major_name(self.name)

    @property
    def title(self) -> str:
        return str(self.document["info"]["title"])

    @property
    def version(self) -> str:
        return str(self.document["info"]["version"])

    @property
    def prefixes(self) -> tuple[str, ...]:
        return (self.prefix, *self.aliases)

    def deprecation_of(self, operation: Operation) -> Deprecation | None:
        """Where both it and its major have one, the earlier dates hold."""
        own, whole = operation.deprecation, self.deprecation
        if not (own and whole):
            return own or whole
        return replace(
            own,
            since=min(own.since, whole.since),
            sunset=min(filter(None, (own.sunset, whole.sunset)), default=None),
            link=own.link or whole.link,
        )


@dataclass(frozen=True, kw_only=True)
class ErrorCode:
    name: str
    description: str
    status: int | None
    retry: str
    answers: tuple[str, ...]
    """The framework's own failures that carry this code."""
    retired: bool
    position: Position


@dataclass(frozen=True, kw_only=True)
class Scope:
    name: str
    description: str
    sensitive: bool
    default: bool
    retired: bool
    position: Position


@dataclass(frozen=True, kw_only=True)
class Registries:
    errors: Mapping[str, Mapping[str, ErrorCode]] = field(default_factory=dict)
    """Codes by vocabulary. Those of `http` have a status."""
    scopes: Mapping[str, Scope] | None = None
    """None without a scopes.yaml: any scope may then be used."""

    @property
    def http_errors(self) -> Mapping[str, ErrorCode]:
        return self.errors.get("http", {})


@dataclass(frozen=True, kw_only=True)
class Policy:
    min_deprecation_days: int = 90
    min_months_after_successor: int = 0
    min_minors_after_successor: int = 0
    max_backdating_days: int = 1
    deprecation_header: Literal["date", "true", True] = "date"


@dataclass(frozen=True, kw_only=True)
class Waiver:
    rule: str
    subject: str
    reason: str
    major: str | None = None
    position: Position


@dataclass(frozen=True, kw_only=True)
class VersionHeaders:
    api_version: str = "Api-Version"
    server_version: str = "Server-Version"


@dataclass(frozen=True, kw_only=True)
class Tool:
    """An operation as MCP clients call it."""

    name: str
    description: str
    """Empty where the operation's own is used."""
    major: str
    operation: Operation
    parameters: Mapping[str, Parameter]
    """By the name of their argument."""
    body: Content | None
    is_body_spread: bool
    """Whether the body's properties are arguments. If not, it is the argument `body`."""
    omitted: tuple[str, ...]
    arguments: Node
    """The schema of them all."""
    result: Schema | None
    """None unless every success is a JSON object."""
    position: Position


@dataclass(frozen=True, kw_only=True)
class Mcp:
    paths: tuple[str, ...]
    major: str
    instructions: str
    is_lenient: bool
    max_batch: int
    tools: Mapping[str, Tool]
    position: Position


@dataclass(frozen=True, kw_only=True)
class Contract:
    majors: Mapping[str, Major]
    """The REST majors, oldest first, and then the surfaces."""
    implemented: str
    policy: Policy
    waivers: tuple[Waiver, ...]
    headers: VersionHeaders
    registries: Registries
    mcp: Mcp | None
