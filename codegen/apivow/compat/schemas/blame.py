"""Where one schema takes another's place, the edit is at that place, and in neither schema.
Likewise, what follows from an edit to a discriminator is told at the discriminator."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from apivow.compat import rules
from apivow.compat.findings import VERDICTS, Finding
from apivow.compat.schemas.members import has_union
from apivow.compat.schemas.pairs import Pair
from apivow.compat.schemas.wording import joined, setting, shown
from apivow.contract.nodes import Node, Position, referenced_name
from apivow.solver.conjunctions import Conjunction


@dataclass(frozen=True)
class _Swap:
    subject: str
    position: Position
    change: str
    labels: tuple[str, ...]
    """What the subjects of its consequences start with."""


class Blame:
    """Move each finding `to_its_edit`, then have them all `folded`."""

    def __init__(self, old_names: Collection[str], new_names: Collection[str]) -> None:
        self._old_names, self._new_names = old_names, new_names
        self._swap_at = cache(self._find_swap)
        self._swaps: dict[str, _Swap] = {}
        """By the subjects of their consequences."""

    def is_swap(self, old: Conjunction, new: Conjunction) -> bool:
        """Not for a schema that was only renamed, inlined or given a name."""
        names = labels_of(old) ^ labels_of(new)
        return any(name in self._old_names and name in self._new_names for name in names)

    def to_its_edit(self, finding: Finding, start: Pair) -> Finding:
        if retagged := self._to_its_discriminator(finding, start):
            return retagged
        subject, blamed = finding.subject, None
        pair: Pair | None = start
        while pair and _path(subject, labels_of(pair.old) & labels_of(pair.new)) is None:
            swap = self._swap_at(pair)
            if swap and (path := _path(subject, swap.labels)) is not None:
                subject, blamed = swap.subject + path, swap
            pair = pair.parent
        if not blamed:
            return finding
        if subject != blamed.subject:
            self._swaps[subject] = self._swaps[blamed.subject] = blamed
        return replace(finding, subject=subject, position=blamed.position)

    def _to_its_discriminator(self, finding: Finding, start: Pair) -> Finding | None:
        """For a finding on a union whose tag came, went or moved, or on the tag's property."""
        for union in (start, start.parent, start.parent and start.parent.parent):
            if not union:
                break
            old, new = (side.get("propertyName") for side in _discriminators(union))
            paths = [f".{tag}" for tag in (old, new) if tag and finding.subject.endswith(f".{tag}")]
            if old != new and (paths or union is start):
                swap = _Swap(*union.place_of("discriminator"), _retagging(old, new), ())
                subject = swap.subject + next(iter(paths), "")
                self._swaps[subject] = self._swaps[swap.subject] = swap
                return replace(finding, subject=subject, position=swap.position)
        return None

    def folded(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        consequences: dict[tuple[_Swap, bool], list[Finding]] = {}
        for finding in findings:
            is_apart = finding.rule.category == "policy" or finding.rule is rules.KEYWORD_CHANGED
            if finding.subject in self._swaps and not is_apart:
                key = self._swaps[finding.subject], finding.verdict == "undecided"
                consequences.setdefault(key, []).append(finding)
            else:
                yield finding
        yield from (_as_one(swap, group) for (swap, _), group in consequences.items())

    def _find_swap(self, pair: Pair) -> _Swap | None:
        """That of a union is found among its variants."""
        if pair.is_union or not self.is_swap(pair.old, pair.new):
            return None
        before, after = labels_of(pair.old), labels_of(pair.new)
        left = sorted(name for name in before - after if name in self._old_names)
        came = sorted(name for name in after - before if name in self._new_names)
        was, now = (", ".join(f"`{name}`" for name in names) for names in (left, came))
        change = f"now uses {now}" if came else f"no longer uses {was}"
        change += f" in place of {was}" if came and left else ""
        labels = (*left, *came) if before & after else (*left, *came, pair.label)
        if pair.parent and (remapping := _remapping(pair.parent)):
            return _Swap(*pair.parent.place_of("discriminator"), remapping, labels)
        edited = (name for name in sorted(before & after) if _includes(pair, name, {*left, *came}))
        return _Swap(*pair.place(next(edited, ""), "allOf"), change, labels)


def _discriminators(pair: Pair) -> list[Node]:
    """The old and the new. Each is empty unless both sides are unions and its own has one."""
    sides = pair.old, pair.new
    are_unions = pair.is_union and all(map(has_union, sides))
    found = (are_unions and setting("discriminator", side) for side in sides)
    return [node if isinstance(node, Node) else Node({}, pair.position) for node in found]


def _retagging(old: str | None, new: str | None) -> str:
    if old and new:
        return f"moved its discriminator from `{old}` to `{new}`"
    return f"{'lost' if old else 'gained'} the discriminator `{old or new}`"


def _remapping(union: Pair) -> str | None:
    """Which tags select another schema than they did."""
    old, new = (side.child("mapping") for side in _discriminators(union))
    moved = [
        f"{shown(tag)} to `{referenced_name(target)}`"
        for tag, target in new.items()
        if old.get(tag, target) != target
    ]
    return f"now maps {joined(moved)}" if moved else None


def _as_one(swap: _Swap, findings: list[Finding]) -> Finding:
    told = [finding for finding in findings if finding.fails] or findings
    told.sort(key=lambda finding: (VERDICTS.index(finding.verdict), finding.witness is None))
    paths = (finding.subject.removeprefix(swap.subject).removeprefix(".") for finding in told)
    details = [f"{f'`{p}`' if p else 'it'} {f.change}" for p, f in zip(paths, told, strict=True)]
    operations = tuple({label for finding in told for label in finding.operations})
    change = f"{swap.change}: {joined(details, '; ')}"
    return replace(
        told[0], subject=swap.subject, change=change, position=swap.position, operations=operations
    )


def _includes(pair: Pair, name: str, bases: set[str]) -> bool:
    """Whether a component is built on one of these, on either side."""
    spaces = {part.space for part in (*pair.old, *pair.new) if part.label}
    schemas = ((space, space.schemas.components.get(name, True)) for space in spaces)
    return any(labels_of(space.conjunction(schema, name)) & bases for space, schema in schemas)


def labels_of(conjunction: Conjunction) -> set[str]:
    return {part.label for part in conjunction if part.label}


def _path(subject: str, labels: Iterable[str]) -> str | None:
    """The rest of a subject that starts with one of the labels."""
    for label in sorted(labels, key=len, reverse=True):
        if subject == label or subject.startswith((f"{label}.", f"{label}[")):
            return subject.removeprefix(label)
    return None
