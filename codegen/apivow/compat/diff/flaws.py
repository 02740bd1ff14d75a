"""A flaw hides part of a document, so a change there cannot be judged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.contract.diagnostics import ARRAY_STYLE, Flaw
from apivow.contract.model import Contract, Major
from apivow.contract.nodes import Node


def project_flaw_changes(old: Contract, new: Contract) -> Iterator[Finding]:
    """One in a file that only drafts and retired majors read hides nothing that is promised."""
    found = [*flaw_changes(old.flaws, new.flaws)]
    free = _ungated_files(old, new) if any(finding.fails for finding in found) else set()
    for finding in found:
        if finding.fails and finding.position.file in free:
            change = f"{finding.change}; it was not gated, as no promised major reads its file"
            finding = replace(finding, rule=rules.FLAW_FOUND, change=change, is_undecided=False)
        yield finding


def _ungated_files(old: Contract, new: Contract) -> set[str]:
    gated: set[str] = set()
    ungated: set[str] = set()
    for major in (*old.majors.values(), *new.majors.values()):
        (gated if major.is_promised else ungated).update(_files_of(major))
    return ungated - gated


def _files_of(major: Major) -> Iterator[str]:
    pending: list[object] = [major.document]
    for value in pending:
        if isinstance(value, Node):
            yield value.position.file
            pending += value.values()
        elif isinstance(value, list):
            pending += value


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
        if key not in after and flaw.error.rule == ARRAY_STYLE:
            # Callers did write it so, and the comparison read it in another style.
            yield _finding(rules.FLAW_HIDES_CHANGE, flaw, "changed, and had a flaw")
        elif key not in after:
            yield _finding(rules.FLAW_FOUND, flaw, "no longer has this flaw")


def _finding(rule: rules.Rule, flaw: Flaw, state: str) -> Finding:
    change = f"{state}: {flaw.error.message.removesuffix('.')}"
    return Finding(rule, flaw.part, change, flaw.error.position, is_undecided=rule.is_breaking)
