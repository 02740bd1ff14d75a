"""What changed for partners: the published API only, with no verdict on the policy."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from apivow.compat import rules
from apivow.compat.diff.registries import messages_of
from apivow.compat.findings import Finding
from apivow.compat.gate import compare_contracts
from apivow.contract.diagnostics import CannotRun
from apivow.contract.model import Contract, Major, Operation, Policy
from apivow.contract.rename_pairs import renames_between
from apivow.contract.renames import in_former_names, parameters_of, says_renamed, schemas_of
from apivow.contract.schemas import descendants
from apivow.contract.settings import Settings
from apivow.ir.unpublished import private_names, with_callbacks

_ALL_DAYS = (date.max - date.min).days
_ANY_DATES = Policy(min_deprecation_days=-_ALL_DAYS, max_backdating_days=_ALL_DAYS)
_NOTICES = (rules.DEPRECATION_ANNOUNCED, rules.SUNSET_MOVED_EARLIER)
_DEPARTURES = (rules.OPERATION_REMOVED, rules.OPERATION_MADE_INTERNAL, rules.OPERATION_RETIRED)
_URLS = (rules.PREFIX_ADDED, rules.PREFIX_REMOVED, rules.SERVER_ADDED, rules.SERVER_REMOVED)
_MAINTAINERS_TOPICS = ("Everything else", "Flaws")
# A finding that names no operation could be about anything, so only these are told.
_GENERAL_TOPICS = ("MCP", "Sockets", "Registries", "Settings")
_GENERAL_RULES = (
    *_NOTICES,
    *_URLS,
    rules.SDK_NAME_CHANGED,
    rules.ERROR_BODY_CHANGED,
    rules.VERSION_HEADER_RENAMED,
)


@dataclass(frozen=True)
class Change:
    subject: str
    change: str
    operations: tuple[str, ...] = ()
    impact: Literal["breaks", "may break"] | None = None


@dataclass(frozen=True)
class Section:
    major: Major | None
    """None for what all majors share."""
    changes: Sequence[Change]
    predecessor: Major | None = None
    """For a new major, the one that the changes start from."""


def partner_changes(
    old: Contract | None, new: Contract, settings: tuple[Settings, Settings]
) -> list[Section]:
    secrets = _secrets([new, old] if old else [new])
    before, after = _as_published(old) if old else None, _as_published(new)
    findings = _compared(before, after, settings) if before else []
    olds, news = _released(old), _released(new)
    sections = []
    for name, major in reversed((olds | news).items()):
        was, now = olds.get(name), news.get(name)
        if was and now and now.status != "retired":
            own = [finding for finding in findings if finding.major == name]
            changes = [*_status_changes(was, now), *_changes(own, secrets)]
            sections.append(Section(now, [*changes, *_preview_changes(was, now)]))
        elif was and was.status != "retired":
            sections.append(Section(major, [Change(name, "is retired", impact="breaks")]))
        elif now and now.status != "retired":
            sections.append(_new_major(now, before, after, settings[1], secrets))
    shared = [finding for finding in findings if finding.major is None and olds]
    sections.append(Section(None, [*_changes(shared, secrets)]))
    return [section for section in sections if section.changes]


def _new_major(
    major: Major, old: Contract | None, new: Contract, settings: Settings, secrets: set[str]
) -> Section:
    released = Change(major.name, f"is released, at `{major.prefix or '/'}`")
    earlier = [
        (other, contract)
        for contract in filter(None, (new, old))
        for other in _released(contract).values()
        if not (other.is_surface or major.is_surface) and other.number < major.number
    ]
    if not earlier:
        labels = (operation.label for operation, is_public in with_callbacks(major) if is_public)
        return Section(major, [released, *(Change(name, "was added", (name,)) for name in labels)])
    predecessor, contract = max(earlier, key=lambda pair: pair[0].number)
    # The gate pairs majors by name, so the predecessor stands in as this one's old state.
    now = new.majors[major.name]
    renames = [*_renames(predecessor, now)] if predecessor.number + 1 == now.number else []
    now = in_former_names(now) if renames else now
    was = replace(predecessor, name=now.name, status="stable", prefix=now.prefix, aliases=())
    before, after = (
        replace(holder, majors={now.name: side}, implemented=now.name, mcp=None, flaws=())
        for holder, side in ((contract, was), (new, now))
    )
    findings = _compared(before, after, (settings, settings))
    own = [found for found in findings if found.major and found.rule not in _URLS]
    told = {(rules.SDK_NAME_CHANGED, rename.subject) for rename in renames}
    own = [found for found in own if (found.rule, found.subject) not in told]
    meanings = (
        Change(operation.label, "has another meaning", (operation.label,), "breaks")
        for operation in major.public_operations
        if major.name in operation.meaning_changed_in
    )
    return Section(major, [released, *meanings, *renames, *_changes(own, secrets)], predecessor)


def _renames(old: Major, new: Major) -> Iterator[Change]:
    users = _published_renames(new)
    renames = {(id(rename.holder), rename.new): rename for rename in renames_between(old, new)}
    for rename in (rename for rename in renames.values() if id(rename.holder) in users):
        operations = tuple(sorted(users[id(rename.holder)] - {""}))
        change = f"was renamed to `{rename.new}`"
        match rename.kind:
            case "schema":  # Its name is in the SDKs, but not on the wire.
                yield Change(rename.old, change, operations, "may break")
            case "value":
                change = f"renamed the value `{rename.old}` to `{rename.new}`"
                yield Change(rename.owner, change, operations, "breaks")
            case "property":
                yield Change(f"{rename.owner}.{rename.old}", change, operations, "breaks")
            case kind:
                yield Change(f"{rename.owner} {kind} {rename.old}", change, operations, "breaks")


def _published_renames(major: Major) -> dict[int, set[str]]:
    """By the id of what bears the key, the operations that show it. A message has no label."""
    components, messages = major.schemas.components, messages_of(major).values()
    published = (operation for operation, is_public in with_callbacks(major) if is_public)
    uses = [(op.label, schemas_of(op), parameters_of(op)) for op in published]
    uses.append(("", [components[message.component] for message in messages], []))
    users: dict[int, set[str]] = {}
    for label, roots, parameters in uses:
        roots += [components[name] for name in major.schemas.reachable(roots)]
        nodes = descendants(*roots)
        for node in filter(says_renamed, (*nodes, *(parameter.node for parameter in parameters))):
            users.setdefault(id(node), set()).add(label)
    return users


def _compared(old: Contract, new: Contract, settings: tuple[Settings, Settings]) -> list[Finding]:
    """On the first day of all, so that no sunset has come and no date is past."""
    findings = compare_contracts(old, new, date.min, settings)
    if flaw := next((found for found in findings if found.rule is rules.FLAW_HIDES_CHANGE), None):
        raise CannotRun(f"A flaw may hide a change. {flaw.position}: {flaw.message}")
    return findings


def _changes(findings: Sequence[Finding], secrets: set[str]) -> Iterator[Change]:
    for finding in filter(_is_for_partners, findings):
        subject, change = finding.subject, _redacted(finding.change, secrets)
        if finding.rule.topic == "Registries" and subject.partition(".")[2] in secrets:
            continue
        if subject.partition(".scopes.")[2] in secrets:
            continue
        if finding.rule is rules.ROUTE_OVERLAPPED and change != finding.change:
            continue
        if finding.rule in _DEPARTURES:
            change = "was removed"
        if subject == "cors_origins":  # Nothing publishes them, and they name other partners.
            change = "lost an origin" if finding.rule.is_breaking else "gained an origin"
        change = change.removesuffix(", and no rule says whether that is safe")
        change = re.sub(r",? (before|after) its sunset\b.*", "", change)
        impact: Literal["breaks", "may break"] | None = None
        if finding.rule.is_breaking and finding.rule not in _NOTICES:
            impact = "may break" if finding.is_undecided else "breaks"
        yield Change(subject, change, finding.operations, impact)


def _is_for_partners(finding: Finding) -> bool:
    rule = finding.rule
    if rule in _GENERAL_RULES:
        return True
    if rule is rules.LINK_CHANGED:  # It may lead to an unpublished operation, and breaks nobody.
        return False
    if not finding.operations:
        return rule.topic in _GENERAL_TOPICS and rule is not rules.NUMBER_MISSING
    return rule is rules.NOT_JUDGED or rule.topic not in (*_MAINTAINERS_TOPICS, "Policy")


def _redacted(text: str, secrets: set[str]) -> str:
    """The change itself is still told, since it may break a published operation."""
    return re.sub(
        r'([`"])(.*?)\1',
        lambda name: "an unpublished name" if name[2] in secrets else name[0],
        text,
    )


def _status_changes(old: Major, new: Major) -> Iterator[Change]:
    if old.status != new.status == "deprecated" and not new.deprecation:
        yield Change(new.name, "is deprecated")


def _preview_changes(old: Major, new: Major) -> Iterator[Change]:
    before = {was.label: was.is_preview for was, is_public in with_callbacks(old) if is_public}
    for now, is_public in with_callbacks(new):
        if is_public and before.get(now.label, now.is_preview) != now.is_preview:
            change = f"is {'now' if now.is_preview else 'no longer'} a preview"
            yield Change(now.label, change, (now.label,), "may break" if now.is_preview else None)


def _released(contract: Contract | None) -> dict[str, Major]:
    majors = contract.majors if contract else {}
    return {name: major for name, major in majors.items() if major.status != "draft"}


def _as_published(contract: Contract) -> Contract:
    """With all that is unpublished made internal, which the gate does not look into."""

    def shown(operations: Sequence[Operation]) -> tuple[Operation, ...]:
        return tuple(
            replace(
                operation,
                visibility="public" if operation.is_public else "internal",
                is_preview=False,
                callbacks=shown(operation.callbacks),
            )
            for operation in operations
        )

    majors = {
        name: replace(major, operations=shown(major.operations), webhooks=shown(major.webhooks))
        for name, major in contract.majors.items()
    }
    if mcp := contract.mcp:
        tools = {
            name: replace(tool, operation=replace(tool.operation, is_preview=False))
            for name, tool in mcp.tools.items()
            if tool.operation.is_public and majors[tool.major].status != "draft"
        }
        mcp = replace(mcp, tools=tools)
    return replace(contract, majors=majors, mcp=mcp, policy=_ANY_DATES, waivers=())


def _secrets(contracts: Sequence[Contract]) -> set[str]:
    """The operations, paths, codes and scopes that no state of the API has shown to partners."""
    private: set[str] = set()
    public: set[str] = set()
    for contract in contracts:
        majors = {name: _hidden_if_draft(major) for name, major in contract.majors.items()}
        codes, scopes = private_names(replace(contract, majors=majors))
        registries = contract.registries
        private |= codes | scopes
        public |= {*registries.http_errors, *(registries.scopes or ())} - codes - scopes
        for major in majors.values():
            for operation, is_public in with_callbacks(major):
                (public if is_public else private).update((operation.label, operation.path))
    return private - public


def _hidden_if_draft(major: Major) -> Major:
    if major.status != "draft":
        return major
    every = (*major.operations, *major.webhooks)
    operations = tuple(replace(operation, visibility="hidden") for operation in every)
    return replace(major, operations=operations, webhooks=())
