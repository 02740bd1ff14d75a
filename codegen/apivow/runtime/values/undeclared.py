"""Dropped keys that make a value valid, so that a value that arrived can also be sent on.

An object may fit one branch of a `oneOf` alone, have enough properties, or differ from the other
items of its list, only by a key that is undeclared or `readOnly`. No handler sees that key, so the
nearest model remembers it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from apivow.runtime.values.lazy import attribute_names
from apivow.runtime.values.models import ApiModel
from apivow.runtime.values.paths import Path, part_at

_MOST_NAMES = 32
"""Each costs a validation."""
_CONTAINERS = (dict, list)
_Places: TypeAlias = list[tuple[dict[str, Any], str, Any]]
"""Each an object, a key that it has lost, and that key's value."""


class _Dropped(NamedTuple):
    items: dict[Path, Any]
    may_go_back: bool
    """To a client."""


def remember_undeclared(
    typed: Any, sent: Any, remaining: Mapping[int, list[Any]], *, may_go_back: bool
) -> None:
    """`remaining` has what is left of each list that has lost items, by its id."""

    def gather(kept: Any, given: Any, path: Path, dropped: dict[Path, Any]) -> None:
        """`path` and `dropped` are those of the nearest model."""
        if isinstance(kept, list) and isinstance(given, list):
            given = remaining.get(id(given), given)
            for index, (own, item) in enumerate(zip(kept, given, strict=False)):
                if isinstance(item, _CONTAINERS):
                    gather(own, item, (*path, index), dropped)
        elif isinstance(kept, dict) and isinstance(given, dict) and kept is not given:
            for key, item in given.items():
                if key not in kept:
                    dropped[*path, key] = item
                elif isinstance(item, _CONTAINERS):
                    gather(kept[key], item, (*path, key), dropped)
        elif isinstance(kept, ApiModel) and isinstance(given, dict):
            names, further, dropped = attribute_names(type(kept)), kept.__pydantic_extra__ or {}, {}
            for key, item in given.items():
                if key not in names and key not in further:
                    dropped[key,] = item
                elif isinstance(item, _CONTAINERS):
                    own = vars(kept)[names[key]] if key in names else further[key]
                    gather(own, item, (key,), dropped)
            if dropped:
                object.__setattr__(kept, "__undeclared__", _Dropped(dropped, may_go_back))

    gather(typed, sent, (), {})


def restore_deciding(
    typed: Any, plain: Any, is_valid: Callable[[Any], bool], *, with_secrets: bool = False
) -> bool:
    """Puts back into `plain` only the keys that make it valid, and says whether any do."""
    by_key: dict[str, _Places] = {}
    for place in (places := _places(typed, plain, with_secrets=with_secrets)):
        by_key.setdefault(place[1], []).append(place)
    if not 0 < len(by_key) <= _MOST_NAMES:
        return False
    _put_back(places)
    is_mended = is_valid(plain)
    for group in reversed(by_key.values()):
        _take_out(group)
        if is_mended and not is_valid(plain):
            _put_back(group)
    return is_mended


def restore_named(typed: Any, plain: Any, names: Collection[str]) -> bool:
    """Puts back the keys that have these names, and says whether there are any."""
    places = [place for place in _places(typed, plain, with_secrets=True) if place[1] in names]
    _put_back(places)
    return bool(places)


def is_valid_as_sent(typed: Any, plain: Any, is_valid: Callable[[Any], bool]) -> bool:
    """Whether it has lost keys, and would be valid with them."""
    _put_back(places := _places(typed, plain, with_secrets=True))
    try:
        return bool(places) and is_valid(plain)
    finally:
        _take_out(places)


def _put_back(places: _Places) -> None:
    for holder, key, item in places:
        holder[key] = item


def _take_out(places: _Places) -> None:
    for holder, key, _ in places:
        holder.pop(key, None)


def _places(typed: Any, plain: Any, *, with_secrets: bool) -> _Places:
    places: _Places = []
    for model, own in _models(typed, plain):
        dropped = getattr(model, "__undeclared__", None)
        if dropped and (with_secrets or dropped.may_go_back):
            for (*steps, key), item in dropped.items.items():
                if isinstance(holder := part_at(own, steps), dict) and key not in holder:
                    places.append((holder, key, item))
    return places


def _models(typed: Any, plain: Any) -> Iterator[tuple[ApiModel, dict[str, Any]]]:
    """Each model in a value, with its JSON."""
    if isinstance(typed, list | tuple) and isinstance(plain, list):
        for pair in zip(typed, plain, strict=False):
            yield from _models(*pair)
    elif isinstance(plain, dict):
        if isinstance(typed, ApiModel):
            yield typed, plain
            typed = {
                key: vars(typed).get(name) for key, name in attribute_names(type(typed)).items()
            }
        for key, item in plain.items() if isinstance(typed, dict) else ():
            if isinstance(item, dict | list):
                yield from _models(typed.get(key), item)
