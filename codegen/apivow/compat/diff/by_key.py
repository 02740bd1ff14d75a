"""Compares two objects key by key, as `KEYS` says. It is what keeps the gate from silence."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from apivow.compat import rules
from apivow.compat.diff.equivalence import Equivalence
from apivow.compat.diff.keys import EXTENSION, PROSE, UNKNOWN, Key, key_of
from apivow.compat.findings import Finding
from apivow.contract.grammar import SET_ASIDE, as_written
from apivow.contract.nodes import Node, Position

_LONGEST_SHOWN = 100


class KeyDiff(Equivalence):
    def compare(
        self, kind: str, old: Mapping[str, Any], new: Mapping[str, Any], owner: str, at: Position
    ) -> Iterator[Finding]:
        """A finding's subject is `owner`, such as `GET /a ` or `socket.`, and then the key."""
        flawed = {*old.get(SET_ASIDE, ()), *new.get(SET_ASIDE, ())}
        if flawed:
            old, new = as_written(old), as_written(new)
        for name in {**old, **new}:
            key = key_of(kind, name)
            is_typed = not (key.rule or key.is_entered)
            if key is PROSE or (is_typed and name not in flawed):
                continue
            if is_typed:  # Its rule saw only what the loader kept.
                key = replace(UNKNOWN, holds=key.holds, default=key.default)
            was, now = (
                key.default if side.get(name) is None else side[name] for side in (old, new)
            )
            # Tools write their keys on everything at once, so each has one subject.
            subject = name if key is EXTENSION else owner + name
            yield from self._values(key, was, now, subject, _position(new, name, at))

    def undecided(
        self, kind: str, old: Mapping[str, Any], new: Mapping[str, Any], owner: str, at: Position
    ) -> Iterator[Finding]:
        """For keys that stand where their rules do not apply."""
        for name in {**old, **new}:
            key = replace(UNKNOWN, holds=key_of(kind, name).holds)
            yield from self._values(key, old.get(name), new.get(name), owner + name, at)

    def _values(
        self, key: Key, old: Any, new: Any, subject: str, at: Position
    ) -> Iterator[Finding]:
        kind = key.holds
        old, new = self.resolved(kind, old, new)
        if key.is_entered and isinstance(key.default, dict):  # `true` says no more than `{}`.
            old, new = ({} if isinstance(side, bool) else side for side in (old, new))
        if kind and key.is_entered and isinstance(old, dict) and isinstance(new, dict):
            if kind[0] == "{":
                yield from self._members(key, kind[1:-1], old, new, subject, at)
            else:
                yield from self.compare(kind, old, new, f"{subject}.", at)
        elif key.rule and ((old is None) != (new is None) or not self.is_same(kind, old, new)):
            yield _finding(key, old, new, subject, at)

    def _members(
        self,
        key: Key,
        kind: str,
        old: dict[str, Any],
        new: dict[str, Any],
        subject: str,
        at: Position,
    ) -> Iterator[Finding]:
        member = Key(key.rule, kind, None, key.is_loss, is_entered=True)
        for name in {**old, **new}:
            was, now = (_member(side, name) for side in (old, new))
            yield from self._values(member, was, now, f"{subject}.{name}", _position(new, name, at))


def without_fallbacks(findings: Iterable[Finding]) -> list[Finding]:
    """Less those on a subject that a rule of its own has spoken of. Nothing hides an undecided."""
    findings = list(findings)
    told: dict[tuple[str, ...], set[str | None]] = {}
    for finding in (finding for finding in findings if not finding.is_fallback):
        told.setdefault(_tokens(finding.subject), set()).add(finding.major)

    def is_told(finding: Finding) -> bool:
        tokens = _tokens(finding.subject)
        majors = {major for n in range(len(tokens)) for major in told.get(tokens[: n + 1], ())}
        return finding.major in majors or bool(majors and finding.major is None)

    return [f for f in findings if f.is_undecided or not (f.is_fallback and is_told(f))]


def described(old: Any, new: Any) -> str:
    """What happened to a value. None is no value."""
    was, now = (json.dumps(side, ensure_ascii=False, default=str) for side in (old, new))
    is_shown = len(was) <= _LONGEST_SHOWN and len(now) <= _LONGEST_SHOWN
    if old is None:
        return "was added" + f", as {now}" * (is_shown and not isinstance(new, dict))
    if new is None:
        return "was removed"
    return "changed" + f" from {was} to {now}" * is_shown


def _finding(key: Key, old: Any, new: Any, subject: str, at: Position) -> Finding:
    rule = key.rule if key.rule and key.is_loss(old, new) else rules.DETAIL_CHANGED
    change = "changed" if key is EXTENSION and None not in (old, new) else described(old, new)
    if key is EXTENSION:
        change = change.partition(",")[0]
    elif key.holds == "prose":
        change = "was added" if old is None else "was removed"
    is_undecided = rule is rules.NOT_JUDGED
    change += ", and no rule says whether that is safe" * is_undecided
    return Finding(
        rule, subject, change, at, is_undecided=is_undecided, is_fallback=key.is_fallback
    )


def _member(holder: dict[str, Any], name: str) -> Any:
    """In our own files, a name with nothing under it takes every default."""
    return {} if name in holder and holder[name] is None else holder.get(name)


def _position(holder: Mapping[str, Any], name: str, otherwise: Position) -> Position:
    return holder.at(name) if isinstance(holder, Node) and holder else otherwise


def _tokens(subject: str) -> tuple[str, ...]:
    return tuple(re.split(r"[ .]", subject))
