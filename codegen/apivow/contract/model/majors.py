"""The majors, the policy that governs them, and the whole that they make."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, TypeAlias

from apivow.contract.diagnostics import Flaw
from apivow.contract.model.messages import Protocol, Socket
from apivow.contract.model.operations import Content, Deprecation, Notice, Operation, SecurityScheme
from apivow.contract.model.registries import Registries
from apivow.contract.model.tools import Mcp
from apivow.contract.names import is_major_name
from apivow.contract.nodes import Node, Position
from apivow.contract.schemas import Schemas

Status: TypeAlias = Literal["draft", "stable", "deprecated", "retired"]


@dataclass(frozen=True, kw_only=True)
class Server:
    """With its variables at their defaults."""

    origin: str
    """Empty for a relative URL."""
    path: str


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
    has_sdk: bool
    deprecation: Deprecation | None
    notice: Notice | None
    servers: tuple[Server, ...]
    error_body: Content | Literal["problem"] | None = None
    """The usual one, where versions.yaml names it."""
    error_values: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """`x-error-values`: by a dotted path in an error body, and then by status or keyword."""
    operations: tuple[Operation, ...]
    webhooks: tuple[Operation, ...]
    schemes: Mapping[str, SecurityScheme]
    schemas: Schemas
    protocol: Protocol | None
    socket: Socket | None = None
    published_registries: Registries = field(default_factory=Registries)
    """Those of `x-registries`, in a document that apivow published."""
    document: Node = field(repr=False)
    """The whole document in one piece, its schemas in JSON Schema 2020-12."""
    position: Position
    """Its entry in versions.yaml, or else the top of its document."""
    flaws: tuple[Flaw, ...] = ()
    """Of a lone document that is loaded to be compared."""

    @property
    def is_surface(self) -> bool:
        return not is_major_name(self.name)

    @property
    def is_promised(self) -> bool:
        return self.status not in ("draft", "retired")

    @property
    def title(self) -> str:
        return str(self.document["info"]["title"])

    @property
    def version(self) -> str:
        return str(self.document["info"]["version"])

    @property
    def number(self) -> int:
        return int(self.name[1:])

    @property
    def prefixes(self) -> tuple[str, ...]:
        return (self.prefix, *self.aliases)

    @property
    def public_operations(self) -> list[Operation]:
        return [operation for operation in self.operations if operation.is_public]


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
    change: str | None = None
    expires: date | None = None
    """Its last day."""
    is_spent: bool | None = field(default=False, compare=False)
    """Whether git's history shows a change that it has excused. None if that history is missing."""
    position: Position = field(compare=False)


@dataclass(frozen=True, kw_only=True)
class VersionHeaders:
    api_version: str = "Api-Version"
    server_version: str = "Server-Version"
    quota: str | None = None
    """What the names of the quota headers start with."""

    @property
    def quota_names(self) -> tuple[str, ...]:
        endings = ("Limit", "Remaining", "Reset") if self.quota else ()
        return tuple(f"{self.quota}-{ending}" for ending in endings)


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
    flaws: tuple[Flaw, ...] = ()
    """Of a project that is loaded to be compared."""
    files: Mapping[str, Node] = field(repr=False, compare=False)
    """versions.yaml, errors.yaml, scopes.yaml and mcp.yaml by stem. One that is absent is empty."""

    @property
    def schemes(self) -> dict[str, SecurityScheme]:
        """Those of every major that an authenticator can serve."""
        schemes = (scheme for major in self.majors.values() for scheme in major.schemes.values())
        return {scheme.name: scheme for scheme in schemes if scheme.kind != "unsupported"}
