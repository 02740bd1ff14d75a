"""Checks that each surface, operation and webhook can be named, and served or sent."""

import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from apivow.common.paths import full_path, template_of, variables_of, wire_form
from apivow.contract.diagnostics import Report
from apivow.contract.grammar import METHODS
from apivow.contract.model import Major, Operation
from apivow.contract.model.operations import served_by_route
from apivow.contract.names import Claim, is_major_name, settle
from apivow.contract.nodes import Node

# A surface is a package in `generated/` and a keyword of `create_app`, beside these.
_TAKEN_NAMES = frozenset(
    {"app", "editor", "errors", "scopes", "sdk", "sdks", "test_drift", *keyword.kwlist}
    | {"authenticators", "handlers", "middleware", "release", "settings", "socket"}
)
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


def check_paths(operations: Sequence[Operation], report: Report) -> None:
    served = served_by_route(operations)
    for operation in operations:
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
        if (first := served[operation.route()]) is not operation:
            message = (
                f"Nothing on the wire tells `{operation.label}` from `{first.label}`, "
                "which is the one served."
            )
            report.warn("ambiguous-path", at, message, "Merge the two, or change one's path.")


def check_own_servers(major: Major, report: Report) -> None:
    for operation in (op for op in major.operations if op.own_servers and not op.retired):
        holder = operation.node if operation.node.get("servers") else operation.path_item
        message = (
            f"The servers given here change neither routing nor the SDKs: `{operation.path}` is "
            f"served under `{major.prefix or '/'}`, as every other path is."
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
