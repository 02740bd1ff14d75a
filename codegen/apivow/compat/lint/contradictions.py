"""Schemas that accept nothing, each blamed on the fewest and the innermost keywords."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from apivow.compat.findings import Finding
from apivow.compat.lint import rules
from apivow.compat.lint.prover import Prover, examples_in, is_forbidden, meant_kinds
from apivow.compat.lint.sites import Site, Sites, branch_name
from apivow.contract.extensions import registry_enums
from apivow.contract.keywords import CONSTRAINTS
from apivow.solver.conjunctions import ONLY, Part, kinds_of
from apivow.solver.logic import IMPOSSIBLE, UNKNOWN, All, Missing

_Keyword: TypeAlias = tuple[Part, str]
_VALUE_WIDTH = 40
_RISKY = CONSTRAINTS - {"type", "format", "properties", "additionalProperties", "items"}
"""A lone part without any of these accepts some value."""


class Contradictions:
    def __init__(self, sites: Sites, prover: Prover) -> None:
        self._sites, self._prover = sites, prover
        self._missing: dict[Site, Missing] = {}

    def findings(self, explained: Collection[Site]) -> Iterator[Finding]:
        satisfiable: set[Site] = set()
        for site in reversed(self._sites.all):  # Most members then come before their holders.
            if not _is_plainly_satisfiable(site, satisfiable):
                outcome = self._prover.find(All(site.conjunction), *_kinds(site))
                if isinstance(outcome, Missing):
                    self._missing[site] = outcome
                    continue
            satisfiable.add(site)
        cores: dict[tuple[_Keyword, ...], list[Site]] = {}
        missing = (site for site in self._sites.all if site in self._missing)
        for site in sorted(missing, key=lambda site: len(site.conjunction)):
            if site in explained or not self._is_innermost(site):
                continue
            if self._missing[site] is UNKNOWN:
                yield from self._undecided(site)
            elif not _is_null(site):
                cores.setdefault(tuple(self._core(site)), []).append(site)
        for core, holders in cores.items():
            for finding in self._finding(holders[0], core):
                yield replace(finding, operations=self._sites.operations(*holders))

    def _cause(self, site: Site) -> Site | None:
        """A schema inside it that it cannot do without, and that has no value either."""
        needed: list[Site | None] = []
        for part in site.conjunction:
            needed += [site.members.get(("properties", name)) for name in part.get("required", ())]
            if least := int(part.get("minItems", 0)):
                needed.append(site.members.get(("items", None)))
                fixed = site.members.items()
                needed += [s for (k, at), s in fixed if k == "prefixItems" and at in range(least)]
        for branches in site.branches.values():
            live = (branch for branch in branches if not is_forbidden(branch.conjunction))
            if all(branch in self._missing or _kinds(branch) == ["null"] for branch in live):
                needed += branches
        outcome = self._missing[site]
        return next(
            (s for s in needed if s and self._missing.get(s) is outcome and not _is_null(s)), None
        )

    def _is_innermost(self, site: Site) -> bool:
        """Of schemas that require each other in a circle, that is the first in the file."""
        chain = [site]
        while (cause := self._cause(chain[-1])) and cause not in chain:
            chain.append(cause)
        if cause is not site:
            return len(chain) == 1
        return site is min(chain, key=lambda link: (bool(link.branch_of), link.position))

    def _core(self, site: Site) -> list[_Keyword]:
        kinds = _kinds(site) if _takes_others(site, self._prover) else list(ONLY)
        clauses = {
            kind: [
                ((part, clause.keyword), clause.formula)
                for part in site.conjunction
                for clause in self._prover.evaluator.clauses(part, kind)
            ]
            for kind in kinds
        }
        named = {keyword for kind in kinds for keyword, _ in clauses[kind]}
        written = ((part, keyword) for part in site.conjunction for keyword in part.node)
        core = [keyword for keyword in written if keyword in named]
        for spared in core[::-1]:
            rest = [keyword for keyword in core if keyword != spared]
            formulas = (All([f for key, f in clauses[kind] if key in rest]) for kind in kinds)
            if all(outcome is IMPOSSIBLE for outcome in map(self._prover.find, formulas, kinds)):
                core = rest
        return core

    def _finding(self, site: Site, core: Sequence[_Keyword]) -> Iterator[Finding]:
        if any(registry_enums(part.node) for part, _ in core):  # Its registry is still empty.
            return
        last, last_keyword = core[-1]
        rule, subject, at = rules.SCHEMA_UNSATISFIABLE, last.label, last.node.at(last_keyword)
        change = "accepts nothing"
        if _takes_others(site, self._prover):
            change = f"accepts no {' or '.join(_kinds(site))}"
        if site.branch_of:
            union, index = site.branch_of
            inside = [part in union.branches[index] for part, _ in core]
            if any(inside) and (not all(inside) or last.label == union.label):
                rule, subject, at = rules.BRANCH_UNREACHABLE, union.label, union.node.at(union.role)
                change = f"can never be {branch_name(union, index)}"
        if self._cause(site):
            change += ", since each value would have to hold another without end"
        else:
            names = [
                _quoted(part, keyword) + f" of `{part.label}`" * (part.label != subject)
                for part, keyword in core
            ]
            if len(names) == 1:
                change += f", since no value meets its {names[0]}"
            else:
                change += f", since {', '.join(names[:-1])} and {names[-1]} contradict each other"
        yield Finding(rule, subject, change, at)

    def _undecided(self, site: Site) -> Iterator[Finding]:
        examples = examples_in(site.conjunction)
        if not any(self._prover.confirms(example, site.conjunction) for example in examples):
            change = "may accept nothing; an example that fits it would settle that"
            operations = self._sites.operations(site)
            yield Finding(
                rules.NOT_CHECKED, site.label, change, site.position, operations, is_undecided=True
            )


def _is_null(site: Site) -> bool:
    """A branch for null only makes a schema nullable, which an `enum` may well overrule."""
    if not site.branch_of:
        return False
    union, index = site.branch_of
    return kinds_of(union.branches[index]) == {"null"}


def _quoted(part: Part, keyword: str) -> str:
    """With its value, if that is short."""
    value = part.node[keyword]
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"`{keyword}: {text}`" if len(text) <= _VALUE_WIDTH else f"`{keyword}`"


def _is_plainly_satisfiable(site: Site, satisfiable: set[Site]) -> bool:
    """Most schemas are, and need no search."""
    first, *others = site.conjunction
    risky = _RISKY.intersection(first.node)
    if others or not first.kinds:
        return False
    if risky == {"required"}:
        names = first.node["required"]
        return all(site.members.get(("properties", name)) in satisfiable for name in names)
    is_plain_text = _kinds(site) == ["string"] and "format" not in first.node
    return not risky or (risky in ({"enum"}, {"const"}) and is_plain_text)


def _kinds(site: Site) -> list[str]:
    """That a nullable schema takes null does not make it of any use."""
    kinds = meant_kinds(site.conjunction)
    return [kind for kind in kinds if kind != "null"] or kinds


def _takes_others(site: Site, prover: Prover) -> bool:
    others = sorted(kinds_of(site.conjunction).difference(_kinds(site)))
    return prover.find(All(site.conjunction), *others) is not IMPOSSIBLE
