"""The whole comparison of an old contract with a new one."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from apivow.compat import rules
from apivow.compat.diff.api import ApiDiff
from apivow.compat.diff.dates import Calendar
from apivow.compat.diff.flaws import flaw_changes
from apivow.compat.diff.lifecycle import lifecycle_changes, reason_to_stay
from apivow.compat.diff.registries import registry_changes
from apivow.compat.diff.socket import number_changes
from apivow.compat.diff.tools import tool_changes
from apivow.compat.findings import Finding, merged
from apivow.compat.waivers import with_waivers
from apivow.contract.model import Contract, Major, Policy


def compare_contracts(
    old: Contract, new: Contract, today: date, body_limits: tuple[int, int]
) -> list[Finding]:
    """The old contract's policy and waivers judge. `body_limits` are the two projects' settings."""
    calendar = Calendar(today, old.policy)
    held = [name for name, major in old.majors.items() if reason_to_stay(major, old, calendar)]
    calendar = replace(calendar, held=held)
    found = [
        *flaw_changes(old.flaws, new.flaws),
        *registry_changes(old, new),
        *number_changes(old, new),
        *lifecycle_changes(old, new, calendar),
        *_promised_surfaces(old, new, calendar, body_limits),
    ]
    found += [*tool_changes(old, new, calendar, found)]
    return merged(with_waivers(merged(found), old.waivers, new.waivers))


def compare_documents(old: Major, new: Major, today: date, body_limit: int) -> list[Finding]:
    """Two documents by themselves, which promise nothing of SDKs or versions."""
    # Order settles which of two rivals gets an SDK method's name, and means nothing else.
    ranks = {operation.label: rank for rank, operation in enumerate(old.operations)}
    operations = sorted(new.operations, key=lambda op: ranks.get(op.label, len(ranks)))
    new = replace(new, operations=tuple(operations))
    calendar, exempt = Calendar(today, Policy(), is_live=False), rules.SDK_NAME_CHANGED
    found = [
        *flaw_changes(old.flaws, new.flaws),
        *ApiDiff(old, new, calendar, (body_limit, body_limit)).findings(),
    ]
    return merged(replace(finding, is_enforced=finding.rule is not exempt) for finding in found)


def _promised_surfaces(
    old: Contract, new: Contract, calendar: Calendar, body_limits: tuple[int, int]
) -> Iterator[Finding]:
    for name, was in old.majors.items():
        now = new.majors.get(name)
        if now and was.status not in ("draft", "retired") and now.status != "retired":
            found = ApiDiff(was, now, calendar, body_limits).findings()
            yield from (replace(finding, major=name) for finding in found)
