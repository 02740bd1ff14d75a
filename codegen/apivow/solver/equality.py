"""Tells when two conjunctions are alike but for their names and prose."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cache
from typing import TypeAlias

from apivow.contract.keywords import CONSTRAINTS, PROMISES, PROSE, RESOLVED
from apivow.contract.schemas import ASSERTIONS, CHOICES, SCHEMA_MAPS
from apivow.solver.conjunctions import ANNOTATING, OWN_APPLICATORS, Conjunction, Part, identity

_PartPair: TypeAlias = tuple[Part, Part]
_Outline: TypeAlias = tuple[Hashable, dict[Hashable, Conjunction]]
_NOT_ANNOTATIONS = CONSTRAINTS | PROMISES | PROSE | RESOLVED
_SETS = ("enum", "required", "type")


class Equality:
    """Each pair of parts is looked at once, however the schemas refer to each other."""

    def __init__(self, *, sees_annotations: bool = False) -> None:
        self._sees_annotations = sees_annotations
        self._settled: dict[_PartPair, bool] = {}
        self._outline = cache(self._find_outline)

    def of_conjunctions(self, one: Conjunction, other: Conjunction) -> bool:
        one, other = self._seen(one), self._seen(other)
        return len(one) == len(other) and all(map(self.of_parts, one, other))

    def of_parts(self, one: Part, other: Part) -> bool:
        if one is not other and (one, other) not in self._settled:
            self._settle((one, other))
        return one is other or self._settled[one, other]

    def _settle(self, start: _PartPair) -> None:
        """Assume that all below are alike, then take that back from whatever leads to a change."""
        dependents: defaultdict[_PartPair, list[_PartPair]] = defaultdict(list)
        self._settled[start] = True
        pending, unlike = [start], []
        while pending:
            pair = pending.pop()
            below = self._child_pairs(pair)
            for child in below or ():
                dependents[child].append(pair)
                if child not in self._settled:
                    self._settled[child] = True
                    pending.append(child)
            if below is None or not all(self._settled[child] for child in below):
                unlike.append(pair)
        while unlike:
            pair = unlike.pop()
            self._settled[pair] = False
            unlike += dependents.pop(pair, ())

    def _child_pairs(self, pair: _PartPair) -> list[_PartPair] | None:
        """None if the two differ in themselves."""
        (words, children), (other_words, others) = map(self._outline, pair)
        if words != other_words:
            return None
        return [pair for key in children for pair in zip(children[key], others[key], strict=True)]

    def _seen(self, conjunction: Conjunction) -> Conjunction:
        if self._sees_annotations:
            return conjunction
        return tuple(part for part in conjunction if part.role != ANNOTATING)

    def _find_outline(self, part: Part) -> _Outline:
        words, children = _contents(part)
        children = {key: self._seen(conjunction) for key, conjunction in children.items()}
        sizes = frozenset((key, len(conjunction)) for key, conjunction in children.items())
        return (part.role, frozenset(words.items()), sizes), children


def _contents(part: Part) -> tuple[dict[str, Hashable], dict[Hashable, Conjunction]]:
    node = part.node
    children: dict[Hashable, Conjunction] = {}
    words = {key: identity(node[key]) for key in PROMISES if key in node}
    if part.role in CHOICES:
        children.update(enumerate(part.branches))
    elif part.role == ANNOTATING:
        words = {key: identity(node[key]) for key in node.keys() - _NOT_ANNOTATIONS}
        if words.pop("contentSchema", None) is not None:
            children["contentSchema"] = part.child("contentSchema")
    elif part.role != "own":
        children = {
            "whole": part.space.conjunction(node, part.label),
            "rest": part.child(part.role),
        }
    else:
        for key, value in node.items():
            if key in _SETS:
                words[key] = frozenset(map(identity, value if isinstance(value, list) else [value]))
            elif key in ASSERTIONS:
                words[key] = identity(value)
            elif key in SCHEMA_MAPS or key == "prefixItems":
                names = value if key in SCHEMA_MAPS else range(len(value))
                children.update({(key, name): part.child(key, name) for name in names})
            elif key in OWN_APPLICATORS:
                children[key] = part.child(key)
    return words, children
