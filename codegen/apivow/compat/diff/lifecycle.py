"""A major's life: its status, its version, and when it may go."""

import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import date
from itertools import zip_longest
from typing import get_args

from apivow.compat import rules
from apivow.compat.diff.dates import Calendar, months_after
from apivow.compat.findings import Finding
from apivow.contract.model import Contract, Major, Status

_STATUSES = get_args(Status)


def lifecycle_changes(old: Contract, new: Contract, calendar: Calendar) -> Iterator[Finding]:
    for name in dict.fromkeys([*old.majors, *new.majors]):
        was, now = old.majors.get(name), new.majors.get(name)
        found = [*_status_changes(was, now, old, calendar)]
        if now and now.is_promised:
            promised = was if was and was.status != "draft" else None
            found += _version_changes(promised, now)
            found += _date_changes(promised, now, new, calendar)
        yield from (replace(finding, major=name) for finding in found)
    at = next(iter(new.majors.values())).position
    for key, setting in asdict(new.policy).items():
        if setting != (former := getattr(old.policy, key)):
            yield Finding(rules.POLICY_CHANGED, key, f"changed from {former} to {setting}", at)
    is_released = any(major.status != "draft" for major in old.majors.values())
    rule = rules.VERSION_HEADER_RENAMED if is_released else rules.DETAIL_CHANGED
    for key, header in asdict(old.headers).items():
        renamed = getattr(new.headers, key)
        if renamed and not header:
            yield Finding(rules.PARAMETER_ADDED, renamed, "is added", at)
        elif header and header.lower() != (renamed or "").lower():
            yield Finding(rule, header, f"is now `{renamed}`" if renamed else "is removed", at)
    if old.implemented != new.implemented:
        change = f"changed from {old.implemented} to {new.implemented}"
        yield Finding(rules.DETAIL_CHANGED, "implemented", change, at)
    kept = {(waiver.rule, waiver.subject, waiver.major) for waiver in new.waivers}
    for waiver in old.waivers:
        if (waiver.rule, waiver.subject, waiver.major) in kept:
            continue
        change = f"no longer has a waiver of `{waiver.rule}`"
        yield Finding(rules.POLICY_CHANGED, waiver.subject, change, at, is_fallback=True)


def _status_changes(
    old: Major | None, new: Major | None, baseline: Contract, calendar: Calendar
) -> Iterator[Finding]:
    major = new or old
    if not major or (old and new and old.status == new.status):
        return
    name, at = major.name, major.position
    change = f"is now {new.status}" if new else "was deleted"
    is_going = not new or new.status == "retired"
    if not old:
        yield Finding(rules.MAJOR_ADVANCED, name, f"was added, as {major.status}", at)
    elif new and _STATUSES.index(new.status) < _STATUSES.index(old.status):
        yield Finding(rules.STATUS_REVERSED, name, f"was {old.status}, and {change}", at)
    elif is_going and (reason := reason_to_stay(old, baseline, calendar)):
        yield Finding(rules.RETIRED_EARLY, name, f"{change}, but {reason}", at)
    else:
        yield Finding(rules.MAJOR_ADVANCED, name, change, at)


def reason_to_stay(major: Major, baseline: Contract, calendar: Calendar) -> str | None:
    if not major.is_promised:
        return None
    if not (sunset := major.deprecation and major.deprecation.sunset):
        return "no sunset has been announced"
    if calendar.today < sunset:
        return f"its sunset is {sunset}"
    if major.is_surface:
        return None
    policy, successors = calendar.policy, _successors(major, baseline)
    months, minors = policy.min_months_after_successor, policy.min_minors_after_successor
    if not successors:
        return "no successor has been released" if months or minors else None
    first = successors[0]
    if months and not first.released:
        return f"{first.name} has no `released` date to count {months} months from"
    if months and first.released and calendar.today < (due := months_after(first.released, months)):
        return f"it stays until {due}, {months} months after {first.name} was released"
    shipped = len(successors) - 1 + sum(sum(_numbers(later.version)[1:2]) for later in successors)
    if shipped < minors:
        return f"it stays for {minors} minor versions after {first.name}.0, and {shipped} came out"
    return None


def _successors(major: Major, contract: Contract) -> list[Major]:
    later = (other for other in contract.majors.values() if _follows(other, major))
    return [other for other in later if other.status != "draft"]


def _follows(one: Major, other: Major) -> bool:
    return not (one.is_surface or other.is_surface) and one.number > other.number


def _date_changes(
    old: Major | None, new: Major, contract: Contract, calendar: Calendar
) -> Iterator[Finding]:
    name, at = new.name, new.position
    if any(_follows(new, other) for other in contract.majors.values()):
        yield from calendar.backdating(
            old.released if old else None, new.released, name, "released", at
        )
    before, after = old.deprecation if old else None, new.deprecation
    found = [*calendar.deprecation_changes(before, after, name)]
    months = calendar.policy.min_months_after_successor
    released = next((major.released for major in _successors(new, contract)), None)
    due = months_after(released, months) if released and months else date.min
    is_announced = [finding.rule for finding in found] == [rules.DEPRECATION_ANNOUNCED]
    if is_announced and after and after.sunset and after.sunset < due:
        change = f"has a sunset before {due}, which is {months} months after its successor"
        found = [Finding(rules.SUNSET_TOO_SOON, name, change, after.position)]
    yield from found


def _version_changes(old: Major | None, new: Major) -> Iterator[Finding]:
    at = new.document["info"].at("version")
    if old and _is_later(old.version, new.version):
        change = f"went from version {old.version} back to {new.version}"
        yield Finding(rules.VERSION_DECREASED, new.name, change, at)
    if not _is_numbered_as_its_major(new) and (not old or _is_numbered_as_its_major(old)):
        yield Finding(rules.VERSION_MISMATCH, new.name, f"has the version {new.version}", at)


def _is_numbered_as_its_major(major: Major) -> bool:
    return major.is_surface or _numbers(major.version)[:1] == [major.number]


def _is_later(one: str, other: str) -> bool:
    if not (_numbers(one) and _numbers(other)):
        return False
    pairs = zip_longest(_numbers(one), _numbers(other), fillvalue=0)
    is_release_undone = _is_prerelease(other) and not _is_prerelease(one)
    return next((a > b for a, b in pairs if a != b), is_release_undone)


def _is_prerelease(version: str) -> bool:
    return bool(re.match(r"[vV]?\d+\.\d+\.\d+-", version))


def _numbers(version: str) -> list[int]:
    """Those of `v1.2.3-rc.1` are 1, 2 and 3; those of `2023-08-16` are its three."""
    found = re.match(r"[vV]?(\d{4}-\d\d-\d\d|\d{1,18}(\.\d{1,18})*)", version)
    return [int(digits) for digits in re.split(r"[.-]", found[1])] if found else []
