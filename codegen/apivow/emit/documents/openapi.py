"""The published `openapi.json`: one file, with the registries folded in."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from apivow.contract.failures import FAILURE_STATUSES, failure_codes, refusals_of
from apivow.contract.model import Major, Operation, Registries
from apivow.contract.nodes import Node, copied, pointer_tokens
from apivow.emit.error_bodies import ErrorBodies

_PROBLEM = {
    "description": "Problem details, as in RFC 9457.",
    "type": "object",
    "required": ["type", "title", "status", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "detail": {"type": "string"},
        "code": {"type": "string", "description": "Absent if no registered code applies."},
        "field": {"type": "string", "description": "The parameter or property at fault."},
    },
}
_PROBLEM_NAME = "apivow.Problem"


def openapi_json(major: Major, registries: Registries, error_bodies: ErrorBodies) -> str:
    document: Node = copied(major.document)
    document["openapi"] = "3.2.0" if document["openapi"].startswith("3.2") else "3.1.0"
    document["servers"] = _servers(major)
    document.setdefault("paths", {})
    withheld = []
    for operation in major.operations:
        holder, key = _slot_of(operation, document)
        if operation.visibility == "public":
            _fold_errors(holder[key], operation, registries, error_bodies, document)
        else:
            withheld.append(holder.pop(key))
    _drop_traces(withheld, major, document)
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _slot_of(operation: Operation, document: Node) -> tuple[Node, str]:
    item: Node = document["paths"][operation.path]
    if operation.method in item.child("additionalOperations"):
        return item["additionalOperations"], operation.method
    return item, operation.method.lower()


def _servers(major: Major) -> list[Any]:
    """The document's own servers while they lead to the prefix, or else its first origin."""
    servers: list[Any] = major.document.get("servers", [])
    url = urlsplit(servers[0]["url"] if servers else "")
    if servers and ("{" in servers[0]["url"] or url.path.rstrip("/") == major.prefix):
        return servers
    return [{"url": url._replace(path=major.prefix).geturl() or "/"}]


def _fold_errors(
    node: Node,
    operation: Operation,
    registries: Registries,
    error_bodies: ErrorBodies,
    document: Node,
) -> None:
    carried = failure_codes(registries)
    codes: defaultdict[int, list[str]] = defaultdict(list)
    for failure in refusals_of(operation):
        codes[FAILURE_STATUSES[failure]] += [carried[failure].name] if failure in carried else []
    for name in operation.errors:
        codes[registries.http_errors[name].status or 500].append(name)
    for status, names in sorted(codes.items()):
        if not operation.response_for(status):
            listed = " or ".join(f"`{name}`" for name in dict.fromkeys(names))
            node["responses"][str(status)] = {
                "description": f"Refused, with the code {listed}." if listed else "Refused.",
                "content": _error_content(error_bodies, document),
            }
    if names := sorted({name for names in codes.values() for name in names}):
        node["x-errors"] = names


def _error_content(error_bodies: ErrorBodies, document: Node) -> dict[str, Any]:
    if usual := error_bodies.usual:
        return {usual.media_type: {"schema": usual.schema}}
    document.setdefault("components", {}).setdefault("schemas", {})[_PROBLEM_NAME] = _PROBLEM
    return {
        "application/problem+json": {"schema": {"$ref": f"#/components/schemas/{_PROBLEM_NAME}"}}
    }


def _drop_traces(withheld: list[Any], major: Major, document: Node) -> None:
    """Leaves out the paths and components that only unpublished operations use."""
    if not withheld:
        return
    public = {each.path for each in major.operations if each.visibility == "public"}
    for path in {each.path for each in major.operations} - public:
        withheld.append(document["paths"].pop(path))
    components = document.get("components", {})
    components.pop("pathItems", None)
    private = _used_components(withheld, components)
    rest = [
        entry
        for section, entries in components.items()
        if isinstance(entries, dict)
        for name, entry in entries.items()
        if (section, name) not in private
    ]
    for section, name in private - _used_components(
        [document.without("components"), rest], components
    ):
        del components[section][name]


def _used_components(roots: Any, components: dict[str, Any]) -> set[tuple[str, str]]:
    used: set[tuple[str, str]] = set()
    pending = [roots]
    while pending:
        for section, name in set(_references(pending.pop())) - used:
            if name in components.get(section, ()):
                used.add((section, name))
                pending.append(components[section][name])
    return used


def _references(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and value.startswith("#/components/"):
        tokens = pointer_tokens(value)
        yield tokens[1], tokens[-1]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _references(item)
