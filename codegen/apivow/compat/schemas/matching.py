"""Guesses which new variant of a union each old one has become.

A wrong guess costs time or a clear message. It cannot hide a break: the solver checks the rest.
"""

from collections.abc import Iterator
from itertools import product

from apivow.compat.schemas.members import Members
from apivow.compat.values.likeness import Likeness
from apivow.compat.values.shapes import Shape, listed_by


class _Variant:
    def __init__(self, shape: Shape, index: int) -> None:
        members = Members(shape)
        self.shape, self.index = shape, index
        self.names = members.visible
        self.labels = {part.label for part in (*shape, *members.item(0))}
        lists = {name: listed_by(members.field(name)) for name in self.names}
        self.tags = {name: values.keys() for name, values in lists.items() if values}


def match_variants(
    olds: list[Shape], news: list[Shape], likeness: Likeness
) -> Iterator[tuple[Shape, Shape]]:
    """For objects or arrays."""
    if len(olds) == len(news) == 1:
        yield olds[0], news[0]
        return
    twins = {old: new for old, new in product(olds, news) if likeness.of_shapes(old, new)}
    yield from twins.items()
    left = [_Variant(shape, index) for index, shape in enumerate(olds) if shape not in twins]
    right = [_Variant(shape, index) for index, shape in enumerate(news)] if left else []
    taken = {*twins, *twins.values()}
    couples = [couple for couple in product(left, right) if _may_match(*couple)]
    couples.sort(key=lambda couple: _closeness(*couple), reverse=True)
    for merging in (False, True):
        for old, new in couples:
            is_free = old.names <= new.names if merging else new.shape not in taken
            if is_free and old.shape not in taken:
                taken |= {old.shape, new.shape}
                yield old.shape, new.shape


def _may_match(old: _Variant, new: _Variant) -> bool:
    if any(old.tags[name].isdisjoint(new.tags[name]) for name in old.tags.keys() & new.tags):
        return False
    return bool(old.names & new.names) or not old.names or old.labels == new.labels


def _closeness(old: _Variant, new: _Variant) -> tuple[float, ...]:
    same_tags = sum(values == new.tags.get(name) for name, values in old.tags.items())
    labels, names = _overlap(old.labels, new.labels), _overlap(old.names, new.names)
    return labels, names, same_tags, -abs(old.index - new.index)


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(len(one | other), 1)
