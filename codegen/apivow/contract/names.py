"""Readable names that stay put as a spec grows."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import cache
from hashlib import sha256
from typing import NamedTuple, TypeVar

Key = TypeVar("Key", bound=Hashable)

_WORD = re.compile(r"[^\W_]+")
_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SIGNS = {"+": "plus ", "-": "minus "}


@cache
def words(text: str) -> tuple[str, ...]:
    text = re.sub(r"^[+-](?=\d|$)", lambda sign: _SIGNS[sign[0]], text)
    text = _CASE_CHANGE.sub(" ", unicodedata.normalize("NFKC", text))
    return tuple(word for word in _WORD.findall(text) if f"_{word}".isidentifier())


@cache
def pascal(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in words(text))


@cache
def snake(text: str) -> str:
    return "_".join(words(text)).lower()


@cache
def snake_identifier(text: str) -> str:
    name = snake(text) or "value"
    return name if name.isidentifier() else f"n{name}"


def is_major_name(name: str) -> bool:
    return bool(re.fullmatch(r"v[0-9]+", name))


class Claim(NamedTuple):
    name: str
    origin: str
    """What is being named, spelled so that no other claim to this name shares it."""
    rank: int = 0


def settle(claims: Mapping[Key, Claim]) -> dict[Key, str]:
    """Give each claim a name of its own.

    The sole best-ranked claim to a name keeps it. Its rivals take a suffix made from their origin
    rather than a counter, so that a newcomer does not renumber them.
    """
    names = {key: claim.name for key, claim in claims.items()}
    if len(set(names.values())) == len(names):
        return names
    rivals: defaultdict[str, list[int]] = defaultdict(list)
    for claim in claims.values():
        rivals[claim.name].append(claim.rank)
    taken = set(rivals)
    for key, claim in claims.items():
        name = claim.name
        if sum(rank <= claim.rank for rank in rivals[name]) > 1:
            suffix = claim.origin
            while name in taken:
                suffix = sha256(suffix.encode()).hexdigest()[:4]
                name += suffix.upper() if name[:1].isupper() else f"_{suffix}"
            taken.add(name)
        names[key] = name
    return names


def plain_names(names: Iterable[str]) -> dict[str, str]:
    """As OpenAPI and AsyncAPI allow a component's name."""
    plain = {name: re.sub(r"[^A-Za-z0-9._-]+", "_", name) or "_" for name in names}
    return settle({name: Claim(new, name, rank=new != name) for name, new in plain.items()})


def constant_names(texts: Iterable[str]) -> dict[str, str]:
    """`notes:read` is `NOTES_READ`."""
    wishes = {text: snake_identifier(text) for text in texts}
    names = settle({text: Claim(wish, text, rank=wish != text) for text, wish in wishes.items()})
    return {text: name.upper() for text, name in names.items()}
