"""Compares two states of one major: its URLs, operations, messages and SDK names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from apivow.compat import rules
from apivow.compat.diff.dates import Calendar
from apivow.compat.diff.operations import OperationDiff
from apivow.compat.diff.registries import messages_of
from apivow.compat.diff.security import Security
from apivow.compat.diff.socket import socket_changes
from apivow.compat.findings import Finding, merged
from apivow.compat.schemas import Use
from apivow.contract.model import Major, Operation
from apivow.contract.nodes import Position, Schema, reference, to_node
from apivow.ir.sdk.method_names import call_names
from apivow.ir.shapes.major import Typed

_ECHOES = (rules.REQUEST_WIDENED, rules.RESPONSE_NARROWED, rules.FIELD_ADDED)


class ApiDiff:
    def __init__(
        self, old: Major, new: Major, calendar: Calendar, body_limits: tuple[int, int]
    ) -> None:
        self._old, self._new = old, new
        self._calendar = calendar
        self._body_limits = body_limits
        self._operation_diff = OperationDiff(old, new)
        self._security = Security(old, new)
        self._calls = [call_names(major.public_operations) for major in (old, new)]
        self._surviving_schemas: list[Schema] = []

    def findings(self) -> list[Finding]:
        old, new = self._old, self._new
        found = [
            *self._served(),
            *self._operations(old.webhooks, new.webhooks),
            *self._messages(),
            *self._socket(),
            *self._schema_names(),
            *self._operation_diff.value_findings(),
        ]
        broken = {finding.subject for finding in found if finding.rule.is_breaking}
        echoes = {(rule, subject) for rule in _ECHOES for subject in broken}
        return merged(finding for finding in found if (finding.rule, finding.subject) not in echoes)

    def _served(self) -> Iterator[Finding]:
        old, new = self._old, self._new
        olds, news = old.operations, new.operations
        if _moves_prefix_into_paths(old, new):
            olds = tuple(
                replace(was, path=(old.prefix + was.path).removeprefix(new.prefix)) for was in olds
            )
            old = replace(old, prefix=new.prefix)
        for prefix in (prefix for prefix in old.prefixes if prefix not in new.prefixes):
            change = f"no longer serves {new.name}"
            yield Finding(rules.PREFIX_REMOVED, prefix or "/", change, new.position)
        for prefix in (prefix for prefix in new.prefixes if prefix not in old.prefixes):
            yield Finding(rules.PREFIX_ADDED, prefix or "/", f"now serves {new.name}", new.position)
        yield from self._operations(olds, news, is_served=True)

    def _operations(
        self,
        olds: Sequence[Operation],
        news: Sequence[Operation],
        label_prefix: str = "",
        *,
        is_served: bool = False,
    ) -> Iterator[Finding]:
        by_route = {new.route(): new for new in reversed(news)}
        by_label = {new.label: new for new in news}
        kept = set()
        for old in filter(_is_promised, olds):
            new = by_label.get(old.label) or by_route.get(old.route())
            if new and _is_promised(new):
                kept.add(new.label)
                yield from self._operation(old, new, label_prefix + new.label, is_served=is_served)
            else:
                yield self._departure(old, new, label_prefix + old.label)
        for new in news:
            if new.label not in kept and _is_promised(new):
                label = label_prefix + new.label
                yield Finding(rules.OPERATION_ADDED, label, "was added", new.position, (label,))
                if self._calendar.is_live:
                    dated = self._calendar.deprecation_changes(None, new.deprecation, label)
                    yield from (replace(finding, operations=(label,)) for finding in dated)

    def _departure(self, old: Operation, new: Operation | None, label: str) -> Finding:
        at = new.at("x-internal") if new else self._new.document.at("paths")
        rule, change = rules.OPERATION_REMOVED, "was removed"
        if new and new.retired:
            at, change = new.at("x-retired"), "was retired"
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
        yield from self._operation_diff.compare(old, new, label, is_served=is_served)
        yield from self._security.compare(old, new, label, is_served=is_served)
        own = [*self._calendar.deprecation_changes(old.deprecation, new.deprecation, label)]
        if new.deprecated and not (old.deprecated or new.deprecation):
            at = new.at("deprecated")
            own.append(Finding(rules.DEPRECATION_ANNOUNCED, label, "is deprecated", at))
        if is_served:
            own += self._body_limit(old, new, label)
        if old.is_public:
            self._surviving_schemas += _schemas_of(old)
            own += self._method_names(old, new, label) if is_served else ()
        yield from (replace(finding, operations=(label,)) for finding in own)
        yield from self._operations(old.callbacks, new.callbacks, f"{label} callback ")

    def _method_names(self, old: Operation, new: Operation, label: str) -> list[Finding]:
        """A name also moves by `x-sdk-name`, or when a newcomer takes it."""
        was, now = self._calls[0].get(old.id), self._calls[1].get(new.id)
        change = f"was `{was}` in SDKs, and is now `{now}`"
        moved = Finding(rules.SDK_NAME_CHANGED, label, change, new.at("x-sdk-name"))
        return [*_renames(old, new, label)] or ([moved] if now and was != now else [])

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
        if (old := self._old.socket) and (new := self._new.socket):
            yield from self._security.compare(old, new, "socket", is_served=True)

    def _schema_names(self) -> Iterator[Finding]:
        old, new = self._old.schemas, self._new.schemas
        if gone := old.components.keys() - new.components.keys():
            at = self._new.document.child("components").at("schemas")
            for name in gone & old.reachable(self._surviving_schemas):
                yield Finding(rules.SDK_NAME_CHANGED, name, "is no longer a schema's name", at)


def _is_promised(operation: Operation) -> bool:
    return operation.visibility != "internal" and not operation.retired


def _moves_prefix_into_paths(old: Major, new: Major) -> bool:
    """Or out of them, so that the URLs are what they were."""
    if old.prefix in new.prefixes or old.aliases:
        return False
    urls = {operation.route(new.prefix) for operation in new.operations}
    return any(operation.route(old.prefix) in urls for operation in old.operations) and all(
        (old.prefix + operation.path).startswith(f"{new.prefix}/") for operation in old.operations
    )


def _renames(old: Operation, new: Operation, label: str) -> Iterator[Finding]:
    for key, was, now in (("operationId", old.id, new.id), ("tags", old.tag, new.tag)):
        if was != now:
            change = f"changed its {key.removesuffix('s')} from `{was}` to `{now}`"
            yield Finding(rules.SDK_NAME_CHANGED, label, change, new.at(key))


def _schemas_of(operation: Operation) -> list[Schema]:
    contents = (*operation.request_contents, *operation.response_contents)
    typed: list[Typed] = [*operation.parameters, *contents, *operation.events]
    return [item.schema for item in typed]
