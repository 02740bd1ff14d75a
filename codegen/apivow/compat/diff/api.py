"""Compares two states of one major: its URLs, operations, messages and SDK names."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from apivow.compat import rules
from apivow.compat.diff.by_key import KeyDiff
from apivow.compat.diff.dates import Calendar
from apivow.compat.diff.error_bodies import ErrorBodyDiff
from apivow.compat.diff.operations import OperationDiff
from apivow.compat.diff.pairing import (
    Pair,
    callback_pairs,
    is_promised,
    served_pairs,
    webhook_pairs,
)
from apivow.compat.diff.prefixes import moves_prefix_into_paths, prefix_changes
from apivow.compat.diff.registries import messages_of
from apivow.compat.diff.sdks import MethodNames, promise_changes
from apivow.compat.diff.security import Security
from apivow.compat.diff.servers import Servers
from apivow.compat.diff.shadowing import shadowing
from apivow.compat.diff.socket import socket_changes
from apivow.compat.diff.statuses import status_changes, webhook_status_changes
from apivow.compat.diff.ungated import Ungated
from apivow.compat.findings import Finding, merged
from apivow.compat.schemas import Use
from apivow.contract.model import Major, Operation
from apivow.contract.nodes import Position, Schema, reference, to_node
from apivow.ir.publication import Publication
from apivow.ir.shapes.major import Typed

_ECHOES = (
    rules.REQUEST_WIDENED,
    rules.RESPONSE_NARROWED,
    rules.FIELD_ADDED,
    rules.ANNOTATION_CHANGED,
)
_FOR_CALLS = ("x-errors", "x-idempotency", "x-sdk-name")
"""Keys whose rules are written for operations that clients call."""


class ApiDiff:
    """With `publications`, the majors are a project's, and are judged as it publishes them."""

    def __init__(
        self,
        old: Major,
        new: Major,
        calendar: Calendar,
        body_limits: tuple[int, int],
        publications: tuple[Publication, Publication] | None = None,
    ) -> None:
        self._old, self._new = old, new
        self._calendar = calendar
        self._body_limits = body_limits
        self._publications = publications
        self._keys = KeyDiff(old.document, new.document)
        self._operation_diff = OperationDiff(old, new, calendar)
        self._security = Security(old, new)
        self._method_names = MethodNames(old, new)
        self._ungated = Ungated(old, new, self._keys)
        self._is_prefix_in_paths = moves_prefix_into_paths(old, new, is_served=bool(publications))
        self._servers = self._read_servers()
        values = self._operation_diff.to_client.values
        self._deprecations = values.deprecations
        self._error_bodies = ErrorBodyDiff(*publications, values) if publications else None
        self._surviving_schemas: list[Schema] = []

    def findings(self) -> list[Finding]:
        old, new = self._old, self._new
        found = [
            *self._keys.compare("document", old.document, new.document, "", new.position),
            *self._prefixes(),
            *self._served(),
            *self._operations(webhook_pairs(old.webhooks, new.webhooks)),
            *self._messages(),
            *self._socket(),
            *self._schema_names(),
            *self._operation_diff.value_findings(),
            *self._servers.of_document(),
        ]
        broken = {f.subject for f in found if f.rule.is_breaking or f.rule is rules.FIELD_RETIRED}
        echoes = {(rule, subject) for rule in _ECHOES for subject in broken}
        found = [finding for finding in found if (finding.rule, finding.subject) not in echoes]
        found = [finding for finding in found if _response_of(finding) not in broken]
        return merged([*found, *self._version()])

    def _version(self) -> Iterator[Finding]:
        if (was := self._old.version) != (now := self._new.version):
            subject = f"{self._new.name} version" if self._publications else "version"
            change, at = f"went from {was} to {now}", self._new.document["info"].at("version")
            yield Finding(rules.DETAIL_CHANGED, subject, change, at, is_fallback=True)

    def _read_servers(self) -> Servers:
        old, new, publications = self._old, self._new, self._publications
        at = new.document.at("servers")
        olds, news = (major.document.get("servers", []) for major in (old, new))
        if publications:
            olds, news = (to_node(publication.servers(), at) for publication in publications)
        is_moved = publications or self._is_prefix_in_paths
        prefixes = (old.prefix, new.prefix) if is_moved else ("", "")
        return Servers(olds, news, prefixes, bool(publications), self._keys, at)

    def _prefixes(self) -> Iterator[Finding]:
        """A document by itself has only servers."""
        if self._publications:
            yield from prefix_changes(
                self._old, self._new, is_prefix_in_paths=self._is_prefix_in_paths
            )

    def _served(self) -> Iterator[Finding]:
        old, new = self._old, self._new
        olds = old.operations
        if self._is_prefix_in_paths:
            olds = tuple(
                replace(was, path=(old.prefix + was.path).removeprefix(new.prefix)) for was in olds
            )
        pairs = [*served_pairs(olds, new.operations)]
        kept = [was for was, now in pairs if was and now and is_promised(was)]
        yield from shadowing(kept, olds, new.operations, old.schemas)
        yield from self._operations(pairs, is_served=True)

    def _operations(
        self, pairs: Iterable[Pair], label_prefix: str = "", *, is_served: bool = False
    ) -> Iterator[Finding]:
        for old, new in pairs:
            was, now = (side if side and is_promised(side) else None for side in (old, new))
            if was and now:
                label = label_prefix + now.label
                found = [*self._operation(was, now, label, is_served=is_served)]
                yield from (replace(finding, operations=(label,)) for finding in found)
                if is_served:
                    callbacks = callback_pairs(was, now, (self._old.document, self._new.document))
                    yield from self._operations(callbacks, f"{label} callback ")
            elif was:
                yield self._departure(was, new, label_prefix + was.label)
            elif now:
                yield from self._arrival(old, now, label_prefix + now.label)
            elif either := new or old:
                yield from self._ungated.operation(old, new, label_prefix + either.label)

    def _arrival(self, old: Operation | None, new: Operation, label: str) -> Iterator[Finding]:
        change = "is no longer a preview" if old and old.is_preview else "was added"
        yield Finding(rules.OPERATION_ADDED, label, change, new.position, (label,))
        if self._calendar.is_live:
            dated = self._calendar.deprecation_changes(None, new.deprecation, label)
            yield from (replace(finding, operations=(label,)) for finding in dated)

    def _departure(self, old: Operation, new: Operation | None, label: str) -> Finding:
        at = new.at("x-internal") if new else self._new.document.at("paths")
        rule, change = rules.OPERATION_REMOVED, "was removed"
        if new and new.retired:
            at, change = new.at("x-retired"), "was retired"
        elif new and new.is_preview and new.visibility != "internal":
            rule, at, change = rules.OPERATION_MADE_PREVIEW, new.at("x-preview"), "is now a preview"
        elif new and new.visibility == "hidden":
            rule, at, change = rules.OPERATION_HIDDEN, new.at("x-hidden"), "is now hidden"
        elif new:
            rule, change = rules.OPERATION_MADE_INTERNAL, "is now internal"
        if sunset := old.deprecated and old.notice and old.notice.sunset:
            rule = rules.OPERATION_RETIRED if self._calendar.is_due(old, self._old) else rule
            change += (
                f" {'after' if sunset <= self._calendar.today else 'before'} its sunset, {sunset}"
            )
        return Finding(rule, label, change, at, (label,))

    def _operation(
        self, old: Operation, new: Operation, label: str, *, is_served: bool
    ) -> Iterator[Finding]:
        at = new.position
        yield from self._keys.compare("pathItem", old.path_item, new.path_item, f"{new.path} ", at)
        yield from self._keys.compare("operation", old.node, new.node, f"{label} ", at)
        yield from self._ungated.ignored(old, new, label)
        yield from self._tool_mark(old, new, label)
        yield from self._security.compare(old, new, label, is_served=is_served)
        yield from self._calendar.deprecation_changes(old.deprecation, new.deprecation, label)
        if new.deprecated and not (old.deprecated or new.deprecation):
            yield Finding(rules.DEPRECATION_ANNOUNCED, label, "is deprecated", new.at("deprecated"))
        if old.is_public and not new.is_public:
            yield self._departure(old, new, label)
        elif new.is_public and not old.is_public:
            yield Finding(rules.OPERATION_ADDED, label, "is now published", at)
        if old.is_public:
            self._surviving_schemas += _schemas_of(old, new)
        yield from (self._call if is_served else self._delivery)(old, new, label)

    def _tool_mark(self, old: Operation, new: Operation, label: str) -> Iterator[Finding]:
        """Where `x-mcp` makes a tool, the tool has the finding."""
        was, now = (side.node.get("x-mcp", False) is not False for side in (old, new))
        if was != now:
            endpoints = (side.contract.mcp for side in self._publications or ())
            tools = (tool for mcp in endpoints if mcp for tool in mcp.tools.values())
            if not any(tool.operation.node is side.node for tool in tools for side in (old, new)):
                change = "was added" if now else "was removed"
                yield Finding(rules.DETAIL_CHANGED, f"{label} x-mcp", change, new.at("x-mcp"))

    def _call(self, old: Operation, new: Operation, label: str) -> Iterator[Finding]:
        """Of an operation that clients call."""
        registries, folded = None, (old, new)
        if self._publications and self._error_bodies:
            before, after = (side.contract.registries for side in self._publications)
            registries, folded = (before, after), self._error_bodies.folded(old, new)
            yield from self._error_bodies.compare(old, new, label)
        yield from self._operation_diff.compare(*folded, label)
        yield from status_changes(old, new, label, registries)
        yield from self._servers.of_operation(old, new, label)
        yield from self._body_limit(old, new, label)
        yield from promise_changes(old, new, label)
        if old.callbacks and _labels(old.callbacks) == _labels(new.callbacks):
            was, now = (sorted(side.node.child("callbacks")) for side in (old, new))
            if was != now:
                change = f"renamed its callbacks from {', '.join(was)} to {', '.join(now)}"
                yield Finding(rules.DETAIL_CHANGED, label, change, new.at("callbacks"))
        if old.is_public:
            yield from self._method_names.compare(old, new, label)

    def _delivery(self, old: Operation, new: Operation, label: str) -> Iterator[Finding]:
        """Of a webhook or a callback."""
        yield from self._operation_diff.compare(old, new, label, is_served=False)
        yield from webhook_status_changes(old, new, label)
        if old.path != new.path:
            yield Finding(rules.CALLBACK_MOVED, label, f"was sent to `{old.path}`", new.position)
        was, now = (
            {"servers": side.own_servers, "callbacks": side.node.child("callbacks")}
            | {key: side.node.get(key) for key in _FOR_CALLS}
            for side in (old, new)
        )
        yield from self._keys.undecided("operation", was, now, f"{label} ", new.position)

    def _body_limit(self, old: Operation, new: Operation, label: str) -> Iterator[Finding]:
        was = old.max_body_bytes or self._body_limits[0]
        now = new.max_body_bytes or self._body_limits[1]
        if old.body and now < was:
            subject = label if old.max_body_bytes or new.max_body_bytes else "max_body_bytes"
            at = new.at("x-max-body-bytes") if subject == label else Position("pyproject.toml")
            change = f"took bodies of {was:,} bytes, and now of {now:,}"
            yield Finding(rules.BODY_LIMIT_LOWERED, subject, change, at)

    def _messages(self) -> Iterator[Finding]:
        olds, news = messages_of(self._old), messages_of(self._new)
        for label in (label for label in olds if label in news):
            old, new = olds[label], news[label]
            diffs = self._operation_diff
            diff = diffs.from_client if label.startswith("inbound") else diffs.to_client
            before, after = (
                to_node({"$ref": reference(side.component)}, side.position) for side in (old, new)
            )
            use = Use(label=label, operation=label, position=new.position, place="message")
            diff.values.add(before, after, use)
            self._surviving_schemas.append(before)
            if added := sorted({*new.scopes} - {*old.scopes}):
                change = f"now needs {', '.join(added)}"
                yield Finding(rules.SECURITY_TIGHTENED, label, change, new.position, (label,))
            elif dropped := sorted({*old.scopes} - {*new.scopes}):
                change = f"no longer needs {', '.join(dropped)}"
                yield Finding(rules.SECURITY_RELAXED, label, change, new.position, (label,))

    def _socket(self) -> Iterator[Finding]:
        yield from socket_changes(self._old, self._new)
        was, now = (
            major.protocol.node if major.protocol else {} for major in (self._old, self._new)
        )
        yield from self._keys.compare("protocol", was, now, "", self._new.position)
        if (old := self._old.socket) and (new := self._new.socket):
            yield from self._security.compare(old, new, "socket", is_served=True)

    def _schema_names(self) -> Iterator[Finding]:
        old, new = self._old.schemas, self._new.schemas
        if gone := old.components.keys() - new.components.keys():
            at = self._new.document.child("components").at("schemas")
            for name in gone & self._deprecations.lasting_names(old, new, self._surviving_schemas):
                yield Finding(rules.SDK_NAME_CHANGED, name, "is no longer a schema's name", at)


def _response_of(finding: Finding) -> str | None:
    """The subject of the response whose status a finding says came or went."""
    if finding.rule is not rules.ERROR_STATUS_CHANGED:
        return None
    return " ".join([*finding.operations, finding.subject.removeprefix("status ")])


def _labels(operations: Iterable[Operation]) -> list[str]:
    return sorted(operation.label for operation in operations)


def _schemas_of(operation: Operation, successor: Operation) -> list[Schema]:
    kept = {parameter.key for parameter in successor.parameters}
    parameters = (p for p in operation.parameters if p.key in kept or p.location == "path")
    contents = (*operation.request_contents, *operation.response_contents)
    typed: list[Typed] = [*parameters, *contents, *operation.events]
    return [item.schema for item in typed]
