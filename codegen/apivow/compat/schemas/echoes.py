"""One edit is one finding, however many comparisons notice it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.compat.schemas.wording import allows, joined

_VALUES = (
    *(rules.REQUEST_NARROWED, rules.REQUEST_WIDENED),
    *(rules.RESPONSE_NARROWED, rules.RESPONSE_WIDENED),
)
_VERBS = (allows(lost=True), allows(lost=False))


def without_echoes(findings: list[Finding]) -> Iterator[Finding]:
    subjects: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        subjects[finding.subject].append(finding)
    for group in subjects.values():
        yield from _about_one_subject(group)


def _about_one_subject(findings: list[Finding]) -> Iterator[Finding]:
    """That a field came or went says all there is to say of the values that it allows."""
    by_rule = {finding.rule: finding for finding in findings}
    is_added = rules.FIELD_ADDED in by_rule or rules.VALUE_ADDED in by_rule
    is_told = is_added or any(rule.is_breaking and rule.category == "wire" for rule in by_rule)
    is_shown = any(finding.rule in _VALUES and finding.witness for finding in findings)
    for finding in findings:
        if finding.rule is rules.ANNOTATION_CHANGED:
            is_echo = bool(by_rule.keys() - {rules.ANNOTATION_CHANGED, rules.DEPRECATION_ANNOUNCED})
        elif finding.rule not in _VALUES:
            is_echo = finding.rule is rules.FORMAT_CHANGED and is_shown
        elif removal := by_rule.get(rules.FIELD_REMOVED):
            yield replace(removal, witness=finding.witness, operations=finding.operations)
            continue
        else:
            is_echo = is_told and not finding.rule.is_breaking
        if not is_echo:
            yield finding


def in_one_sentence(findings: list[Finding]) -> Iterator[Finding]:
    """Joins variants that came or went together, and a field's being optional with its null."""
    groups: defaultdict[object, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.rule in _VALUES and (topic := _topic(finding.change)):
            key = (topic, finding.rule, finding.subject, finding.verdict, finding.operations)
            groups[key].append(finding)
        else:
            yield finding
    for group in groups.values():
        changes, verb = [finding.change for finding in group], _topic(group[0].change)
        if verb in _VERBS:
            changes = [f"{verb} {joined([change.removeprefix(f'{verb} ') for change in changes])}"]
        shown = next((finding for finding in group if finding.witness), group[0])
        yield replace(shown, change=", and ".join(changes))


def _topic(change: str) -> str | None:
    if change.endswith((" required", " allows null")):
        return "presence"
    return next((verb for verb in _VERBS if change.startswith(verb)), None)
