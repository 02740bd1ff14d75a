"""Python names for a spec's names."""

import keyword
from collections import Counter
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from typing import TypeVar

from apivow.contract.names import Claim, settle, snake

Key = TypeVar("Key")

# In a class body, an attribute with one of these names would hide a type from its neighbours.
_TYPE_NAMES = {"bool", "bytes", "dict", "float", "int", "list", "str", "dt", "models", "api"}
_UNUSABLE = {*keyword.kwlist, "self", *_TYPE_NAMES}
_IMPORTED = frozenset(
    {"ABSENT", "Annotated", "Any", "ApiModel", "Field", "Literal", "Omittable", "OmittableOrNull"}
    | {"Tagged", "TypeAlias", "TypeAliasType", "UUID", "UploadedFile", "None", "True", "False"}
    | {"Untagged"}
)


def identifier(text: str, reserved: AbstractSet[str] = frozenset()) -> str:
    name = snake(text) or "value"
    name = name if name.isidentifier() else f"n{name}"
    return f"{name}_" if name in _UNUSABLE or name in reserved else name


def class_name(name: str) -> str:
    name = name if name.isidentifier() else f"Model{name}"
    return f"{name}Model" if name in _IMPORTED else name


def attribute_names(
    texts: Iterable[str], reserved: AbstractSet[str] = frozenset()
) -> dict[str, str]:
    """`userId` is `user_id`, unless that is taken too: then it stays `userId`."""
    wishes = {text: identifier(text, reserved) for text in texts}
    counts = Counter(wishes.values())
    for text, wish in wishes.items():
        if counts[wish] > 1 and text.lstrip("_") == wish != text:
            wishes[text] = wish + "_" * (len(text) - len(wish))
        elif counts[wish] > 1 and _is_usable_as_it_is(text) and text not in reserved:
            wishes[text] = text
    return settle({text: Claim(wish, text, rank=wish != text) for text, wish in wishes.items()})


def _is_usable_as_it_is(text: str) -> bool:
    is_plain = text.isascii() and text.isidentifier() and text[0].islower()
    return is_plain and text not in _UNUSABLE


def constant_names(texts: Iterable[str]) -> dict[str, str]:
    wishes = {text: identifier(text).rstrip("_") for text in texts}
    names = settle({text: Claim(wish, text, rank=wish != text) for text, wish in wishes.items()})
    return {text: name.upper() for text, name in names.items()}


def class_names(claims: Mapping[Key, Claim]) -> dict[Key, str]:
    return settle(
        {key: claim._replace(name=class_name(claim.name)) for key, claim in claims.items()}
    )
