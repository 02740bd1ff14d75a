"""A `oneOf` refuses a value that fits two of its branches."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from apivow.compat.findings import Finding, Witness
from apivow.compat.lint import rules
from apivow.compat.lint.prover import Prover, examples_in
from apivow.compat.lint.sites import Site, Sites, beside_union, branch_name
from apivow.compat.lint.variants import Variant, declares, rivals, variants_of
from apivow.compat.rules import Rule
from apivow.contract.keywords import CONSTRAINTS
from apivow.contract.schemas import json_type
from apivow.solver.conjunctions import ONLY, Conjunction, Part, joined, synthetic
from apivow.solver.logic import IMPOSSIBLE, UNKNOWN, All, Formula, Found, Not, Outcome

_MOST_PAIRS = 4
"""The search of a union ends once so many pairs of branches overlap."""
_FILLING_ROUNDS = 3


class _Overlap(NamedTuple):
    branches: tuple[int, int]
    outcome: Outcome
    is_mixture: bool = False

    def rank(self) -> tuple[bool, bool, bool]:
        """The likeliest to be met comes first."""
        is_bare = not isinstance(self.outcome, Found) or self.outcome.value in (None, [], {})
        return self.outcome is UNKNOWN, self.is_mixture, is_bare


def overlaps(sites: Sites, prover: Prover, explained: set[Site]) -> Iterator[Finding]:
    """Adds the sites that it finds at fault to `explained`."""
    uses: dict[Part, list[Site]] = {}
    for site in sites.all:
        for union in site.branches:
            if union.role == "oneOf":
                uses.setdefault(union, []).append(site)
    for union, holders in uses.items():
        alone = _Union(union, beside_union(union), prover)
        if not alone.overlaps:
            continue
        # What a schema adds to the union may rule the overlap out.
        for site in sorted(holders, key=lambda site: len(site.conjunction)):
            context = tuple(part for part in site.conjunction if part.role == "own")
            used = alone if context == alone.context else _Union(union, context, prover)
            if used.overlaps:
                operations = sites.operations(*holders)
                for finding in used.findings():
                    explained.update(holders if finding.verdict == "fault" else ())
                    yield replace(finding, operations=operations)
                break


class _Union:
    def __init__(self, union: Part, context: Conjunction, prover: Prover) -> None:
        self._union, self.context, self._prover = union, context, prover
        self._is_cut_short = False
        self.overlaps = sorted(self._search(), key=_Overlap.rank)

    def _search(self) -> list[_Overlap]:
        variants = [
            variant
            for index, branch in enumerate(self._union.branches)
            for variant in variants_of(index, joined(self.context, branch))
        ]
        found: dict[tuple[int, int], _Overlap] = {}
        settled: set[tuple[int, int]] = set()
        for kind in ONLY:
            for one, other in rivals(variants, kind, self._prover.budget):
                pair = one.index, other.index
                if pair in settled or not (
                    overlap := self._overlap(one, other, kind, pair in found)
                ):
                    continue
                found[pair] = min(found.get(pair, overlap), overlap, key=_Overlap.rank)
                if isinstance(overlap.outcome, Found) and not overlap.is_mixture:
                    settled.add(pair)
                    if len(settled) == _MOST_PAIRS:
                        self._is_cut_short = True
                        return [*found.values()]
        return [*found.values()]

    def _overlap(self, one: Variant, other: Variant, kind: str, is_known: bool) -> _Overlap | None:
        pair = one.index, other.index
        both = All(self._parts_of(pair) + joined(one.conjunction, other.conjunction))
        senders = [one, other]
        if kind == "object":
            senders = self._senders(one, other)
            if not senders and (is_known or self._is_either_or(pair)):
                return None
        if (outcome := self._prover.find(both, kind)) is IMPOSSIBLE:
            return None
        for sender in senders:
            for value in self._likely_values(sender, both, kind):
                return _Overlap(pair, Found(value))
        return _Overlap(pair, outcome, is_mixture=isinstance(outcome, Found))

    def _senders(self, one: Variant, other: Variant) -> list[Variant]:
        """Those from which a client may write all that the other requires."""
        senders = []
        for sender, rival in ((one, other), (other, one)):
            # What stands beside the union may declare the very properties that it chooses between.
            own = Variant(sender.index, self._without_context(sender))
            if own.is_free_form or rival.required - sender.required <= own.properties.keys():
                senders.append(sender)
        return senders

    def _is_either_or(self, pair: tuple[int, int]) -> bool:
        """`oneOf: [{required: [a]}, {required: [b]}]` is the way to refuse the two together."""
        parts = (part for index in pair for part in self._union.branches[index])
        return all(CONSTRAINTS.intersection(part.node) <= {"required", "type"} for part in parts)

    def _likely_values(self, sender: Variant, both: All, kind: str) -> Iterator[Any]:
        """Those that a client could write from one variant: its examples, or else a filled one."""
        for example in examples_in(self._without_context(sender)):
            if json_type(example) == kind and self._prover.evaluator.meets(both, True, example):
                yield example
        wanted: Formula = both
        if kind == "object" and not sender.is_free_form:
            wanted = All((both, *synthetic({"propertyNames": {"enum": [*sender.properties]}})))
        outcome, values = self._prover.find(wanted, kind), []
        while isinstance(outcome, Found) and declares(sender, outcome.value):
            values.append(outcome.value)
            if len(values) > _FILLING_ROUNDS or not (fuller := _fuller(outcome.value)):
                break
            wanted = All((wanted, *synthetic(fuller)))
            outcome = self._prover.find(wanted, kind)
        yield from reversed(values)

    def _without_context(self, variant: Variant) -> Conjunction:
        return tuple(part for part in variant.conjunction if part not in self.context)

    def _parts_of(self, pair: tuple[int, int]) -> Conjunction:
        return joined(self.context, *(self._union.branches[index] for index in pair))

    def findings(self) -> Iterator[Finding]:
        plain, mixtures, undecided = [], [], []
        dead: set[int] = set()
        for overlap in self.overlaps:
            if overlap.outcome is UNKNOWN:
                undecided.append(overlap)
            elif overlap.is_mixture:
                mixtures.append(overlap)
            elif covering := self._covering(overlap):
                if covering[0] not in dead:
                    dead.add(covering[0])
                    inner, outer = (branch_name(self._union, index) for index in covering)
                    change = f"can never be {inner}, which {outer} wholly overlaps in a `oneOf`"
                    yield self._finding(rules.BRANCH_UNREACHABLE, change, overlap)
            else:
                plain.append(overlap)
        if plain:
            first, *others = map(self._names, plain)
            change = f"has a `oneOf` in which {first} overlap"
            change += f" (as do {'; '.join(others)})" * bool(others)
            yield self._finding(rules.ONEOF_OVERLAP, change, plain[0])
        elif mixtures and not dead:
            change = "refuses a value that mixes the properties of two branches"
            yield self._finding(rules.ONEOF_MIXTURE, change, mixtures[0])
        if undecided:
            yield self._finding(rules.NOT_CHECKED, "", undecided[0])

    def _covering(self, overlap: _Overlap) -> tuple[int, int] | None:
        """A branch, and the other if it takes all of that one's values."""
        first, second = overlap.branches
        for inner, outer in ((second, first), (first, second)):
            own = Variant(inner, joined(self.context, self._union.branches[inner]))
            beyond = All((*own.conjunction, Not(All(self._union.branches[outer]))))
            if self._prover.find(beyond, *own.kinds) is IMPOSSIBLE:
                return inner, outer
        return None

    def _names(self, overlap: _Overlap) -> str:
        return " and ".join(branch_name(self._union, index) for index in overlap.branches)

    def _finding(self, rule: Rule, change: str, overlap: _Overlap) -> Finding:
        union, outcome = self._union, overlap.outcome
        change += f"; the search stopped at {_MOST_PAIRS} pairs" * self._is_cut_short
        at = union.node.at("oneOf")
        if isinstance(outcome, Found) and self._prover.confirms(
            outcome.value, self._parts_of(overlap.branches), (union,)
        ):
            witness = Witness(outcome.value, "", union.label, caption="fits both, so is refused")
            return Finding(rule, union.label, change, at, witness=witness)
        change = f"may have a value that fits both {self._names(overlap)}"
        return Finding(rules.NOT_CHECKED, union.label, change, at, is_undecided=True)


def _fuller(value: Any) -> dict[str, Any]:
    """A schema that asks for something in the first empty array or object, if there is one."""
    if value in ([], {}):
        return {"minItems": 1, "minProperties": 1}
    if isinstance(value, list) and (inner := _fuller(value[0])):
        return {"prefixItems": [inner]}
    for name, member in value.items() if isinstance(value, dict) else ():
        if inner := _fuller(member):
            return {"properties": {name: inner}}
    return {}
