"""The whole comparison of an old contract with a new one."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from apivow.compat import rules
from apivow.compat.diff.api import ApiDiff
from apivow.compat.diff.by_key import KeyDiff, without_fallbacks
from apivow.compat.diff.dates import Calendar
from apivow.compat.diff.flaws import flaw_changes, project_flaw_changes
from apivow.compat.diff.lifecycle import lifecycle_changes, reason_to_stay
from apivow.compat.diff.notices import new_notices
from apivow.compat.diff.prose import prose_changes
from apivow.compat.diff.registries import entry_changes, registry_changes
from apivow.compat.diff.sdks import package_changes
from apivow.compat.diff.settings import setting_changes
from apivow.compat.diff.shadowing import shadowing_from_outside
from apivow.compat.diff.socket import number_changes
from apivow.compat.diff.tools import tool_changes, without_renamed_marks
from apivow.compat.diff.ungated import Ungated
from apivow.compat.findings import Finding, merged
from apivow.compat.waivers import with_waivers
from apivow.contract.model import Contract, Major, Policy
from apivow.contract.nodes import Node
from apivow.contract.settings import Settings
from apivow.ir.api import Api
from apivow.ir.publication import Publication


def compare_contracts(
    old: Contract, new: Contract, today: date, settings: tuple[Settings, Settings]
) -> list[Finding]:
    """The old contract's policy and waivers judge."""
    calendar = Calendar(today, old.policy)
    held = [name for name, major in old.majors.items() if reason_to_stay(major, old, calendar)]
    calendar = replace(calendar, held=held)
    is_promised = any(major.is_promised for major in old.majors.values())
    found = [
        *project_flaw_changes(old, new),
        *registry_changes(old, new),
        *number_changes(old, new),
        *lifecycle_changes(old, new, calendar),
        *setting_changes(*settings, is_promised=is_promised),
        *_own_file_changes(old, new),
    ]
    for name in (name for name in old.majors if name in new.majors):
        changes = _major_changes(name, old, new, calendar, settings)
        found += [replace(finding, major=name) for finding in changes]
    found += [*new_notices(old, new, calendar, found)]
    found = [*without_renamed_marks(found, old, new), *tool_changes(old, new, calendar, found)]
    found = merged(with_waivers(merged(without_fallbacks(found)), old.waivers, new.waivers, today))
    return found or [*_unread_changes(old, new)] or [*prose_changes(_files(old, new))]


def compare_documents(
    old: Major,
    new: Major,
    today: date,
    body_limit: int,
    baseline_day: date | None = None,
    *,
    has_sdks: bool = False,
) -> list[Finding]:
    """Two documents by themselves, which promise nothing of versions, nor as a rule of SDKs."""
    # Order settles which of two rivals gets an SDK method's name, and means nothing else.
    ranks = {operation.label: rank for rank, operation in enumerate(old.operations)}
    operations = sorted(new.operations, key=lambda op: ranks.get(op.label, len(ranks)))
    new = replace(new, operations=tuple(operations))
    calendar = Calendar(today, Policy(), is_live=False, baseline_day=baseline_day)
    exempt = None if has_sdks else rules.SDK_NAME_CHANGED
    found = [
        *flaw_changes(old.flaws, new.flaws),
        *entry_changes(old.published_registries, new.published_registries),
        *ApiDiff(old, new, calendar, (body_limit, body_limit)).findings(),
    ]
    found = (
        without_fallbacks(found)
        or [*Ungated(old, new, KeyDiff(old.document, new.document)).unread()]
        or [*prose_changes([("document", old.document, new.document)])]
    )
    return merged(replace(finding, is_enforced=finding.rule is not exempt) for finding in found)


def _major_changes(
    name: str, old: Contract, new: Contract, calendar: Calendar, settings: tuple[Settings, Settings]
) -> Iterator[Finding]:
    was, now = old.majors[name], new.majors[name]
    keys, entries = KeyDiff(was.document, now.document), (_entry(was, old), _entry(now, new))
    if "retired" in (was.status, now.status):
        yield from Ungated(was, now, keys).whole(entries, "it is retired")
    elif was.status == "draft":
        yield from Ungated(was, now, keys).whole(entries, "it was a draft")
        for finding in package_changes(was, now, settings):
            yield replace(finding, rule=rules.DETAIL_CHANGED)
    else:
        limits = settings[0].max_body_bytes, settings[1].max_body_bytes
        publications = Publication(Api(was, old)), Publication(Api(now, new))
        yield from ApiDiff(was, now, calendar, limits, publications).findings()
        yield from shadowing_from_outside(name, old, new)
        yield from keys.compare("major", *entries, f"{name}.", now.position)
        yield from package_changes(was, now, settings)


def _unread_changes(old: Contract, new: Contract) -> Iterator[Finding]:
    for name in (name for name in old.majors if name in new.majors):
        was, now = old.majors[name], new.majors[name]
        found = Ungated(was, now, KeyDiff(was.document, now.document)).unread()
        yield from (replace(finding, major=name) for finding in found)


def _entry(major: Major, contract: Contract) -> Node:
    section = "surfaces" if major.is_surface else "majors"
    return contract.files["versions"].child(section).child(major.name)


def _own_file_changes(old: Contract, new: Contract) -> Iterator[Finding]:
    for kind, was in old.files.items():
        now = new.files[kind]
        yield from KeyDiff(was, now).compare(kind, was, now, "", now.position)


def _files(old: Contract, new: Contract) -> Iterator[tuple[str, Node, Node]]:
    """The kind of each file that both have, with its old state and its new."""
    for name, was in old.majors.items():
        if now := new.majors.get(name):
            yield "document", was.document, now.document
            if was.protocol and now.protocol:
                yield "protocol", was.protocol.node, now.protocol.node
    yield from ((kind, file, new.files[kind]) for kind, file in old.files.items())
