"""A flaw hides part of a document, so a change there cannot be judged."""

from collections.abc import Iterator, Sequence

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.contract.diagnostics import Flaw


def flaw_changes(old: Sequence[Flaw], new: Sequence[Flaw]) -> Iterator[Finding]:
    before = {(flaw.part, flaw.cause): flaw for flaw in old}
    after = {(flaw.part, flaw.cause): flaw for flaw in new}
    for key, flaw in after.items():
        if key not in before:
            yield _finding(rules.FLAW_HIDES_CHANGE, flaw, "has a new flaw")
        elif before[key].text != flaw.text:
            yield _finding(rules.FLAW_HIDES_CHANGE, flaw, "changed, and has a flaw")
        else:
            yield _finding(rules.FLAW_FOUND, flaw, "has the same flaw as before")
    for key, flaw in before.items():
        if key not in after:
            yield _finding(rules.FLAW_FOUND, flaw, "no longer has this flaw")


def _finding(rule: rules.Rule, flaw: Flaw, state: str) -> Finding:
    change = f"{state}: {flaw.error.message.removesuffix('.')}"
    return Finding(rule, flaw.part, change, flaw.error.position, is_undecided=rule.is_breaking)
