"""Subschemas that stand for no one member of a value, such as those under `not` or `then`.

The solver compares what they accept. They are walked here only for what else they declare.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from apivow.compat.schemas.matching import aligned
from apivow.compat.schemas.pairs import Pair
from apivow.contract.schemas import SCHEMA_MAPS
from apivow.solver.conjunctions import OWN_APPLICATORS, UNEVALUATED, Conjunction
from apivow.solver.equality import Equality

_Children = dict[tuple[str, Hashable], Conjunction]
_MEMBERS = ("properties", "items", "prefixItems")
_GROUPS = ("additionalProperties", "patternProperties")


def unpaired_children(pair: Pair) -> Iterator[tuple[Conjunction, Conjunction]]:
    olds, news = _children(pair.old), _children(pair.new)
    for key in dict.fromkeys([*olds, *news]):
        if not (key[0] in _MEMBERS or (key[0] in _GROUPS and key in olds and key in news)):
            yield olds.get(key, ()), news.get(key, ())


def pairs_within(
    holder: Pair, old: Conjunction, new: Conjunction, equality: Equality
) -> Iterator[Pair]:
    """The two and all below them that differ, matched as they are written."""
    pending, seen = [(old, new, holder)], set()
    for before, after, parent in pending:
        if (before, after) in seen or equality.of_conjunctions(before, after):
            continue
        seen.add((before, after))
        is_within = (part.label for part in after + before if part.label.startswith(parent.label))
        yield (pair := Pair(before, after, next(is_within, parent.label), parent.position))
        olds, news = _children(before), _children(after)
        keys = dict.fromkeys([*olds, *news])
        pending += ((olds.get(key, ()), news.get(key, ()), pair) for key in keys)
        left, right = ([b for part in side for b in part.branches] for side in (before, after))
        pending += ((*branches, pair) for branches in aligned(left, right, equality))


def _children(conjunction: Conjunction) -> _Children:
    found: _Children = defaultdict(tuple)
    for part in conjunction:
        if part.role in UNEVALUATED:
            found[part.role, None] += part.child(part.role)
        for keyword in sorted(OWN_APPLICATORS & part.node.keys()) if part.role == "own" else ():
            value = part.node[keyword]
            indexes = range(len(value)) if keyword == "prefixItems" else [None]
            for key in value if keyword in SCHEMA_MAPS else indexes:
                found[keyword, key] += part.child(keyword, key)
    return dict(found)
