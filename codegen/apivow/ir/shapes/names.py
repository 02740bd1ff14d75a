"""Names of types. A type has the same name in every language, so each avoids them all."""

from collections.abc import Mapping

from apivow.contract.names import Claim, Key, settle

_RESERVED = frozenset(
    {"ABSENT", "Annotated", "Any", "ApiModel", "Field", "Literal", "Omittable", "OmittableOrNull"}
    | {"Tagged", "TypeAlias", "TypeAliasType", "UUID", "UploadedFile", "None", "True", "False"}
    | {"ExactAny"}
    | {"ExactDatetime", "ExactDecimal", "GuardedModel", "Untagged", "PrefixItems", "OrAbsent"}
)


def type_names(claims: Mapping[Key, Claim]) -> dict[Key, str]:
    return settle({key: claim._replace(name=_usable(claim.name)) for key, claim in claims.items()})


def _usable(name: str) -> str:
    name = name if name.isidentifier() else f"Model{name}"
    return f"{name}Model" if name in _RESERVED else name
