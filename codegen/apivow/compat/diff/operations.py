"""Compares the requests and responses of operations that stand for each other."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from apivow.common.paths import variables_of
from apivow.compat.diff.by_key import KeyDiff
from apivow.compat.diff.content import ContentDiff
from apivow.compat.diff.statuses import covering, exact_success_changes
from apivow.compat.findings import Finding
from apivow.compat.schemas import Dates, UnchangedRefs, Use
from apivow.contract.model import Major, Operation, Parameter, Response


class OperationDiff:
    """`compare` each pair of operations, then ask for the `value_findings` of them all."""

    def __init__(
        self, old: Major, new: Major, dates: Dates | None = None, *, on_the_wire: bool = True
    ) -> None:
        unchanged = UnchangedRefs(old.schemas, new.schemas)
        keys = KeyDiff(old.document, new.document) if on_the_wire else None
        self.from_client = ContentDiff(unchanged, "request", keys, dates)
        self.to_client = ContentDiff(unchanged, "response", keys, dates)
        self._on_the_wire = on_the_wire

    def compare(
        self, old: Operation, new: Operation, label: str, *, is_served: bool = True
    ) -> list[Finding]:
        """A webhook or a callback is not served: the client receives its request."""
        diffs = (self.from_client, self.to_client)
        asking, answering = diffs if is_served else diffs[::-1]
        use = Use(label=label, operation=label, position=new.position)
        found = [
            *self._parameters(old, new, asking, use, by_position=is_served and self._on_the_wire),
            *_bodies(old, new, asking, use),
            *_responses(old, new, answering, use),
            *(() if self._on_the_wire else exact_success_changes(old, new, label)),
        ]
        return [replace(finding, operations=(label,)) for finding in found]

    def value_findings(self) -> list[Finding]:
        return [*self.from_client.values.findings(), *self.to_client.values.findings()]

    def _parameters(
        self, old: Operation, new: Operation, diff: ContentDiff, use: Use, *, by_position: bool
    ) -> Iterator[Finding]:
        both = (*old.parameters, *new.parameters)
        inline = {p.name for p in both if not (p.is_inherited or p.component)}

        def subject_of(parameter: Parameter) -> str:
            owner = use.label if parameter.name in inline else new.path
            own = f"{parameter.location} {parameter.name}"
            return f"parameters/{parameter.component}" if parameter.component else f"{owner} {own}"

        olds, news = (
            _keyed(side.parameters, variables_of(side.path) if by_position else ())
            for side in (old, new)
        )
        return diff.parameters.compare(olds, news, subject_of, use)


def _keyed(
    parameters: Sequence[Parameter], variables: Sequence[str] = ()
) -> dict[Hashable, Parameter]:
    """A path's variables are matched by position, since their names are never sent."""
    positions = {("path", name): index for index, name in enumerate(variables)}
    return {positions.get(parameter.key, parameter.key): parameter for parameter in parameters}


def _bodies(old: Operation, new: Operation, diff: ContentDiff, use: Use) -> Iterator[Finding]:
    if body := new.body or old.body:
        label = f"requestBodies/{body.component}" if body.component else f"{use.label} body"
        position = new.body.position if new.body else use.position
        use = replace(use, label=label, position=position, place="request body")
        if new.body:
            was_required = bool(old.body and old.body.required)
            yield from diff.parameters.presence(was_required, new.body.required, label, position)
        if old.body and new.body:
            yield from diff.other_keys("requestBody", old.body.node, new.body.node, label)
        olds, news = (side.request_contents for side in (old, new))
        yield from diff.contents(olds, news, use)


def _responses(old: Operation, new: Operation, diff: ContentDiff, use: Use) -> Iterator[Finding]:
    for status in sorted({response.status for response in (*old.responses, *new.responses)}):
        if (was := covering(old, status)) and (now := covering(new, status)):
            yield from _response(was, now, status, diff, use)


def _response(
    old: Response, new: Response, status: str, diff: ContentDiff, use: Use
) -> Iterator[Finding]:
    is_shared = new.component and new.status == status
    label = f"responses/{new.component}" if is_shared else f"{use.label} {status}"
    use = replace(use, label=label, position=new.position, place=f"{status} response body")

    def subject_of(header: Parameter) -> str:
        return (
            f"headers/{header.component}" if header.component else f"{label} header {header.name}"
        )

    yield from diff.parameters.compare(_keyed(old.headers), _keyed(new.headers), subject_of, use)
    yield from diff.other_keys("response", old.node, new.node, label)
    yield from diff.contents(old.contents, new.contents, use)
