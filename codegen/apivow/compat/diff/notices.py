"""A deprecation that comes with something newly promised is held to the policy from today."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from apivow.compat.diff.dates import Calendar
from apivow.compat.diff.pairing import is_promised
from apivow.compat.diff.registries import messages_of
from apivow.compat.findings import Finding
from apivow.contract.deprecations import deprecation_of
from apivow.contract.model import Content, Contract, Deprecation, Major, Operation, Parameter
from apivow.contract.nodes import Node, Schema, referenced_name
from apivow.contract.schemas import subschemas


def new_notices(
    old: Contract, new: Contract, calendar: Calendar, known: Sequence[Finding]
) -> Iterator[Finding]:
    """`known` has the findings on all that the comparison could pair with something older."""
    told = {(found.major, found.rule, found.position, found.change) for found in known}
    for name, major in new.majors.items():
        news = _notices(major)
        olds = _notices(old.majors[name]) if news and name in old.majors else {}
        gone = olds.keys() - news.keys()
        redated, moved = {subject for subject, _ in gone}, {dates for _, dates in gone}
        for (subject, dates), notice in news.items():
            if (subject, dates) not in olds and dates not in moved and subject not in redated:
                for found in calendar.deprecation_changes(None, notice, subject):
                    if found.fails and (name, found.rule, found.position, found.change) not in told:
                        yield replace(found, major=name)


def _notices(major: Major) -> dict[tuple[str, Hashable], Deprecation]:
    """By subject and dates, those of all that the major promises."""
    if not major.is_promised:
        return {}
    operations = [*_promised((*major.operations, *major.webhooks))]
    notices = [(label, operation.deprecation) for label, operation in operations]
    pending = [root for label, operation in operations for root in _roots(operation, label)]
    components = major.schemas.components
    names = {message.component for message in messages_of(major).values()}
    pending += [(name, components.get(name, True)) for name in sorted(names)]
    for subject, node in pending:
        if not isinstance(node, Node):
            continue
        notices.append((subject, deprecation_of(node)))
        fields = {id(field): name for name, field in node.child("properties").items()}
        for _, child in subschemas(node):
            pending.append(
                (f"{subject}.{fields[id(child)]}" if id(child) in fields else subject, child)
            )
        if "$ref" in node and (name := referenced_name(node["$ref"])) not in names:
            names.add(name)
            pending.append((name, components.get(name, True)))
    return {
        (subject, (notice.since, notice.sunset)): notice for subject, notice in notices if notice
    }


def _promised(operations: Iterable[Operation], prefix: str = "") -> Iterator[tuple[str, Operation]]:
    for operation in filter(is_promised, operations):
        yield (label := prefix + operation.label), operation
        yield from _promised(operation.callbacks, f"{label} callback ")


def _roots(operation: Operation, label: str) -> Iterator[tuple[str, Schema]]:
    for parameter in operation.parameters:
        owner = operation.path if parameter.is_inherited else label
        yield from _of_parameter(parameter, "parameters", f"{owner} {parameter.location}")
    if body := operation.body:
        subject = f"requestBodies/{body.component}" if body.component else f"{label} body"
        yield from _of_contents(operation.request_contents, subject)
    for response in operation.responses:
        name = response.component
        subject = f"responses/{name}" if name else f"{label} {response.status}"
        yield from _of_contents(response.contents, subject)
        for header in response.headers:
            yield from _of_parameter(header, "headers", f"{subject} header")


def _of_parameter(parameter: Parameter, section: str, place: str) -> Iterator[tuple[str, Schema]]:
    name = parameter.component
    subject = f"{section}/{name}" if name else f"{place} {parameter.name}"
    yield subject, parameter.node.without("$ref")
    yield subject, parameter.schema


def _of_contents(contents: Iterable[Content], subject: str) -> Iterator[tuple[str, Schema]]:
    for content in contents:
        yield subject, content.schema
        yield f"{subject} item", content.item_schema or True
        for name, encoding in content.encodings.items():
            for header in encoding.headers:
                yield from _of_parameter(header, "headers", f"{subject}.{name} header")
