"""Finds the error body that a spec declares, and works out where a message and a code go in it."""

from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from apivow.contract.model import Major, Operation, Response
from apivow.contract.names import snake
from apivow.contract.nodes import Schema
from apivow.contract.schemas import Schemas, branches_of
from apivow.ir.shapes.major import main_response

_MESSAGE_NAMES = (
    *("message", "error_message", "error_description", "detail", "msg"),
    *("error", "description", "reason", "title"),
)
_NESTING_NAMES = ("error", "errors", "detail", "details")
_ROLES = {
    "string": {
        **dict.fromkeys(["code", "error_code"], "code"),
        **dict.fromkeys(["field", "param", "parameter"], "field"),
        **dict.fromkeys(["title", "error"], "title"),
        "status": "status_text",
    },
    "integer": {
        **dict.fromkeys(["status", "status_code", "http_status", "code"], "status"),
        **dict.fromkeys(["retry_after", "retry_after_sec", "retry_after_seconds"], "retry_after"),
    },
    "array": dict.fromkeys(["loc", "fields"], "fields"),
}
_BLANKS: dict[str, Any] = {"null": None, "string": "", "integer": 0, "boolean": False, "array": []}
_DEEPEST = 4


@dataclass(frozen=True)
class Slot:
    role: str
    otherwise: Any = ...


@dataclass(frozen=True, eq=False)
class ErrorBody:
    media_type: str
    schema: Schema
    template: Any
    """JSON with slots in it."""


class ErrorBodies:
    def __init__(self, major: Major) -> None:
        self._schemas = major.schemas
        self._known: dict[tuple[str, str], ErrorBody | None] = {}
        public = (each for each in major.operations if each.visibility == "public")
        used = Counter(body for each in public for body in self._own(each).values())
        self.usual = next((body for body, _ in used.most_common(1)), None)
        """The one for failures that an operation says nothing of."""

    def declared(self, operation: Operation) -> dict[str, ErrorBody | None]:
        """By status. None, for problem details, where any other body would pass for the spec's."""
        bodies: dict[str, ErrorBody | None] = {**self._own(operation)}
        for response in reversed(operation.responses):
            if response.is_error and response.status not in bodies:
                body = self.at(response.status, bodies)
                patterns = (content.media_type for content in response.contents)
                if body and any(fnmatchcase(body.media_type, each) for each in patterns):
                    bodies[response.status] = None
        return bodies

    def at(self, status: str, declared: dict[str, ErrorBody | None]) -> ErrorBody | None:
        """The body that the runtime picks."""
        keys = (status, f"{status[0]}XX", "default")
        return next((declared[key] for key in keys if key in declared), self.usual)

    def _own(self, operation: Operation) -> dict[str, ErrorBody]:
        errors = (
            r for r in operation.responses if r.is_error and r is not main_response(operation)
        )
        return {each.status: body for each in errors if (body := self._body_of(each))}

    def _body_of(self, response: Response) -> ErrorBody | None:
        content = next((each for each in response.contents if each.kind == "json"), None)
        if content is None:
            return None
        media_type = "application/json" if "*" in content.media_type else content.media_type
        key = (media_type, repr(content.schema))
        if key not in self._known:
            template = error_template(content.schema, self._schemas)
            self._known[key] = template and ErrorBody(media_type, content.schema, template)
        return self._known[key]


def error_template(schema: Schema, schemas: Schemas) -> Any:
    """None if the schema has no place for the message."""
    template = _template([schema], schemas, _DEEPEST)
    return template if _has_message(template) else None


def _has_message(template: Any) -> bool:
    if isinstance(template, dict | list):
        return any(map(_has_message, template.values() if isinstance(template, dict) else template))
    return isinstance(template, Slot) and template.role == "message"


def _template(value: list[Schema], schemas: Schemas, depth: int) -> Any:
    """For a value that should carry the message."""
    types = schemas.types(*value)
    if not depth:
        return None
    if schemas.properties(*value):
        return _object_template(value, schemas, depth)
    for branch in (each for part in schemas.parts(*value) for each in branches_of(part)):
        if _has_message(template := _template([branch], schemas, depth - 1)):
            return template
    if "object" in types:
        return {"message": Slot("message"), "code": Slot("code"), "field": Slot("field")}
    if "array" in types:
        return [_template([schemas.annotation("items", *value) or True], schemas, depth - 1)]
    return Slot("message") if _is_free_text(value, schemas) else None


def _is_free_text(value: list[Schema], schemas: Schemas) -> bool:
    is_open = schemas.values(*value) is None and schemas.annotation("format", *value) is None
    return "string" in schemas.types(*value) and is_open


def _object_template(value: list[Schema], schemas: Schemas, depth: int) -> dict[str, Any]:
    properties = schemas.properties(*value)
    required = schemas.required(*value)
    roles = {name: _role(name, each, schemas) for name, each in properties.items()}
    template: dict[str, Any] = {}
    if "message" not in roles.values():
        template = _message_holder(properties, roles, required, schemas, depth)
    if roles.get("error") == "title" and "code" not in roles.values():
        roles["error"] = "code"
    for name, each in properties.items():
        if name in template or schemas.annotation("writeOnly", *each):
            continue
        if (constant := schemas.only_value(*each)) is not None:
            template[name] = constant
        elif name not in required or (roles[name] == "code" and schemas.values(*each)):
            template[name] = Slot(roles[name])
        else:
            template[name] = Slot(roles[name], _blank(each, schemas, depth))
    return {name: template[name] for name in properties if name in template}


def _message_holder(
    properties: dict[str, list[Schema]],
    roles: dict[str, str],
    required: set[str],
    schemas: Schemas,
    depth: int,
) -> dict[str, Any]:
    """The property that takes the message: by its name, or nested, or else any spare text."""
    spelled = {snake(name): name for name in properties}
    texts = [name for name, each in properties.items() if _is_free_text(each, schemas)]
    for word in _MESSAGE_NAMES:
        if spelled.get(word) in texts:
            return {spelled[word]: Slot("message")}
    for name in (spelled[word] for word in _NESTING_NAMES if word in spelled):
        if _has_message(nested := _template(properties[name], schemas, depth - 1)):
            return {name: nested}
    spare = [name for name in texts if roles[name].startswith("details.")]
    spare.sort(key=lambda name: name not in required)
    return {name: Slot("message") for name in spare[:1]}


def _role(name: str, value: list[Schema], schemas: Schemas) -> str:
    if stated := schemas.annotation("x-error-role", *value):
        return str(stated)
    types = schemas.types(*value)
    fitting = (roles.get(snake(name)) for kind, roles in _ROLES.items() if kind in types)
    role = next(filter(None, fitting), None)
    is_closed = schemas.values(*value) is not None
    return role if role and (role == "code" or not is_closed) else f"details.{snake(name)}"


def _blank(value: list[Schema], schemas: Schemas, depth: int) -> Any:
    """For a required property that nothing fills."""
    types = schemas.types(*value)
    if (default := schemas.default(*value)) is not None:
        return default
    if "null" not in types and (listed := schemas.values(*value)):
        return listed[0]
    if schemas.annotation("format", *value) in ("uri", "uri-reference"):
        return "about:blank"
    for kind, blank in _BLANKS.items():
        if kind in types:
            return blank
    properties = schemas.properties(*value) if depth else {}
    names = schemas.required(*value) & properties.keys()
    return {name: _blank(properties[name], schemas, depth - 1) for name in sorted(names)}
