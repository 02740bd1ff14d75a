"""Checks that need more than one part of a document."""

import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from apivow.common.paths import full_path, template_of, variables_of, wire_form
from apivow.contract.diagnostics import Report
from apivow.contract.grammar import METHODS, objects
from apivow.contract.model import Major, Operation
from apivow.contract.names import Claim, is_major_name, settle
from apivow.contract.nodes import Node, Position, Schema, resolve
from apivow.contract.schemas import Schemas, declared_types, descendants, json_type
from apivow.contract.validators import Validators
from apivow.contract.views import Direction, View

# A surface is a package in `generated/` and a keyword of `create_app`, beside these.
_TAKEN_NAMES = frozenset(
    {"app", "editor", "errors", "scopes", "sdk", "sdks", "test_drift", *keyword.kwlist}
    | {"authenticators", "handlers", "middleware", "release", "settings", "socket"}
)
_EITHER_WAY: tuple[Direction, ...] = ("request", "response")
# The HTTP parser refuses any other before the app sees it.
_SERVED_METHODS = frozenset(
    {*map(str.upper, METHODS), "ACL", "BIND", "CHECKOUT", "COPY", "LINK", "LOCK", "M-SEARCH"}
    | {"MERGE", "MKACTIVITY", "MKCALENDAR", "MKCOL", "MOVE", "NOTIFY", "PROPFIND", "PROPPATCH"}
    | {"PURGE", "REBIND", "REPORT", "SEARCH", "SOURCE", "SUBSCRIBE", "UNBIND", "UNLINK", "UNLOCK"}
    | {"UNSUBSCRIBE"}
)


def surface_names(surfaces: Node, report: Report) -> Iterator[str]:
    for name in sorted(surfaces):
        if name in _TAKEN_NAMES or is_major_name(name):
            message = f"A surface cannot be called `{name}`: generated code uses that name."
            report.error("surface", surfaces.at(name), message, "Rename it and its folder.")
        else:
            yield name


def with_unique_ids(operations: Sequence[Operation], report: Report) -> tuple[Operation, ...]:
    """A repeated operationId is an error; a derived one gives way."""
    declared: dict[str, Operation] = {}
    for operation in (operation for operation in operations if operation.is_id_declared):
        if (earlier := declared.setdefault(operation.id, operation)) is not operation:
            first = earlier.at("operationId")
            message = f"The operationId `{operation.id}` is already used at {first}."
            at = operation.at("operationId")
            report.error("duplicate-operation-id", at, message, "Give each operation its own.")
    claims = {op.label: Claim(op.id, op.label, rank=not op.is_id_declared) for op in operations}
    names = settle(claims)
    return tuple(replace(operation, id=names[operation.label]) for operation in operations)


def check_paths(operations: Iterable[Operation], report: Report) -> None:
    served: dict[tuple[str, str], Operation] = {}
    for operation in sorted(operations, key=lambda operation: "#" in operation.path):
        at, path = operation.position, operation.path
        variables = variables_of(path)
        rest = re.sub(r"\{[^{}/]+\}", "", template_of(path))
        if "{" in rest or "}" in rest or "}{" in path or len(set(variables)) < len(variables):
            fix = "Close each `{name}`, use it once, and keep some text between two of them."
            report.error("path", at, f"`{path}` cannot be matched.", fix)
        if operation.method not in _SERVED_METHODS:
            message = f"`apivow serve` cannot serve the method `{operation.method}`."
            fix = "Use a standard method, or an ASGI server and proxies that pass this one on."
            report.warn("method", at, message, fix)
        first = served.setdefault(operation.route(), operation)
        if first is not operation:
            message = (
                f"Nothing on the wire tells `{operation.label}` from `{first.label}`, "
                "which is the one served."
            )
            report.warn("ambiguous-path", at, message, "Merge the two, or change one's path.")


def check_own_servers(major: Major, report: Report) -> None:
    for operation in (op for op in major.operations if op.own_servers and not op.retired):
        holder = operation.node if operation.node.get("servers") else operation.path_item
        message = (
            f"These `servers` change neither routing nor the SDKs: `{operation.path}` is served "
            f"under `{major.prefix or '/'}`, as every other path is."
        )
        fix = "Remove them, or have a proxy at those addresses pass the requests on."
        report.warn("ignored-servers", holder.at("servers"), message, fix)


