"""Names of types. A type has the same name in every language, so each avoids them all."""

from collections import Counter
from collections.abc import Mapping

from apivow.contract.names import Claim, Key, pascal, settle, words
from apivow.contract.nodes import Node, Schema, referenced_name
from apivow.contract.schemas import Schemas
from apivow.ir.shapes.declarations import CONTAINERS
from apivow.ir.shapes.sites import Place, Value
from apivow.ir.shapes.usage import Usage

_LONGEST_TITLE = 5
_RESERVED = frozenset(
    {"ABSENT", "Annotated", "Any", "ApiModel", "Field", "Literal", "Omittable", "OmittableOrNull"}
    | {"Tagged", "TypeAlias", "TypeAliasType", "UUID", "UploadedFile", "None", "True", "False"}
    | {"ExactAny"}
    | {"ExactDatetime", "ExactDecimal", "GuardedModel", "Untagged", "PrefixItems", "OrAbsent"}
)


def claim_of(value: Value, usage: Usage) -> Claim:
    steps, is_shared = value.place
    is_input = is_shared and value.direction == "request"
    is_input = is_input and usage.is_directional([*value.schemas, *value.conditional])
    name = "".join(map(pascal, steps)) + ("Input" if is_input else "")
    origin = "|".join("/".join(site.place.steps) for site in value.sites)
    is_component = is_shared and len(steps) == 1
    rank = (name != steps[0]) + is_input if is_component else 2 + len(value.sites)
    if value.conditional:
        # The type that the same schemas have by themselves keeps the name.
        origin, rank = f"{origin}|conditional", rank + len(value.conditional)
    return Claim(name, origin + ("|input" if is_input else ""), rank)


def branch_label(
    schemas: Schemas,
    branch: Schema,
    counts: Counter[frozenset[str]],
    at: Place,
    tags: tuple[str, ...],
) -> str | None:
    """`counts` are of the branches' types. None if only its number tells the branch apart."""
    if counts.total() - counts[frozenset({"null"})] == 1:
        return ""
    kinds = schemas.types(branch) & CONTAINERS
    if sum(count for own, count in counts.items() if own & kinds) <= 1:
        return "object" if "object" in kinds and len(at.steps) == 1 else ""
    node = branch if isinstance(branch, Node) else {}
    title = node.get("title", "") if len(words(node.get("title", ""))) <= _LONGEST_TITLE else ""
    names = [*tags, referenced_name(node["$ref"]) if "$ref" in node else title]
    return next((name for name in names if words(name)), None)


def type_names(claims: Mapping[Key, Claim]) -> dict[Key, str]:
    return settle({key: claim._replace(name=_usable(claim.name)) for key, claim in claims.items()})


def _usable(name: str) -> str:
    name = name if name.isidentifier() else f"Model{name}"
    return f"{name}Model" if name in _RESERVED else name
