"""Reads operations from a bundled, well-formed document."""

import re
from collections.abc import Iterator
from dataclasses import replace

from apivow.common.paths import template_of, variables_of
from apivow.contract.diagnostics import Report
from apivow.contract.grammar import METHODS
from apivow.contract.model import (
    Body,
    Content,
    Notice,
    Operation,
    Parameter,
    Registries,
    Response,
    visibility_of,
)
from apivow.contract.names import pascal, words
from apivow.contract.nodes import Node, resolve
from apivow.contract.schemas import APPLICATORS, ASSERTIONS, Schemas
from apivow.contract.views import HIDING_KEYWORD, Direction, withheld_wholes
from apivow.load.content import read_contents, read_headers, read_parameter
from apivow.load.deprecations import notice_in_force, read_deprecation
from apivow.load.pagination import read_pagination
from apivow.load.registries import check_codes
from apivow.load.sdk_keys import read_sdk_keys
from apivow.load.security import read_requirements, read_scheme

# OpenAPI describes these by other means, and says to ignore them as parameters.
_RESERVED_HEADERS = {"accept", "content-type", "authorization"}
_WHOLE_LIST_KEYWORDS = (APPLICATORS | ASSERTIONS) - {"type", "allOf", "minItems", "maxItems"}
_GENERIC_SEGMENT = re.compile(r"api|v?\d.*|.*\{.*|")
_Parameters = dict[tuple[str, str], Parameter]


