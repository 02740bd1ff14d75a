"""Guesses which new variant of a union each old one has become.

A wrong guess costs time or a clear message. It cannot hide a break: the solver checks the rest.
"""

from collections.abc import Iterator
from itertools import product

from apivow.compat.schemas.members import Members
from apivow.solver.conjunctions import Conjunction, kinds_of, listed_by
from apivow.solver.equality import Equality


class _Variant:
    def __init__(self, conjunction: Conjunction, index: int) -> None:
        members = Members(conjunction)
        self.conjunction, self.index = conjunction, index
        self.names = members.visible
        self.labels = {part.label for part in (*conjunction, *members.item(0))}
        lists = {name: listed_by(members.field(name)) for name in self.names}
        self.tags = {name: values.keys() for name, values in lists.items() if values}


def match_variants(
    olds: list[Conjunction], news: list[Conjunction], equality: Equality
) -> Iterator[tuple[Conjunction, Conjunction]]:
    """For objects or arrays."""
    if len(olds) == len(news) == 1:
        yield olds[0], news[0]
        return
    equal = {old: new for old, new in product(olds, news) if equality.of_conjunctions(old, new)}
    yield from equal.items()
    left = [
        _Variant(conjunction, index)
        for index, conjunction in enumerate(olds)
        if conjunction not in equal
    ]
    right = [_Variant(conjunction, index) for index, conjunction in enumerate(news)] if left else []
    taken = {*equal, *equal.values()}
    candidates = [pair for pair in product(left, right) if _may_match(*pair)]
    candidates.sort(key=lambda pair: _closeness(*pair), reverse=True)
    for merging in (False, True):
        for old, new in candidates:
            is_free = old.names <= new.names if merging else new.conjunction not in taken
            if is_free and old.conjunction not in taken:
                taken |= {old.conjunction, new.conjunction}
                yield old.conjunction, new.conjunction


def aligned(
    olds: list[Conjunction], news: list[Conjunction], equality: Equality
) -> Iterator[tuple[Conjunction, Conjunction]]:
    """For variants with no members to go by: those that are alike, and then the rest in order."""
    olds, news = list(olds), list(news)
    enums = [old for old in olds if len(listed_by(old) or ()) > 1]
    for is_alike in (equality.of_conjunctions, Equality().of_conjunctions, _may_overlap):
        for old in list(olds):
            if (new := next((new for new in news if is_alike(old, new)), None)) is not None:
                olds.remove(old)
                news.remove(new)
                yield old, new
    for old, new in product(enums, news):  # An enum may have been split into several variants.
        if listed_by(new) and listed_by(old + new):
            yield old, new


def _may_overlap(old: Conjunction, new: Conjunction) -> bool:
    return bool(kinds_of(old + new)) and listed_by(old + new) != {}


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
