"""The bodies of a project's errors, as they are sent: an error that declares none has the usual."""

from collections.abc import Iterator
from dataclasses import replace

from apivow.common.error_templates import slots_in
from apivow.common.media_types import MediaType
from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.compat.schemas import SchemaComparison, Use
from apivow.contract.model import Content, Operation, Response
from apivow.contract.nodes import Node, Position, to_node
from apivow.ir.error_bodies import PROBLEM, PROBLEM_TYPE, ErrorBody
from apivow.ir.publication import Publication

_USUAL = "usual error body"


class ErrorBodyDiff:
    def __init__(self, old: Publication, new: Publication, values: SchemaComparison) -> None:
        self._publications = old, new
        self._bodies = old.api.error_bodies, new.api.error_bodies
        self._values = values
        self._position = new.major.position

    def compare(self, old: Operation, new: Operation, label: str) -> Iterator[Finding]:
        """What the two operations' own responses do not show."""
        operations = old, new
        declared = [side.declared(op) for side, op in zip(self._bodies, operations, strict=True)]
        for status in self._shared_statuses(old, new):
            was, now = (
                side.at(status, bodies) for side, bodies in zip(self._bodies, declared, strict=True)
            )
            is_own = [bool(_own_contents(operation, status)) for operation in operations]
            subject = f"{label} {status}" if any(is_own) else _USUAL
            is_usual = (was, now) == (self._bodies[0].usual, self._bodies[1].usual)
            at = self._position if is_usual else new.at("responses")
            if was and now:
                yield from _moved_roles(was, now, _USUAL if is_usual else subject, at)
            if not any(is_own) and (was or now):
                yield from self._undeclared(_content(was, at), _content(now, at), label)

    def folded(self, old: Operation, new: Operation) -> tuple[Operation, Operation]:
        """Where only one side declares an error's body, the other gets the one that it sends."""
        statuses = [
            status
            for status in self._shared_statuses(old, new)
            if bool(_own_contents(old, status)) != bool(_own_contents(new, status))
        ]
        return self._filled(0, old, statuses), self._filled(1, new, statuses)

    def _filled(self, side: int, operation: Operation, statuses: list[str]) -> Operation:
        responses = {response.status: response for response in operation.responses}
        bodies, at = self._bodies[side], operation.at("responses")
        for status in (status for status in statuses if not _own_contents(operation, status)):
            contents = (_content(bodies.at(status, bodies.declared(operation)), at),)
            bare = operation.response_for(status) or Response(
                status=status,
                description="",
                headers=(),
                contents=(),
                component=None,
                position=at,
                node=Node({}, at),
            )
            responses[status] = replace(bare, status=status, contents=contents)
        return replace(operation, responses=tuple(responses.values())) if statuses else operation

    def _shared_statuses(self, old: Operation, new: Operation) -> list[str]:
        """The errors that both sides publish. `default` is any other."""
        before, after = map(_published, self._publications, (old, new))
        successes = {response.status for response in (*old.successes, *new.successes)}
        return sorted((before & after) - successes)

    def _undeclared(self, old: Content, new: Content, label: str) -> Iterator[Finding]:
        if old.media_type != new.media_type:
            change = f"was {old.media_type.essence}, and is now {new.media_type.essence}"
            yield Finding(rules.ERROR_BODY_CHANGED, _USUAL, change, self._position)
        else:
            use = Use(label=_USUAL, operation=label, position=self._position, place="error body")
            self._values.add(old.schema, new.schema, use)


def _published(publication: Publication, operation: Operation) -> set[str]:
    """A code that is not registered is a finding or an error of its own."""
    registered = publication.contract.registries.http_errors
    operation = replace(operation, errors=tuple(filter(registered.get, operation.errors)))
    declared = (response.status for response in operation.responses if response.is_error)
    return {*map(str, publication.errors_of(operation)), *declared, "default"}


def _own_contents(operation: Operation, status: str) -> tuple[Content, ...]:
    response = operation.response_for(status)
    return response.contents if response else ()


def _content(body: ErrorBody | None, at: Position) -> Content:
    return Content(
        media_type=body.media_type if body else MediaType(PROBLEM_TYPE),
        kind="json",
        schema=body.schema if body else to_node(PROBLEM, at),
        item_schema=None,
        encodings={},
        events=(),
        position=at,
        node=Node({}, at),
    )


def _moved_roles(old: ErrorBody, new: ErrorBody, subject: str, at: Position) -> Iterator[Finding]:
    """Properties are filled by their names, so a new one can take the message from an old one."""
    after = {path: slot.role for path, slot in slots_in(new.template)}
    for path, role in {path: slot.role for path, slot in slots_in(old.template)}.items():
        if after.get(path, role) != role and not role.startswith("details."):
            change = f"no longer has the error's {role} in `{path}`"
            yield Finding(rules.ERROR_BODY_CHANGED, subject, change, at)
