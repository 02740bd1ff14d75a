"""Names in the SDKs: another generator's, or else from the ids or the paths."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from apivow.common.paths import variables_of
from apivow.contract.extensions import SDK_NAME
from apivow.contract.model import Major, Operation
from apivow.contract.names import Claim, settle, snake, snake_identifier
from apivow.ir.sdk.method_names import CallName, call_names, lineage, wished_name
from apivow.load import Document
from apivow.load.conformance import format_schemas
from apivow.project.adoption.path_names import PathNames, says_no_more_than_its_path
from apivow.project.adoption.proposals import Action, place_of, unshared

_VENDOR_KEYS = {
    "Fern": ("x-fern-sdk-group-name", "x-fern-sdk-method-name"),
    "Speakeasy": ("x-speakeasy-group", "x-speakeasy-name-override"),
}
_FIELD_KEYS = (
    *("x-ms-client-name", "x-speakeasy-name-override"),
    *("x-fern-parameter-name", "x-fern-property-name"),
)
_PROPERTY = re.compile(r"\.properties(\.\w+|\['[^']*'\])$")
# Azure's `Group_Method`, and the `group/method` and `a.b.method` of others.
_GROUPED_ID = re.compile(r"[A-Z][A-Za-z0-9]*_[A-Z][A-Za-z0-9]*|[\w-]+([./][\w-]+)+")
_KEY = re.compile(format_schemas()["operation"]["properties"][SDK_NAME]["pattern"])


class _Wish(NamedTuple):
    name: CallName
    source: str
    """Empty for the name that the operation has anyway."""
    rank: int


def method_names(document: Document) -> Iterator[Action]:
    """For each operation whose name would otherwise be another."""
    operations = document.major.public_operations
    free = [op for op in unshared(operations, document) if not op.sdk.name]
    current = call_names(operations)
    wishes = {op.id: _Wish(current[op.id], "", rank=0) for op in operations}
    wishes |= _wishes(document.major, free, current)
    names = _settled(operations, wishes)
    for operation in free:
        if (name := names[operation.id]) != str(wished_name(operation)) and _KEY.fullmatch(name):
            reason = f"Its name in the SDKs, from {wishes[operation.id].source or 'its id'}."
            yield Action(place_of(operation), reason, {SDK_NAME: name})


def field_names(document: Document) -> Iterator[Action]:
    """For the parameters and properties that another generator was told to rename."""
    holders = document.targets.holders_of("properties")
    members = {path: holder["properties"] for path, holder in holders}
    for key in _FIELD_KEYS:
        for path, field in document.targets.holders_of(key):
            is_parameter = field.get("in") in ("path", "query", "header", "cookie", "formData")
            is_property = _PROPERTY.search(path) and len(field.chain) == 1
            name = field[key] if isinstance(field[key], str) else ""
            is_usable = _KEY.fullmatch(name) and "." not in name and SDK_NAME not in field
            # SDKs refuse the name that another property has on the wire.
            siblings = members.get(_PROPERTY.sub("", path), ())
            is_taken = is_property and any(
                sibling == snake(name) and not path.endswith(f".{sibling}") for sibling in siblings
            )
            if is_usable and not is_taken and (is_parameter or is_property):
                yield Action(path, f"Its name in the SDKs, from `{key}`.", {SDK_NAME: name})


def _wishes(
    major: Major, operations: Sequence[Operation], current: dict[str, CallName]
) -> dict[str, _Wish]:
    """One way of naming serves the whole document, so that its SDKs read alike."""

    def most(count: int) -> bool:
        return count * 3 >= len(operations) * 2

    stated = {op.id: wish for op in operations if (wish := _vendor_wish(op))}
    grouped = {op.id: _split(op.id) for op in operations if _GROUPED_ID.fullmatch(op.id)}
    guesses: dict[str, CallName | None] = {}
    source = "its operationId"
    if most(len(grouped)):
        guesses = {**grouped}
    elif not most(len(stated)) and most(sum(map(says_no_more_than_its_path, operations))):
        paths, source = PathNames(major), "its path"
        guesses = {operation.id: paths.of(operation) for operation in operations}
    wishes = {op.id: _Wish(current[op.id], "", rank=2) for op in operations}
    wishes |= {id_: _Wish(name, source, rank=2) for id_, name in guesses.items() if name}
    return {id_: wish for id_, wish in (wishes | stated).items() if str(wish.name).isascii()}


def _vendor_wish(operation: Operation) -> _Wish | None:
    for vendor, keys in _VENDOR_KEYS.items():
        group, method = map(operation.node.get, keys)
        groups = group.split(".") if isinstance(group, str) else group
        groups = list(map(str, groups)) if isinstance(groups, list) else []
        if groups or isinstance(method, str):
            *above, tag = groups or [operation.tag]
            method = method if isinstance(method, str) else None
            method = method or wished_name(replace(operation, tag=tag)).method
            return _Wish(_name(*above, tag, method), f"its keys for {vendor}", rank=1)
    return None


def _split(id_: str) -> CallName:
    parts = re.split("[./]", id_)
    return _name(*(parts if len(parts) > 1 else id_.split("_")))


def _name(*parts: str) -> CallName:
    *resource, method = map(snake_identifier, parts)
    return CallName(".".join(resource), method)


def _settled(operations: Sequence[Operation], wishes: dict[str, _Wish]) -> dict[str, str]:
    """Of those that want one name, the plainest keeps it. A resource comes before any method."""

    def plainness(op: Operation) -> tuple[int, bool, int]:
        return wishes[op.id].rank, not says_no_more_than_its_path(op), op.path.count("/")

    resources = {above for wish in wishes.values() for above in lineage(wish.name.resource)}
    rivals: defaultdict[CallName, list[Operation]] = defaultdict(list)
    for operation in sorted(operations, key=plainness):
        rivals[wishes[operation.id].name].append(operation)
    claims = {resource: Claim(resource, resource, rank=-1) for resource in resources}
    for name, group in rivals.items():
        first = None if str(name) in resources else group[0]
        longer = {op.id: _longer(name.method, op, first) for op in group if op is not first}
        uses = Counter(longer.values())
        for op in group:
            method = longer.get(op.id, name.method)
            method = snake_identifier(op.id) if uses[method] > 1 else method
            claims[op.label] = Claim(f"{name.resource}.{method}", op.label, rank=op is not first)
    names = settle(claims)
    return {operation.id: names[operation.label] for operation in operations}


def _longer(method: str, operation: Operation, owner: Operation | None) -> str:
    """With the path variable that sets this operation apart, or else its whole id."""
    theirs = variables_of(owner.path if owner else operation.path)
    own = [variable for variable in variables_of(operation.path) if variable not in theirs]
    return f"{method}_by_{snake(own[-1])}" if own else snake_identifier(operation.id)
