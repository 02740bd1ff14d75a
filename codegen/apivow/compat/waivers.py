"""Waivers come from the baseline, so that a change cannot excuse itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.contract.model import Waiver


def with_waivers(
    findings: Sequence[Finding], old: Sequence[Waiver], new: Sequence[Waiver]
) -> Iterator[Finding]:
    for finding in findings:
        reason = next((waiver.reason for waiver in old if _covers(waiver, finding)), None)
        yield replace(finding, waived_for=reason)
    merged_before = {(waiver.rule, waiver.subject, waiver.major) for waiver in old}
    for waiver in new:
        rule, change = rules.WAIVER_STALE, f"has a waiver of `{waiver.rule}` that "
        if waiver.rule not in rules.RULES or not rules.RULES[waiver.rule].is_waivable:
            change += "does nothing: no such rule can be waived"
        elif (waiver.rule, waiver.subject, waiver.major) not in merged_before:
            rule = rules.POLICY_CHANGED
            change += f"takes effect once it is merged ({waiver.reason})"
        elif not any(_covers(waiver, finding) for finding in findings):
            change += "matches nothing; remove it once its change is merged"
        else:
            continue
        yield Finding(rule, waiver.subject, change, waiver.position)


def _covers(waiver: Waiver, finding: Finding) -> bool:
    is_named = (waiver.rule, waiver.subject) == (finding.rule.id, finding.subject)
    return is_named and finding.rule.is_waivable and waiver.major in (None, finding.major)
