"""Runs every check on each major, and puts the findings in order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from apivow.compat.claims import Claim
from apivow.compat.findings import VERDICTS, Finding
from apivow.compat.lint import rules
from apivow.compat.lint.closed_parts import ClosedParts
from apivow.compat.lint.contradictions import Contradictions
from apivow.compat.lint.evolution import bare_arrays, closed_responses
from apivow.compat.lint.overlaps import overlaps
from apivow.compat.lint.prover import MAX_STEPS, Budget, OutOfSteps, Prover
from apivow.compat.lint.routes import shadowed_routes
from apivow.compat.lint.sites import Site, Sites, roots_of
from apivow.contract.diagnostics import Flaw
from apivow.contract.model import Major
from apivow.contract.views import HIDING_KEYWORD, Direction


def lint_majors(
    majors: Sequence[Major],
    flaws: Iterable[Flaw] = (),
    max_steps: int = MAX_STEPS,
    claims: Sequence[Claim] = (),
) -> list[Finding]:
    """Faults come first, and of those the ones that requests reach. `claims` are served too."""
    served = [major for major in majors if major.status != "retired"]
    findings = [*map(_unread, flaws)]
    for direction in HIDING_KEYWORD:
        for major in served:
            found = _within(Budget(max_steps), major, majors, claims, direction)
            name = major.name if len(majors) > 1 else None
            findings += (replace(finding, major=name) for finding in found)
    return sorted(
        _merged(findings),
        key=lambda finding: (VERDICTS.index(finding.verdict), not finding.operations),
    )


def _within(
    budget: Budget,
    major: Major,
    majors: Sequence[Major],
    claims: Sequence[Claim],
    direction: Direction,
) -> Iterator[Finding]:
    prover = Prover(major.schemas, direction, budget)
    try:
        sites = Sites(roots_of(major, direction), prover)
        explained: set[Site] = set()
        yield from overlaps(sites, prover, explained)
        yield from ClosedParts(sites, prover).findings(explained)
        yield from Contradictions(sites, prover).findings(explained)
        if direction == "request":
            yield from shadowed_routes(major, majors, claims, prover)
        else:
            yield from closed_responses(sites, major)
            yield from bare_arrays(major)
    except OutOfSteps:
        change = f"has {direction}s that were checked only in part, as the steps ran out"
        yield Finding(rules.NOT_CHECKED, major.title, change, major.position, is_undecided=True)


def _merged(findings: Iterable[Finding]) -> Iterable[Finding]:
    """What requests and responses share is told once, and so is a file that majors share."""
    causes: dict[object, Finding] = {}
    for finding in findings:
        is_of_union = finding.rule is rules.ONEOF_OVERLAP
        cause = (finding.rule, finding.subject, finding.position, is_of_union or finding.change)
        first = causes.get(cause, finding)
        operations = tuple(dict.fromkeys(first.operations + finding.operations))
        causes[cause] = replace(first, operations=operations)
    return causes.values()


def _unread(flaw: Flaw) -> Finding:
    change = f"has a flaw, so it was checked only in part: {flaw.error.message.rstrip('.')}"
    return Finding(rules.NOT_CHECKED, flaw.part, change, flaw.error.position, is_undecided=True)
