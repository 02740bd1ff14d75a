"""Waivers come from the baseline, so that a change cannot excuse itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.contract.model import Waiver
from apivow.contract.nodes import drop_empty

_NO_REASON = "TODO"


def with_waivers(
    findings: Sequence[Finding], old: Sequence[Waiver], new: Sequence[Waiver], today: date
) -> Iterator[Finding]:
    lapses = {waiver: _lapse(waiver, findings, today) for waiver in old}
    in_force = [waiver for waiver, lapse in lapses.items() if not lapse]
    for finding in findings:
        waiver = next((waiver for waiver in in_force if covers(waiver, finding)), None)
        yield replace(
            finding,
            waived_for=waiver.reason if waiver else None,
            exact_waiver=_exact(finding, waiver),
        )
    dropped = (waiver for waiver in old if waiver not in new and lapses[waiver])
    matched = (waiver for waiver in dropped if any(covers(waiver, found) for found in findings))
    for waiver in (*new, *matched):
        rule, change = rules.WAIVER_STALE, f"has a waiver of `{waiver.rule}` that "
        if waiver.rule not in rules.RULES or not rules.RULES[waiver.rule].is_waivable:
            change += "does nothing: no such rule can be waived"
        elif lapse := lapses.get(waiver) or _defect(waiver, today):
            change += lapse
        elif waiver not in old:
            rule = rules.POLICY_CHANGED
            change += f"takes effect once it is merged ({waiver.reason})"
        else:
            continue
        yield Finding(rule, waiver.subject, change, waiver.position)


def covers(waiver: Waiver, finding: Finding) -> bool:
    return (
        (waiver.rule, waiver.subject) == (finding.rule.id, finding.subject)
        and waiver.major in (None, finding.major)
        and waiver.change in (None, finding.change)
        and finding.rule.is_waivable
        and finding.verdict != "additive"
    )


def entry_of(waiver: Waiver) -> dict[str, str]:
    """As versions.yaml holds it."""
    keys = ("rule", "subject", "change", "major", "expires", "reason")
    values = drop_empty(**{key: getattr(waiver, key) for key in keys})
    return {key: str(value) for key, value in values.items()}


def _lapse(waiver: Waiver, findings: Sequence[Finding], today: date) -> str | None:
    """Why it excuses nothing."""
    changes = {finding.change for finding in findings if covers(waiver, finding)}
    if defect := _defect(waiver, today):
        return defect
    if not changes:
        return "matches nothing; remove it once its change is merged"
    if waiver.is_spent is None:
        return (
            "has no `change`, and a plain folder or a shallow clone cannot show that it is "
            "still unused"
        )
    if waiver.is_spent:
        return "has already excused an earlier change; remove it"
    if len(changes) > 1:
        return f"matches {len(changes)} changes, and has no `change` to say which it excuses"
    return None


def _defect(waiver: Waiver, today: date) -> str | None:
    if waiver.reason == _NO_REASON:
        return f"excuses nothing while its reason is `{_NO_REASON}`; say why no client is harmed"
    is_over = waiver.expires and waiver.expires < today
    return f"expired after {waiver.expires}; remove it" if is_over else None


def _exact(finding: Finding, waiver: Waiver | None) -> Waiver | None:
    """The waiver of just this change, unless there is one already."""
    if not (finding.fails and finding.rule.is_waivable) or (waiver and waiver.change):
        return None
    if waiver:
        return replace(waiver, change=finding.change)
    return Waiver(
        rule=finding.rule.id,
        subject=finding.subject,
        change=finding.change,
        major=finding.major,
        reason=_NO_REASON,
        position=finding.position,
    )
