"""Checks that each rename names something that the major before has."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from apivow.contract.diagnostics import Report, suggest
from apivow.contract.extensions import RENAMED_FROM, RENAMED_VALUES
from apivow.contract.model import Major
from apivow.contract.nodes import Node
from apivow.contract.rename_pairs import Rename, listed_strings, renames_between
from apivow.contract.renames import parameters_of, says_renamed, schemas_of
from apivow.contract.schemas import descendants

_STALE = "Remove the key. It speaks of the major just before, so a copy of a major must lose it."


def check_renames(majors: Iterable[Major], report: Report) -> None:
    """The oldest major's keys are let be: the one that they speak of has been deleted."""
    for old, new in pairwise(major for major in majors if not major.is_surface):
        if not (holders := {id(node): node for node in _holders(new)}):
            continue
        found: dict[tuple[int, str, str], list[Rename]] = {}
        for rename in renames_between(old, new):
            found.setdefault((id(rename.holder), rename.kind, rename.new), []).append(rename)
        for renames in found.values():
            _check(renames, old, new, report)
        read = {(holder, kind == "value") for holder, kind, _ in found}
        for holder in holders.values():
            for key in (RENAMED_FROM, RENAMED_VALUES):
                if holder.get(key) and (id(holder), key == RENAMED_VALUES) not in read:
                    message = f"This `{key}` renames nothing that {old.name} has."
                    fix = (
                        "Put it on a property, parameter, header, enum or named schema that has "
                        "another name there. If what holds it was renamed, say that too."
                    )
                    report.error("rename", holder.at(key), message, fix)


def _check(renames: list[Rename], old: Major, new: Major, report: Report) -> None:
    rename = renames[0]
    known = frozenset().union(*(other.known for other in renames))
    subject = f"The {rename.kind} `{rename.new}`"
    if rename.old not in known:
        message = f"{subject} is renamed from `{rename.old}`, which {old.name} does not have there."
        fix = _STALE if rename.new in known else suggest(rename.old, known, "Give its name there.")
    elif rename.old in rename.siblings:
        message = f"{subject} is not the only one that stands for `{rename.old}` of {old.name}."
        fix = "Keep one of the keys. A converter can fill the other."
    elif rename.kind == "value" and (clash := _value_clash(rename, new)):
        message, fix = f"{subject} {clash}.", "Write the key as `{new name: old name}`."
    else:
        return
    report.error("rename", rename.position, message, fix)


def _value_clash(rename: Rename, new: Major) -> str | None:
    values = listed_strings(new.schemas.possible_parts([rename.holder]))
    renames = rename.holder[RENAMED_VALUES]
    if rename.new not in values:
        return "is not one that this schema lists"
    if rename.old in values and rename.old not in renames:
        return f"is renamed from `{rename.old}`, which this schema still lists"
    if rename.new in rename.known and rename.new not in renames.values():
        return "was already another value in the major before"
    return None


def _holders(major: Major) -> Iterator[Node]:
    operations = (*major.operations, *major.webhooks)
    roots = [*major.schemas.components.values(), *(s for op in operations for s in schemas_of(op))]
    yield from filter(says_renamed, descendants(*roots))
    yield from filter(says_renamed, (p.node for op in operations for p in parameters_of(op)))