def check_webhooks(major: Major, report: Report) -> None:
    for webhook in major.webhooks:
        if not webhook.retired and (obstacle := webhook.obstacle_to_sending):
            message = f"The webhook `{webhook.path}` gets no function, since {obstacle}."
            report.warn("unsendable-webhook", webhook.position, message, "Send it yourself.")


def check_served_documents(major: Major, report: Report) -> None:
    for operation in major.operations:
        if operation.serves == "protocol.proto" and not (
            major.socket and major.socket.protobuf_subprotocol
        ):
            fix = "Set `socket.subprotocols.protobuf` in protocol.yaml, or remove `x-serves`."
            at = operation.at("x-serves")
            report.error("no-document", at, f"{major.name} does not speak protobuf.", fix)
        if operation.serves == "asyncapi.json" and not major.protocol:
            message = f"{major.name} has no protocol.yaml, so it has no asyncapi.json."
            at = operation.at("x-serves")
            report.error("no-document", at, message, "Add the protocol, or remove `x-serves`.")


def check_overlaps(majors: Iterable[Major], report: Report) -> None:
    owners: dict[tuple[str, str], Major] = {}
    for major in majors:
        for prefix in major.prefixes:
            for operation in major.operations:
                route = (operation.method, wire_form(full_path(prefix, operation.path)))
                if (owner := owners.setdefault(route, major)) is not major:
                    message = f"{major.name} and {owner.name} both serve paths under `{prefix}/`."
                    fix = "Give each a prefix and aliases of its own in versions.yaml."
                    report.error("prefix", major.position, message, fix)


def check_samples(document: Node, schemas: Schemas, report: Report) -> None:
    """Warns of examples and enum values that their schemas refuse, and drops such defaults."""
    validators = Validators(schemas)

    views = {direction: View(schemas, direction) for direction in _EITHER_WAY}
    viewed = cache(lambda direction: Validators(views[direction].schemas))

    def accepted(
        kind: str, schema: Schema, value: Any, at: Position, ways: Sequence[Direction] = _EITHER_WAY
    ) -> bool:
        if validators.validator(schema).is_valid(value):
            return True
        # An example may leave out what does not travel its way.
        for way in ways if kind == "example" and isinstance(value, dict | list) else ():
            if viewed(way).validator(views[way].of(schema)).is_valid(value):
                return True
        outcome = ", so it is ignored" if kind == "default" else ""
        message = f"This {kind} does not fit its own schema{outcome}."
        report.warn(f"bad-{kind}", at, message, f"Correct the {kind}, or the schema.")
        return False

    for schema in (node for root in objects(document, "schema") for node in descendants(root)):
        if "default" in schema and not accepted(
            "default", schema, schema["default"], schema.at("default")
        ):
            del schema["default"]
        if "example" in schema:
            accepted("example", schema, schema["example"], schema.at("example"))
        for example in schema.get("examples", ()):
            accepted("example", schema, example, schema.at("examples"))
        if not {json_type(value) for value in schema.get("enum", ())} <= declared_types(schema):
            message = "Some of these values are not of the schema's type, so they are refused."
            report.warn("bad-enum", schema.at("enum"), message, "Quote them, or widen `type`.")
    ways: dict[int, Sequence[Direction]] = {
        id(media): (way,)
        for kind, way in zip(("requestBody", "response"), _EITHER_WAY, strict=True)
        for holder in objects(document, kind)
        for media in holder.child("content").values()
    }
    for holder in objects(document, "parameter", "header", "mediaType"):
        for value, at in _examples_of(holder, document) if "schema" in holder else ():
            accepted("example", holder["schema"], value, at, ways.get(id(holder), _EITHER_WAY))


def _examples_of(holder: Node, document: Node) -> Iterator[tuple[Any, Position]]:
    if "example" in holder:
        yield holder["example"], holder.at("example")
    for example in holder.child("examples").values():
        if "value" in (resolved := resolve(example, document)[0]):
            yield resolved["value"], example.position
