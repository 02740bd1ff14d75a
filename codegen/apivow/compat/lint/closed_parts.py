"""A closed object knows only its own properties, so it refuses those of the rest of an `allOf`."""

from collections.abc import Iterator

from apivow.compat.findings import Finding, Witness
from apivow.compat.lint import rules
from apivow.compat.lint.prover import Prover, closes, is_forbidden
from apivow.compat.lint.sites import Site, Sites, beside_union
from apivow.solver.conjunctions import Conjunction, Part
from apivow.solver.logic import IMPOSSIBLE, All, Found, Has


class ClosedParts:
    def __init__(self, sites: Sites, prover: Prover) -> None:
        self._sites, self._prover = sites, prover
        self._told: set[tuple[Part, Part, str]] = set()

    def findings(self, explained: set[Site]) -> Iterator[Finding]:
        """Adds the sites with this fault, or with a base that has it, to `explained`."""
        for site in sorted(self._sites.all, key=lambda site: len(site.conjunction)):
            if len(site.conjunction) > 1 and (conflicts := [*self._conflicts(site)]):
                explained.add(site)
                if untold := [conflict for conflict in conflicts if conflict not in self._told]:
                    self._told.update(untold)
                    yield self._finding(site, untold)

    def _conflicts(self, site: Site) -> Iterator[tuple[Part, Part, str]]:
        """Each closed part, with a part that declares a property that it refuses, and its name."""
        shared = beside_union(site.branch_of[0]) if site.branch_of else ()
        for closed in filter(closes, site.conjunction):
            for part in site.conjunction:
                # A closed branch may pick among the properties that are declared for them all.
                if part is closed or (part in shared and closed not in shared):
                    continue
                for name in part.get("properties", ()):
                    if self._refuses(closed, name) and not is_forbidden(
                        site.members["properties", name].conjunction
                    ):
                        yield closed, part, name

    def _refuses(self, closed: Part, name: str) -> bool:
        if name in closed.node.get("properties", ()):
            return False
        if self._prover.find(All((closed, Has(name))), "object") is not IMPOSSIBLE:
            return False
        return self._prover.find(All((*_opened((closed,)), Has(name))), "object") is not IMPOSSIBLE

    def _finding(self, site: Site, conflicts: list[tuple[Part, Part, str]]) -> Finding:
        closed, _, first = conflicts[0]
        names = ", ".join(dict.fromkeys(f"`{name}`" for by, _, name in conflicts if by is closed))
        culprit = "another of its parts" if closed.label == site.label else f"`{closed.label}`"
        change = f"declares {names}, which {culprit} is closed to"
        if self._prover.find(All(site.conjunction), "object") is IMPOSSIBLE:
            change += ", and it accepts no object at all"
        opened, witness = _opened(site.conjunction), None
        outcome = self._prover.find(All((*opened, Has(first))), "object")
        if isinstance(outcome, Found) and self._prover.confirms(
            outcome.value, opened, site.conjunction
        ):
            witness = Witness(outcome.value, "", site.label, caption="declared, yet refused")
        operations = self._sites.operations(site)
        return Finding(rules.ALLOF_CLOSED, site.label, change, site.position, operations, witness)


def _opened(conjunction: Conjunction) -> Conjunction:
    return tuple(
        Part(part.node.without("additionalProperties"), "own", part.label, part.space)
        if closes(part)
        else part
        for part in conjunction
        if part.role == "own" or not closes(part)
    )
