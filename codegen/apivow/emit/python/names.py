"""Python names for a spec's names."""

import keyword
from collections import Counter
from collections.abc import Iterable
from collections.abc import Set as AbstractSet

from apivow.contract.names import Claim, settle, snake_identifier

# In a class body, an attribute with one of these names would hide a type from its neighbours.
_TYPE_NAMES = {"bool", "bytes", "dict", "float", "int", "list", "str", "dt", "models", "api"}
_UNUSABLE = {*keyword.kwlist, "self", *_TYPE_NAMES}


def identifier(text: str, reserved: AbstractSet[str] = frozenset()) -> str:
    name = snake_identifier(text)
    return f"{name}_" if name in _UNUSABLE or name in reserved else name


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
