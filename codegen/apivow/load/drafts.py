"""Keywords that older drafts of JSON Schema spell another way.

They may hold references, so they are respelled before the bundler looks for those.
"""

from typing import Any

from apivow.contract.nodes import Node, to_node
from apivow.contract.schemas import JSON_TYPES

OLDER_KEYWORDS = frozenset(
    {"$recursiveRef", "additionalItems", "dependencies", "disallow", "divisibleBy", "extends"}
)


def respell_older_keywords(schema: Node) -> None:
    """A keyword that is not in its draft's shape stays, for the dialect to warn of."""
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
    if OLDER_KEYWORDS.isdisjoint(schema):
        return
    if "$recursiveRef" in schema:
        schema["$ref"] = schema.pop("$recursiveRef")
    if "additionalItems" in schema and "prefixItems" in schema and "items" not in schema:
        schema["items"] = schema.pop("additionalItems")
    if isinstance(schema.get("dependencies"), Node):
        _split_dependencies(schema)
    if type(divisor := schema.get("divisibleBy")) in (int, float) and divisor and divisor > 0:
        _add(schema, "multipleOf", schema.pop("divisibleBy"))
    if (bases := _listed(schema.get("extends"))) and all(isinstance(b, Node) for b in bases):
        del schema["extends"]
        _add(schema, "allOf", bases)
    types = _listed(schema.get("disallow"))
    if types and all(isinstance(name, str) and name in JSON_TYPES for name in types):
        _add(schema, "not", {"type": schema.pop("disallow")})


def _split_dependencies(schema: Node) -> None:
    entries = schema["dependencies"]
    names = {
        name: list(dict.fromkeys(needed))
        for name, needed in entries.items()
        if isinstance(needed, list) and all(isinstance(other, str) for other in needed)
    }
    schemas = {name: needed for name, needed in entries.items() if isinstance(needed, Node | bool)}
    if len(names) + len(schemas) == len(entries):
        del schema["dependencies"]
        for keyword, found in (("dependentRequired", names), ("dependentSchemas", schemas)):
            if found:
                _add(schema, keyword, entries.derive(found))


def _add(schema: Node, keyword: str, value: Any) -> None:
    """Where the schema has today's keyword too, both hold."""
    if keyword in schema:
        keyword, value = "allOf", [*_listed(schema.get("allOf")), {keyword: value}]
    schema[keyword] = to_node(value, schema.position)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
