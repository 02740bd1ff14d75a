"""Every rule of the gate. An id is permanent: waivers and tools depend on it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Category: TypeAlias = Literal["wire", "sdk", "policy", "fault", "hint"]
"""What is at stake: a running client, code written against an SDK, or the rules of release.
The last two are those of `apivow lint`."""


@dataclass(frozen=True)
class Rule:
    id: str
    topic: str
    category: Category
    fires_when: str
    way_out: str
    """Empty for a rule that only reports."""
    is_waivable: bool

    @property
    def is_breaking(self) -> bool:
        return bool(self.way_out)


RULES: dict[str, Rule] = {}


@dataclass(frozen=True)
class _Topic:
    name: str
    category: Category = "wire"

    def __call__(
        self,
        id: str,
        fires_when: str,
        way_out: str = "",
        waivable: bool = True,
        category: Category | None = None,
    ) -> Rule:
        is_waivable = waivable and bool(way_out)
        RULES[id] = Rule(id, self.name, category or self.category, fires_when, way_out, is_waivable)
        return RULES[id]


_MAJOR = "or start a major."

_rule = _Topic("Values")
REQUEST_NARROWED = _rule(
    "request-narrowed",
    "A value that a client could send is now refused.",
    f"Keep accepting it (make a new field optional), {_MAJOR}",
)
RESPONSE_WIDENED = _rule(
    "response-widened",
    "A client may now receive a value that was ruled out.",
    f"Keep the old limits and put the new values in a new field, {_MAJOR}",
)
FIELD_REMOVED = _rule(
    "field-removed",
    "A declared property is removed or renamed, or becomes `readOnly` or `writeOnly`.",
    f"Deprecate it with `x-deprecation` and remove it after the sunset, {_MAJOR}",
)
DEFAULT_CHANGED = _rule(
    "default-changed",
    "The default of an optional request field or parameter is added, changed or removed, or "
    "that of an optional response field is replaced.",
    f"Restore the default, {_MAJOR}",
)
KNOWN_VALUE_REMOVED = _rule(
    "known-value-removed",
    "A value that clients could send leaves an `x-extensible-enum` list, or one that they could "
    "receive from an open enum or union is replaced by another.",
    f"Keep it in the list, {_MAJOR}",
)
FORMAT_CHANGED = _rule(
    "format-changed",
    "A change of `format`, `contentEncoding` or `contentMediaType` gives a string or a number "
    "another meaning.",
    f"Restore it and put the new form in a new field, {_MAJOR}",
)
XML_CHANGED = _rule(
    "xml-changed",
    "The `xml` of a schema that travels as XML changes.",
    f"Restore it, {_MAJOR}",
)
KEYWORD_CHANGED = _rule(
    "keyword-changed",
    "A field loses its `x-error-role`. It is undecided when a keyword that the gate does not know "
    "changes, or a discriminator whose tags it cannot tie to variants.",
    "Restore it, or waive this if no client depends on it.",
)
REQUEST_WIDENED = _rule("request-widened", "A request accepts values that it used to refuse.")
RESPONSE_NARROWED = _rule("response-narrowed", "A response no longer has some of its old values.")
FIELD_ADDED = _rule("field-added", "An optional request field, or a response field, is added.")
FIELD_RETIRED = _rule(
    "field-retired", "A property, parameter or response header is removed after its sunset."
)
ANNOTATION_CHANGED = _rule(
    "annotation-changed",
    "A schema changes in a way that harms no client, as when it stops being deprecated.",
)
VALUE_ADDED = _rule("value-added", "An open enum or an open union grows.")

_rule = _Topic("Operations")
OPERATION_REMOVED = _rule(
    "operation-removed",
    "An operation, webhook or callback is removed or moved before its sunset.",
    f"Deprecate it with `x-deprecation` and remove it after the sunset, {_MAJOR}",
)
OPERATION_MADE_INTERNAL = _rule(
    "operation-made-internal",
    "A promised operation is marked `x-internal` before its sunset.",
    "Deprecate it and wait for the sunset.",
)
OPERATION_MADE_PREVIEW = _rule(
    "operation-made-preview",
    "A promised operation is marked `x-preview` before its sunset.",
    "Keep the promise, and try the new design as another operation.",
)
OPERATION_HIDDEN = _rule(
    "operation-hidden",
    "A published operation is marked `x-hidden` before its sunset, so SDKs lose its method.",
    "Deprecate it and wait for the sunset, or waive this if no SDK is published.",
    category="sdk",
)
ROUTE_SHADOWED = _rule(
    "route-shadowed",
    "A new path takes an older operation's URL, or a value that its path parameter lists.",
    f"Give the new route another path, {_MAJOR}",
)
CALLBACK_MOVED = _rule(
    "callback-moved",
    "A callback is sent to another URL expression.",
    f"Keep calling the old address, {_MAJOR}",
)
SERVER_REMOVED = _rule(
    "server-removed",
    "A server of the document, a path or an operation moves or goes, or loses a value of a "
    "variable.",
    "Keep the old server beside the new one.",
)
PREFIX_REMOVED = _rule(
    "prefix-removed",
    "A major's prefix, or one of its aliases, no longer serves it.",
    "Keep it under `aliases` in versions.yaml.",
)
PARAMETER_REMOVED = _rule(
    "parameter-removed",
    "A parameter or a response header is removed or renamed.",
    f"Deprecate it with `x-deprecation` and remove it after the sunset, {_MAJOR}",
)
PRESENCE_CHANGED = _rule(
    "presence-changed",
    "A client must now send a parameter or body, or can no longer count on receiving one.",
    f"Make what clients send optional and keep what they receive required, {_MAJOR}",
)
STYLE_CHANGED = _rule(
    "style-changed",
    "A parameter, header, form field or event is written differently on the wire, or its receiver "
    "stops taking an empty value or reserved characters.",
    f"Restore how it is written, {_MAJOR}",
)
CONTENT_REMOVED = _rule(
    "content-removed",
    "A body, a media type of a body or of a part, or a stream's event is removed.",
    f"Keep it beside the new one, {_MAJOR}",
)
STATUS_CHANGED = _rule(
    "status-changed",
    "An operation gains a status below 400 that existing clients could get, or loses its only "
    "success status, or a webhook no longer accepts a status as an answer.",
    f"Answer with the statuses that clients know, {_MAJOR}",
)
ERROR_REPLACED = _rule(
    "error-replaced",
    "An operation loses an error status or a code of `x-errors`, and gains another, or one of the "
    "framework's failures gets another status.",
    "Keep the old error for what it meant. If the two are unrelated, make two changes of them.",
)
ERROR_BODY_CHANGED = _rule(
    "error-body-changed",
    "The usual error body gets another media type, an error's message or code moves to another "
    "property, or a value of `x-error-values` changes.",
    "Name the old body with `error_body` in versions.yaml, or the old property with "
    "`x-error-role`.",
)
SCHEME_CHANGED = _rule(
    "security-scheme-changed",
    "A security scheme in use changes its type, a URL or its issuer, or loses a flow or a scope.",
    f"Offer the new scheme as an alternative to the old, {_MAJOR}",
)
SECURITY_TIGHTENED = _rule(
    "security-tightened",
    "Credentials or scopes that were enough for an operation or a message no longer are.",
    f"Offer the new requirement as an alternative to the old, {_MAJOR}",
)
BODY_LIMIT_LOWERED = _rule(
    "body-limit-lowered",
    "An operation's largest body, by `x-max-body-bytes` or the project's setting, is smaller.",
    f"Restore the limit, {_MAJOR}",
)
SDK_NAME_CHANGED = _rule(
    "sdk-name-changed",
    "An operationId, first tag, schema name, or SDK package or method name changes. That breaks "
    "SDK source and no request, so `diff` on two files only reports it.",
    f"Restore the name, waive this if no SDK is published, {_MAJOR}",
    category="sdk",
)
SDK_PROMISE_WITHDRAWN = _rule(
    "sdk-promise-withdrawn",
    "An operation is no longer safe to retry, its stream ends or resumes in another way, or its "
    "pagination changes. SDKs that are already shipped rely on all three.",
    f"Restore its `x-idempotency`, `x-stream` or `x-pagination`, {_MAJOR}",
)
OPERATION_ADDED = _rule("operation-added", "An operation, webhook or callback is added.")
OPERATION_RETIRED = _rule("operation-retired", "An operation is removed after its sunset.")
PREFIX_ADDED = _rule("prefix-added", "A major gains an alias.")
PARAMETER_ADDED = _rule("parameter-added", "An optional parameter, or a response header, is added.")
PRESENCE_RELAXED = _rule(
    "presence-relaxed", "A client may now omit a parameter or body, or is sure to receive one."
)
CONTENT_ADDED = _rule("content-added", "A body, a media type or a named event is added.")
ERROR_STATUS_CHANGED = _rule("error-status-changed", "An error status is added or removed.")
ERROR_CODE_CHANGED = _rule("error-code-changed", "A code is added to `x-errors`, or removed.")
SUCCESS_STATUS_CHANGED = _rule(
    "success-status-changed",
    "One of several successes is no longer sent, or a status is added that a client gets only "
    "by asking for it, such as 304.",
)
ROUTE_OVERLAPPED = _rule(
    "route-overlapped",
    "A new path takes a value that an older path parameter allows but does not list.",
)
SERVER_ADDED = _rule("server-added", "A server is added, or another becomes the default.")
LINK_CHANGED = _rule("link-changed", "A response's link is added, changed or removed.")
SECURITY_RELAXED = _rule("security-relaxed", "An operation or a message admits more callers.")

_rule = _Topic("MCP")
TOOL_REMOVED = _rule(
    "tool-removed",
    "A tool is removed or renamed before its sunset. Its arguments, result and security are held "
    "to the rules above.",
    "Keep its name with `x-mcp: {name: ...}`, or deprecate its operation and wait for the sunset.",
)
MCP_ENDPOINT_NARROWED = _rule(
    "mcp-endpoint-narrowed",
    "The MCP endpoint loses a path, stops being `lenient`, or takes smaller batches.",
    "Restore it in mcp.yaml.",
)
TOOL_ADDED = _rule("tool-added", "A tool is added.")

_rule = _Topic("Sockets")
SOCKET_NARROWED = _rule(
    "socket-narrowed",
    "The socket is removed or moved, takes smaller messages, loses a subprotocol, or changes its "
    "opening, its error message, its id or time field, or its `stream`.",
    f"Restore it, {_MAJOR}",
)
NUMBER_CHANGED = _rule(
    "field-number-changed",
    "A protobuf field number is changed, removed or given to another field, even in a draft.",
    "Restore it in protobuf.yaml. For a renamed schema, copy the numbers under its new name.",
    waivable=False,
)
NUMBER_MISSING = _rule(
    "field-number-missing",
    "A field has no number in protobuf.yaml.",
    "Run `apivow generate`, which records it, and commit the file.",
    waivable=False,
)
PROTOBUF_TYPE_CHANGED = _rule(
    "protobuf-type-changed",
    "A field gets another protobuf type, or a required list or map becomes optional.",
    f"Put the new values in a new field, {_MAJOR}",
)
SOCKET_EXTENDED = _rule(
    "socket-extended",
    "A socket is added, or gains a subprotocol, a token field or an error message.",
)

_rule = _Topic("Registries")
ENTRY_REMOVED = _rule(
    "registry-entry-removed",
    "An error code of any vocabulary, a scope or a message type is removed or renamed, even in a "
    "draft.",
    "Put it back, with `retired: true` if it is no longer used.",
    waivable=False,
)
CODE_CHANGED = _rule(
    "code-changed",
    "A code's status or retry advice changes, or it stops answering one of the framework's "
    "failures.",
    "Restore it, and register a new code for the new meaning.",
)
SCOPE_WEAKENED = _rule(
    "scope-weakened",
    "A scope loses `sensitive`, or becomes a default.",
    "Restore it, or waive this once the people who grant it have been told.",
    category="policy",
)
SCOPE_WITHDRAWN = _rule(
    "scope-withdrawn",
    "A scope stops being a default, so clients that ask for none lose it.",
    "Keep it a default, or waive this once clients ask for it by name.",
)
ENTRY_ADDED = _rule("registry-entry-added", "A code, a scope or a message type is added.")
ENTRY_RETIRED = _rule("registry-entry-retired", "An entry is marked `retired`.")

_rule = _Topic("Settings")
LIMIT_LOWERED = _rule(
    "limit-lowered",
    "A limit of `[tool.apivow]` is lowered, or a minimum is raised.",
    "Restore the limit, or waive this.",
)
ACCESS_WITHDRAWN = _rule(
    "access-withdrawn",
    "A setting or a key of versions.yaml takes away what clients could reach: an origin, cookies "
    "across origins, the served documents or a revision of MCP.",
    "Restore it, or waive this once no client depends on it.",
)

_rule = _Topic("Everything else")
NOT_JUDGED = _rule(
    "not-judged",
    "A key changes that no rule judges. The verdict is always `undecided`.",
    "Restore it, or waive this once you know that no client is harmed.",
)
DETAIL_CHANGED = _rule(
    "detail-changed",
    "A key changes in a way that breaks no client, as when a limit rises or a flow is added.",
)
EXTENSION_CHANGED = _rule("extension-changed", "Another tool's `x-` key changes.")
NOT_GATED = _rule(
    "not-gated",
    "Something changes that is promised to nobody: a draft, a preview, an internal operation, a "
    "component that nothing uses, or what OpenAPI says to ignore.",
)
PROSE_CHANGED = _rule("prose-changed", "Descriptions or examples change, and nothing else does.")

_rule = _Topic("Policy", "policy")
STATUS_REVERSED = _rule(
    "major-status-reversed",
    "A major's status moves back along draft, stable, deprecated, retired.",
    "Restore the status, and do the new work in a new draft major.",
)
RETIRED_EARLY = _rule(
    "major-retired-early",
    "A released major is retired or deleted before its sunset, or before its successor has been "
    "out for the policy's months and minor versions.",
    "Deprecate it with a sunset, and keep serving it until the policy lets it go.",
    category="wire",
)
VERSION_MISMATCH = _rule(
    "version-mismatch",
    "`info.version` does not start with its major's number. A major that was released with such "
    "a version, as an adopted document may be, keeps its own numbering.",
    "Number it as its major is: 2.0.0 for v2.",
)
VERSION_DECREASED = _rule(
    "version-decreased", "`info.version` goes back.", "Give it the old version or a later one."
)
SUNSET_TOO_SOON = _rule(
    "sunset-too-soon",
    "A sunset gives less notice than the policy asks. It is undecided when two OpenAPI files do "
    "not show how long ago the sunset was announced.",
    "Move the sunset later.",
)
SUNSET_MOVED_EARLIER = _rule(
    "sunset-moved-earlier", "An announced sunset is moved earlier.", "Restore the date."
)
DATE_BACKDATED = _rule(
    "date-backdated",
    "A new or changed `since` or `released` lies in the past.",
    "Give the day on which this change ships.",
)
VERSION_HEADER_RENAMED = _rule(
    "version-header-renamed",
    "A header that versions.yaml names is renamed or dropped while a major is released.",
    "Restore the name.",
    category="wire",
)
MAJOR_ADVANCED = _rule("major-advanced", "A major is added, released, deprecated or retired.")
DEPRECATION_ANNOUNCED = _rule(
    "deprecation-announced",
    "A major, an operation or a field is deprecated, or given a new sunset.",
)
POLICY_CHANGED = _rule(
    "policy-changed",
    "A setting of the policy or of apivow.yaml changes, or a waiver is added. It takes effect "
    "once it is merged.",
)
WAIVER_STALE = _rule(
    "waiver-stale",
    "A waiver has expired, has been used, gives no reason, or matches no change or more than one.",
)

_rule = _Topic("Flaws")
FLAW_HIDES_CHANGE = _rule(
    "flaw-hides-change",
    "A flaw, such as a dangling reference, is new or lies in a part that changed.",
    "Repair the flaw, so that the part can be compared.",
)
FLAW_FOUND = _rule("flaw-found", "A flaw lies in a part that did not change, or is repaired.")
