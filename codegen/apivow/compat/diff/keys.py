"""How the gate treats each key of OpenAPI, of our own files and of the settings.

A change to a key that is not listed here is undecided, or only reported if the key is another
tool's `x-` key. The keywords of schemas are listed in `apivow.contract.keywords`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from apivow.common.error_templates import value_for
from apivow.compat import rules
from apivow.compat.rules import Rule
from apivow.contract.extensions import error_values_in
from apivow.contract.grammar import METHODS, SECTIONS
from apivow.contract.model.messages import DEFAULT_MAX_FRAME_BYTES

_BASE_DIALECT = "https://spec.openapis.org/oas/3.1/dialect/base"


def _had_one(old: Any, _new: Any) -> bool:
    return old is not None and old is not False


def _always(_old: Any, _new: Any) -> bool:
    return True


def _is_lower(old: float | None, new: float | None) -> bool:
    """None is no limit."""
    return new is not None and (old is None or new < old)


def _is_higher(old: float, new: float) -> bool:
    return new > old


def _ends_otherwise(old: list[str], new: list[str]) -> bool:
    return bool(old) and not (new and {*new} <= {*old})


def _loses_an_origin(old: list[str], new: list[str]) -> bool:
    return "*" not in new and not {*old} <= {*new}


def _changes_a_value(old: Any, new: Any) -> bool:
    """Whether some error that had a stated value now has another. A narrower key can do that."""
    before, after = error_values_in(old) or {}, error_values_in(new) or {}
    return any(
        value_for(values, key, key) not in (None, value_for(after.get(path, {}), key, key))
        for path, values in before.items()
        for key in {*values, *after.get(path, ())}
    )


def _is_custom_dialect(_old: Any, new: Any) -> bool:
    standard = ("https://spec.openapis.org/oas/", "https://json-schema.org/draft/2020-12/")
    return not str(new).startswith(standard)


@dataclass(frozen=True)
class Key:
    rule: Rule | None
    """For a change that `is_loss`. None where a module of this package compares the typed value."""
    holds: str | None = None
    """A kind of `KEYS`, or `schema`. `{kind}` is a map, `[kind]` a set and `(kind)` a sequence."""
    default: Any = None
    is_loss: Callable[[Any, Any], bool] = _had_one
    """Any other change is only reported."""
    is_entered: bool = False
    """Whether the keys of what it holds are judged one by one, where both sides have it."""
    is_fallback: bool = False
    """Whether another module judges it first, and what that lets pass is reported."""


def _typed(holds: str | None = None, default: Any = None) -> Key:
    return Key(None, holds, default)


def _parts(holds: str, rule: Rule | None = None, default: Any = None) -> Key:
    return Key(rule, holds, default, is_entered=True)


def _reported(holds: str | None = None, default: Any = None) -> Key:
    return Key(rules.DETAIL_CHANGED, holds, default)


def _fallback(holds: str | None = None, default: Any = None) -> Key:
    return Key(rules.DETAIL_CHANGED, holds, default, is_fallback=True)


def _undecided(holds: str | None = None, default: Any = None) -> Key:
    return Key(rules.NOT_JUDGED, holds, default, _always)


def _all(key: Key, names: str) -> dict[str, Key]:
    return dict.fromkeys(names.split(), key)


PROSE = Key(rules.PROSE_CHANGED)
UNKNOWN = _undecided()
EXTENSION = Key(rules.EXTENSION_CHANGED, is_loss=_always)
_TYPED, _FLAG, _REPORTED = _typed(), _typed(default=False), _reported()
_LINK = Key(rules.LINK_CHANGED, is_loss=_always)
_SCHEME = Key(rules.SCHEME_CHANGED)
_SDK = Key(rules.SDK_PROMISE_WITHDRAWN)
_SOCKET = Key(rules.SOCKET_NARROWED)
_ACCESS = Key(rules.ACCESS_WITHDRAWN)
_LIMIT = Key(rules.LIMIT_LOWERED, is_loss=_is_lower)

_VALUE = {
    **_all(PROSE, "description example examples x-renamed-from"),
    **_all(_FLAG, "required allowEmptyValue allowReserved"),
    **_all(_TYPED, "style explode"),
    "deprecated": _fallback(default=False),
    "x-deprecation": _parts("deprecation", default={}),
    "schema": _typed("schema"),
    "content": _typed("{mediaType}"),
}
_NESTED_ENCODINGS = {
    "prefixEncoding": _undecided("(encoding)", []),
    "itemEncoding": _undecided("encoding", {}),
}
_OPENAPI: dict[str, dict[str, Key]] = {
    "document": {
        **_all(PROSE, "tags externalDocs"),
        "openapi": _TYPED,
        "$self": _REPORTED,
        "jsonSchemaDialect": Key(rules.NOT_JUDGED, None, _BASE_DIALECT, _is_custom_dialect),
        "info": _parts("info"),
        "servers": _typed("[server]", []),
        "security": _typed("[{[]}]", []),
        "paths": _parts("paths", default={}),
        "webhooks": _typed("{pathItem}", {}),
        "components": _parts("components", default={}),
        **_all(_REPORTED, "x-majors x-registries"),
        "x-error-values": Key(rules.ERROR_BODY_CHANGED, None, {}, _changes_a_value),
    },
    "info": {
        **_all(PROSE, "title summary description termsOfService contact license"),
        "version": _TYPED,
    },
    "server": {
        **_all(PROSE, "name description"),
        "url": _TYPED,
        "variables": _parts("{serverVariable}", default={}),
    },
    "serverVariable": {"description": PROSE, "default": _TYPED, "enum": _fallback("[]")},
    "components": {
        **{section: _typed(f"{{{kind}}}", {}) for kind, section in SECTIONS.items()},
        "examples": PROSE,
        "pathItems": _typed("{pathItem}", {}),
        "mediaTypes": _typed("{mediaType}", {}),
    },
    "reference": {"$ref": _TYPED, **_all(PROSE, "summary description")},
    "paths": {"*": _typed("pathItem")},
    "callback": {"*": _typed("pathItem")},
    "pathItem": {
        **_all(PROSE, "summary description"),
        **dict.fromkeys(METHODS, _typed("operation")),
        "$ref": _TYPED,
        "additionalOperations": _typed("{operation}", {}),
        "servers": _typed("[server]", []),
        "parameters": _typed("[parameter]", []),
    },
    "operation": {
        **_all(PROSE, "summary description externalDocs"),
        "operationId": _fallback(),
        "tags": _fallback("[]", []),
        "parameters": _typed("[parameter]", []),
        "requestBody": _typed("requestBody"),
        "responses": _parts("responses"),
        "callbacks": _typed("{callback}", {}),
        "deprecated": _fallback(default=False),
        "security": _typed("[{[]}]"),
        "servers": _typed("[server]", []),
        **_all(_typed("[]", []), "x-errors x-error-codes"),
        **_all(_FLAG, "x-internal x-hidden x-preview x-retired"),
        "x-deprecation": _parts("deprecation", default={}),
        "x-meaning-changed-in": _reported("[]", []),
        "x-failure-statuses": _typed("failureStatuses", {}),
        "x-max-body-bytes": _fallback(),
        "x-pass-through": Key(rules.NOT_JUDGED, default=False),
        "x-serves": Key(rules.NOT_JUDGED),
        "x-mcp": _parts("tool", default={}),
        "x-sdk-name": _TYPED,
        "x-sdk-timeout": _reported(default=60),
        "x-idempotency": _parts("idempotency", default={}),
        "x-stream": _parts("stream", default={}),
        "x-pagination": _parts("pagination", rules.SDK_PROMISE_WITHDRAWN),
    },
    "failureStatuses": _all(
        _TYPED,
        "invalid_request payload_too_large unsupported_media_type missing_token invalid_token "
        "missing_scope",
    ),
    "parameter": {
        **_VALUE,
        "x-sdk-name": Key(rules.SDK_NAME_CHANGED, is_loss=_always),
        **_all(_TYPED, "name in x-multi-segment x-ms-skip-url-encoding"),
    },
    "header": _VALUE,
    "requestBody": {"description": PROSE, "required": _FLAG, "content": _typed("{mediaType}", {})},
    "responses": {"*": _typed("response")},
    "response": {
        **_all(PROSE, "summary description"),
        "headers": _typed("{header}", {}),
        "content": _typed("{mediaType}", {}),
        "links": Key(rules.LINK_CHANGED, "{link}", {}, _always, is_entered=True),
    },
    "mediaType": {
        **_all(PROSE, "description example examples"),
        **_all(_typed("schema"), "schema itemSchema"),
        "encoding": _typed("{encoding}", {}),
        **_NESTED_ENCODINGS,
    },
    "encoding": {
        **_all(_TYPED, "contentType style explode"),
        "allowReserved": _FLAG,
        "headers": _typed("{header}", {}),
        "encoding": _undecided("{encoding}", {}),
        **_NESTED_ENCODINGS,
    },
    "link": {
        "description": PROSE,
        **_all(_LINK, "operationRef operationId requestBody"),
        "parameters": Key(rules.LINK_CHANGED, None, {}, _always),
        "server": Key(rules.LINK_CHANGED, "server", None, _always),
    },
    "securityScheme": {
        "description": PROSE,
        **_all(_TYPED, "type name in scheme"),
        **_all(_SCHEME, "openIdConnectUrl oauth2MetadataUrl"),
        "bearerFormat": _REPORTED,
        "deprecated": _reported(default=False),
        "flows": _parts("flows", default={}),
    },
    "flows": _all(
        _parts("flow", rules.SCHEME_CHANGED),
        "implicit password clientCredentials authorizationCode deviceAuthorization",
    ),
    "flow": {
        **_all(_SCHEME, "authorizationUrl deviceAuthorizationUrl tokenUrl refreshUrl"),
        "scopes": _parts("{prose}", rules.SCHEME_CHANGED, {}),
    },
}
_OURS: dict[str, dict[str, Key]] = {
    "deprecation": _all(_fallback(), "since sunset link"),
    "tool": {"description": PROSE, "name": _fallback(), "omit": _fallback("[]", [])},
    "idempotency": _all(_TYPED, "header field"),
    "pagination": {
        **_all(_SDK, "cursor next item_id offset page next_link link_header"),
        **_all(_SDK, "has_more total total_pages"),
        "items": Key(rules.SDK_PROMISE_WITHDRAWN, is_loss=_always),
        "first_page": Key(rules.SDK_PROMISE_WITHDRAWN, default=1),
    },
    "stream": {
        "resume": _TYPED,
        **_all(_SDK, "cursor_parameter reconnect_event cursor_field end_data"),
        "end_events": Key(rules.SDK_PROMISE_WITHDRAWN, "[]", [], _ends_otherwise),
        "endless": Key(rules.SDK_PROMISE_WITHDRAWN, default=False),
    },
    "versions": {
        "implemented": _TYPED,
        "policy": _parts("policy", default={}),
        "headers": _parts("versionHeaders", default={}),
        **_all(_typed("{major}", {}), "majors surfaces"),
        "waivers": _typed("[waiver]", []),
    },
    "policy": _all(
        _TYPED,
        "deprecation_header min_deprecation_days min_months_after_successor "
        "min_minors_after_successor max_backdating_days",
    ),
    "versionHeaders": _all(_TYPED, "api_version server_version quota"),
    "major": {
        "status": _typed(default="stable"),
        **_all(_TYPED, "prefix error_body sdk"),
        "aliases": _typed("[]", []),
        **_all(Key(rules.ACCESS_WITHDRAWN, default=True), "cors serve_documents"),
        "released": _fallback(),
        "deprecation": _parts("deprecation", default={}),
    },
    "waiver": {"reason": PROSE, **_all(_TYPED, "rule subject change major expires")},
    "apivow": _all(_TYPED, "severity ignore_paths fail_on"),
    "errors": {"*": _parts("{code}", default={})},
    "code": {
        "description": PROSE,
        "status": _TYPED,
        "retry": _typed(default="never"),
        "retired": _fallback(default=False),
        "answers": _fallback("[]", []),
    },
    "scopes": {"scopes": _parts("{scope}", default={})},
    "scope": {"description": PROSE, **_all(_fallback(default=False), "sensitive default retired")},
    "mcp": {
        "instructions": PROSE,
        "paths": _typed("[]", ["/mcp"]),
        "major": _TYPED,
        "lenient": _fallback(default=False),
        "max_batch": _fallback(default=100),
    },
    "protobuf": {"*": _typed("{}")},
    "protocol": {
        "description": PROSE,
        **_all(_TYPED, "envelope $defs"),
        "type_field": _typed(default="type"),
        "payload_field": _typed(default="payload"),
        **_all(_parts("{message}", default={}), "inbound outbound"),
        "socket": _parts("socket"),
    },
    "message": {
        "description": PROSE,
        "payload": _TYPED,
        "scopes": _typed("[]", []),
        "retired": _fallback(default=False),
    },
    "socket": {
        "path": _TYPED,
        "security": _typed("[{[]}]"),
        "opening": _parts("socketOpening"),
        "error": _parts("socketError"),
        **_all(_SOCKET, "id_field time_field"),
        "max_frame_bytes": _fallback(default=DEFAULT_MAX_FRAME_BYTES),
        "subprotocols": _parts("subprotocols", default={}),
        "stream": _parts("socketStream", rules.SOCKET_NARROWED),
    },
    "socketOpening": _all(_TYPED, "type token_field"),
    "socketError": _all(_TYPED, "type reply_field"),
    "subprotocols": _all(_TYPED, "json protobuf"),
    "socketStream": {
        **_all(_SOCKET, "operation cursor_field ready position_field"),
        "event": Key(rules.SOCKET_NARROWED, default="message"),
        "parameters": _parts("{}", rules.SOCKET_NARROWED, {}),
        "constants": Key(rules.SOCKET_NARROWED, default={}),
    },
    "settings": {
        "cors_origins": Key(rules.ACCESS_WITHDRAWN, "[]", [], _loses_an_origin),
        **_all(_ACCESS, "cors_credentials public_origin mcp_modern"),
        "max_body_bytes": _fallback(),
        **_all(_LIMIT, "max_nesting max_body_bytes_in_flight max_body_values max_pattern_seconds"),
        "max_spooled_bytes": _LIMIT,
        **_all(_LIMIT, "max_header_bytes max_headers max_connections max_backlog_bytes"),
        **_all(_LIMIT, "header_seconds body_seconds response_seconds opening_seconds send_seconds"),
        "min_body_bytes_per_second": Key(rules.LIMIT_LOWERED, is_loss=_is_higher),
        **_all(_REPORTED, "heartbeat_seconds reauthenticate_seconds idle_seconds shutdown_seconds"),
        **_all(_REPORTED, "max_threads"),
        **_all(_TYPED, "python_sdk python_package typescript_sdk typescript_package"),
        **_all(_REPORTED, "python_additions typescript_additions"),
    },
}
KEYS: Mapping[str, Mapping[str, Key]] = _OPENAPI | _OURS
"""By kind of object. `*` stands for any name, such as a path or a status."""


def key_of(kind: str, name: str) -> Key:
    keys = KEYS[kind]
    if name in keys:
        return keys[name]
    return EXTENSION if name.startswith("x-") and kind in _OPENAPI else keys.get("*", UNKNOWN)
