"""The variants of a union, and the pairs of them that no tag tells apart."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from apivow.compat.lint.prover import Budget, is_forbidden, meant_kinds
from apivow.contract.schemas import expand_unions
from apivow.solver.conjunctions import Conjunction, Part, joined, listed_by, split_union

_MAX_VARIANTS = 200


@dataclass(eq=False)
class Variant:
    """A branch, with a branch chosen of each union in it."""

    index: int
    conjunction: Conjunction

    @cached_property
    def kinds(self) -> list[str]:
        return meant_kinds(self.conjunction)

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(name for part in self.conjunction for name in part.get("required", ()))

    @cached_property
    def properties(self) -> dict[str, Conjunction]:
        found: dict[str, Conjunction] = dict.fromkeys(sorted(self.required), ())
        for part in self.conjunction:
            for name in part.get("properties", ()):
                found[name] = found.get(name, ()) + part.child("properties", name)
        return found

    @cached_property
    def is_free_form(self) -> bool:
        """Whether a client makes up names of its own."""
        keywords = ("additionalProperties", "patternProperties")
        is_map = any(part.get(keyword) for part in self.conjunction for keyword in keywords)
        return is_map or not self.properties

    def tags(self, kind: str) -> dict[str | None, dict[Hashable, Any]]:
        """The listed values of its required properties, or under None those of itself."""
        lists: dict[str | None, dict[Hashable, Any] | None] = {None: listed_by(self.conjunction)}
        if kind == "object":
            lists |= {name: listed_by(self.properties[name]) for name in sorted(self.required)}
        return {name: values for name, values in lists.items() if values is not None}


def variants_of(index: int, conjunction: Conjunction) -> list[Variant]:
    """Where they are too many, the whole conjunction stands as one."""
    found = [*islice(expand_unions(conjunction, split_union), _MAX_VARIANTS + 1)]
    chosen = found if len(found) <= _MAX_VARIANTS else [conjunction]
    return [Variant(index, parts) for parts in chosen if not is_forbidden(parts)]


def rivals(
    variants: Sequence[Variant], kind: str, budget: Budget
) -> Iterator[tuple[Variant, Variant]]:
    """Indexed by the tag with the most values, so a tagged union takes linear time."""
    variants = [variant for variant in variants if kind in variant.kinds]
    tags = [variant.tags(kind) for variant in variants]
    spread = Counter(
        name for name, _ in dict.fromkeys((n, v) for own in tags for n in own for v in own[n])
    )
    best = max(spread, key=spread.__getitem__, default=None)
    holders: defaultdict[Hashable, list[int]] = defaultdict(list)
    untagged: list[int] = []
    for at, own in enumerate(tags):
        earlier: Sequence[int] = range(at)
        if best in own:
            earlier = sorted({*untagged, *(n for value in own[best] for n in holders[value])})
            for value in own[best]:
                holders[value].append(at)
        else:
            untagged.append(at)
        budget.spend(len(earlier) // 10)
        for other in earlier:
            shared = own.keys() & tags[other].keys()
            if variants[other].index != variants[at].index and not any(
                own[name].keys().isdisjoint(tags[other][name]) for name in shared
            ):
                yield variants[other], variants[at]


def declares(variant: Variant, value: Any) -> bool:
    """Whether a value has, at any depth, only properties that the variant speaks of."""

    def holds(conjunction: Conjunction, member: Any) -> bool:
        is_scalar = not isinstance(member, dict | list)
        return is_scalar or any(
            declares(inner, member)
            for inner in variants_of(0, conjunction)
            if ("object" if isinstance(member, dict) else "array") in inner.kinds
        )

    if isinstance(value, list):
        parts: list[Part] = [part for part in variant.conjunction if part.get("items")]
        items = joined(*(part.child("items") for part in parts))
        return all(holds(items, item) for item in value)
    return not isinstance(value, dict) or all(
        holds(variant.properties[name], member)
        if name in variant.properties
        else variant.is_free_form
        for name, member in value.items()
    )
