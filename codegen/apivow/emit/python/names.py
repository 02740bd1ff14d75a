"""Python names for a spec's names."""

import keyword
import unicodedata
from collections import Counter
from collections.abc import Iterable
from collections.abc import Set as AbstractSet
from hashlib import sha256

from apivow.contract.names import Claim, settle, snake_identifier

# In a class body, an attribute with one of these names would hide a type from its neighbours.
_TYPE_NAMES = {"bool", "bytes", "dict", "float", "int", "list", "str", "dt", "models", "api"}
_UNUSABLE = {*keyword.kwlist, "self", *_TYPE_NAMES}


def identifier(text: str, reserved: AbstractSet[str] = frozenset()) -> str:
    name = snake_identifier(text)
    return f"{name}_" if name in _UNUSABLE or name in reserved else name


def module_name(text: str, reserved: AbstractSet[str] = frozenset()) -> str:
    """In ASCII, as file systems and linters want. Other scripts give way to a digest."""
    name = identifier(text, reserved)
    if name.isascii():
        return name
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    if not plain.isascii():
        stem = plain.encode("ascii", "ignore").decode().strip("_") or "tag"
        plain = f"{stem}_{sha256(name.encode()).hexdigest()[:6]}"
    return identifier(plain, reserved)


def attribute_names(
    texts: Iterable[str], reserved: AbstractSet[str] = frozenset()
) -> dict[str, str]:
    """`userId` is `user_id`, unless that is taken too: then it stays `userId`."""
    names = {text: identifier(text, reserved) for text in texts}
    if len(set(names.values())) == len(names):
        return names
    counts = Counter(names.values())
    for text, name in names.items():
        if counts[name] > 1 and text.lstrip("_") == name != text:
            names[text] = name + "_" * (len(text) - len(name))
        elif counts[name] > 1 and _is_usable_as_it_is(text) and text not in reserved:
            names[text] = text
    return settle({text: Claim(name, text, rank=name != text) for text, name in names.items()})


def _is_usable_as_it_is(text: str) -> bool:
    is_plain = text.isascii() and text.isidentifier() and text[0].islower()
    return is_plain and text not in _UNUSABLE
