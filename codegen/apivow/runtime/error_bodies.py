"""Errors, in the body that the spec declares or else as RFC 9457 problem details."""

import logging
from http.client import responses as reason_phrases
from typing import Any

from pydantic_core import to_jsonable_python

from apivow.runtime.declarations import ErrorBody, Slot
from apivow.runtime.errors import ApiError
from apivow.runtime.values.codecs import SchemaRegistry

log = logging.getLogger("apivow")


def error_content(
    error: ApiError, code: str | None, body: ErrorBody | None, registry: SchemaRegistry
) -> tuple[str, Any]:
    """The media type and the JSON."""
    details = to_jsonable_python(error.details, serialize_unknown=True)
    title = reason_phrases.get(error.status, "Error")
    known = {"title": title, "status": error.status, "code": code, "field": error.field}
    if body:
        roles = {
            **known,
            "message": error.message,
            "retry_after": error.retry_after,
            "status_text": str(error.status),
            "fields": [error.field] if error.field else None,
        }
        detailed = roles | {f"details.{key}": value for key, value in details.items()}
        for attempt in (detailed, roles) if details else (roles,):
            content = filled(body.template, attempt)
            if registry.validator(body.schema).is_valid(content):
                return body.media_type, content
            log.warning("A %s does not fit the error body %s.", code or error.status, body.schema)
    problem = {"type": "about:blank", **known, "detail": error.message}
    problem |= {key: value for key, value in details.items() if key not in problem}
    return "application/problem+json", {k: v for k, v in problem.items() if v is not None}


def filled(template: Any, roles: dict[str, Any]) -> Any:
    if isinstance(template, Slot):
        return template.otherwise if roles.get(template.role) is None else roles[template.role]
    if isinstance(template, list):
        return [filled(item, roles) for item in template]
    if isinstance(template, dict):
        members = {key: filled(item, roles) for key, item in template.items()}
        return {key: item for key, item in members.items() if item is not ...}
    return template