class OperationReader:
    def __init__(
        self, document: Node, registries: Registries, major_notice: Notice | None, report: Report
    ) -> None:
        self._document = document
        self._major_notice = major_notice
        components = document.child("components")
        self._registries = registries
        self._report = report
        self.schemas = Schemas(components.child("schemas"))
        self.schemes = {
            name: read_scheme(name, scheme, report)
            for name, entry in components.child("securitySchemes").items()
            if (scheme := resolve(entry, self._document)[0])
        }

    def served(self) -> tuple[Operation, ...]:
        return tuple(self._operations(self._document.child("paths"), is_served=True))

    def webhooks(self) -> tuple[Operation, ...]:
        return tuple(self._operations(self._document.child("webhooks"), is_served=False))

    def _operations(self, items: Node, *, is_served: bool) -> Iterator[Operation]:
        for path, item in items.items():
            if path.startswith("x-"):
                continue
            nodes = {method.upper(): item[method] for method in item if method in METHODS}
            for method, node in {**nodes, **item.child("additionalOperations")}.items():
                node.position = item.at(method.lower()) if method in nodes else node.position
                yield self._operation(method, path, item, node, is_served=is_served)

    def _operation(
        self, method: str, path: str, item: Node, node: Node, *, is_served: bool
    ) -> Operation:
        parameters = self._parameters(item, is_inherited=True) | self._parameters(node)
        security = node.get("security", self._document.get("security", []) if is_served else [])
        check_codes(node.get("x-errors", ()), node.at("x-errors"), self._registries, self._report)
        callbacks = node.child("callbacks").values() if is_served else ()
        deprecated = any(map(node.get, ("deprecated", "x-deprecation", "x-retired")))
        deprecation = read_deprecation(node.child("x-deprecation"), self._report)
        operation = Operation(
            id=node.get("operationId") or _derived_id(method, path),
            is_id_declared=bool(node.get("operationId")),
            method=method,
            path=path,
            tag=next(iter(node.get("tags", ())), "") or _derived_tag(path),
            tags=tuple(node.get("tags", ())),
            summary=node.get("summary", ""),
            description=node.get("description", ""),
            parameters=tuple(
                self._matching_path(path, parameters) if is_served else parameters.values()
            ),
            body=self._body(node.child("requestBody")),
            responses=tuple(self._responses(node.child("responses"))),
            security=read_requirements(security, self.schemes, self._registries, self._report),
            errors=tuple(node.get("x-errors", ())),
            failure_statuses={k: int(v) for k, v in node.child("x-failure-statuses").items()},
            deprecated=deprecated,
            deprecation=deprecation,
            notice=notice_in_force(deprecation, deprecated, self._major_notice),
            retired=node.get("x-retired", False),
            meaning_changed_in=tuple(node.get("x-meaning-changed-in", ())),
            visibility=visibility_of(node),
            is_preview=node.get("x-preview", False),
            max_body_bytes=node.get("x-max-body-bytes"),
            is_pass_through=node.get("x-pass-through", False),
            serves=node.get("x-serves"),
            sdk=read_sdk_keys(node, method, {name for at, name in parameters if at == "header"}),
            callbacks=tuple(
                operation
                for callback in callbacks
                for operation in self._operations(
                    resolve(callback, self._document)[0], is_served=False
                )
            ),
            path_item=item,
            node=node,
        )
        pagination = read_pagination(operation, self.schemas, self._report)
        return replace(operation, pagination=pagination) if pagination else operation

    def _parameters(self, holder: Node, *, is_inherited: bool = False) -> _Parameters:
        found: _Parameters = {}
        for entry in holder.get("parameters", ()):
            node, component = resolve(entry, self._document)
            if not node:
                continue
            parameter = read_parameter(node["name"], node, component, self._document)
            if parameter.location == "header" and parameter.name.lower() in _RESERVED_HEADERS:
                continue
            if earlier := found.get(parameter.key):
                is_alike = (earlier.schema, earlier.required) == (
                    parameter.schema,
                    parameter.required,
                )
                tell = self._report.warn if is_alike else self._report.error
                message = f"`{node['name']}` is already declared at {earlier.position}."
                self._report.cut_out.append((entry.position, earlier.schema))
                tell("duplicate-parameter", entry.position, message, "Keep one of the two.")
            found[parameter.key] = (
                replace(parameter, is_inherited=True) if is_inherited else parameter
            )
        return found

    def _matching_path(self, path: str, parameters: _Parameters) -> Iterator[Parameter]:
        variables = variables_of(path)
        strays = {name for place, name in parameters if place == "path" and name not in variables}
        for parameter in parameters.values():
            if parameter.location == "path" and parameter.name in strays:
                message = f"`{path}` has no `{{{parameter.name}}}`, so the parameter is ignored."
                self._report.warn("stray-parameter", parameter.position, message, "Remove it.")
            else:
                yield parameter

    def _body(self, entry: Node) -> Body | None:
        node, component = resolve(entry, self._document)
        if not node.get("content"):
            return None
        contents = self._contents(node, is_request=True)
        for content in contents:
            if content.kind == "binary" and self.schemas.properties(content.schema):
                message = f"`{content.media_type.essence}` reaches the handler as bytes, unchecked."
                fix = "Parse it in the handler, or remove the media type."
                self._report.warn("unparsed-body", content.position, message, fix)
        return Body(
            required=node.get("required", False),
            contents=contents,
            description=node.get("description", ""),
            component=component,
            position=node.position,
            node=node,
        )

    def _responses(self, entries: Node) -> Iterator[Response]:
        for status in sorted(key for key in entries if not key.startswith("x-")):
            node, component = resolve(entries[status], self._document)
            yield Response(
                status=status,
                description=node.get("description", ""),
                headers=read_headers(node, self._document),
                contents=() if status in ("204", "304") else self._contents(node, is_request=False),
                component=component,
                position=entries.at(status),
                node=node,
            )

    def _contents(self, holder: Node, *, is_request: bool) -> tuple[Content, ...]:
        contents = read_contents(holder, self._document, self.schemas, is_request=is_request)
        direction: Direction = "request" if is_request else "response"
        keyword = HIDING_KEYWORD[direction]
        for content in contents:
            if withheld_wholes(self.schemas, content.schema, direction):
                message = f"The body is `{keyword}`, so a {direction} can hold nothing of it."
                fix = f"Remove `{keyword}`, or give the {direction} a schema without it."
                self._report.warn("withheld-body", content.position, message, fix)
            lists = self.schemas.parts(content.list_schema)
            for key in sorted({key for part in lists for key in part} & _WHOLE_LIST_KEYWORDS):
                message = f"JSON Lines is checked an item at a time, so `{key}` is not enforced."
                self._report.warn("ignored-keyword", content.position, message, "Remove it.")
        return contents


def _derived_id(method: str, path: str) -> str:
    phrase = re.sub(r"\{([^{}]*)\}", r" by \1 ", path)
    return method.lower() + (pascal(phrase) or "Root")


def _derived_tag(path: str) -> str:
    segments = template_of(path).split("/")
    specific = (s for s in segments if words(s) and not _GENERIC_SEGMENT.fullmatch(s))
    return next(specific, "root")
