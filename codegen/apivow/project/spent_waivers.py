"""A waiver excuses one change, so it is spent once git's history holds a change that it matches."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from apivow.compat import Finding, compare_contracts
from apivow.compat.waivers import covers
from apivow.contract.diagnostics import CannotRun
from apivow.contract.model import Waiver
from apivow.load import Project, load_project, load_waivers
from apivow.load.files import Files
from apivow.load.git import Commit
from apivow.load.sources import SUFFIXES


def with_spent_waivers(
    baseline: Project, files: Files, spec: str, findings: Sequence[Finding], today: date
) -> Project:
    """Marks those that would excuse one of the findings. With none, it is the same object."""
    waivers = baseline.contract.waivers
    history: dict[str, list[Finding] | None] = {}

    def is_spent(waiver: Waiver) -> bool | None:
        if not isinstance(files, Commit):
            return False if waiver.change else None
        starts = _starts(waiver, files, spec)
        if not waiver.change and len(starts) == 1 and files.repository.is_shallow():
            return None
        if (key := starts[-1].sha) not in history:
            history[key] = _findings_since(starts, baseline, spec, today)
        earlier = history[key]
        return earlier is None or any(covers(waiver, finding) for finding in earlier)

    used = (waiver for waiver in waivers if any(covers(waiver, found) for found in findings))
    spent = {waiver: is_spent(waiver) for waiver in used}
    if set(spent.values()) <= {False}:
        return baseline
    marked = tuple(replace(waiver, is_spent=spent.get(waiver, False)) for waiver in waivers)
    return replace(baseline, contract=replace(baseline.contract, waivers=marked))


def _starts(waiver: Waiver, baseline: Commit, spec: str) -> list[Commit]:
    """The last commit without the waiver, if there is one, and the first with it."""
    for commit, parent in baseline.edits(*(f"{spec}/versions{suffix}" for suffix in SUFFIXES)):
        if not parent or waiver not in load_waivers(parent, spec):
            return [parent, commit] if parent else [commit]
    return [baseline]


def _findings_since(
    starts: Sequence[Commit], baseline: Project, spec: str, today: date
) -> list[Finding] | None:
    """None if the spec of that time cannot be read."""
    for start in starts:
        with suppress(CannotRun):
            old = load_project(start, spec, to_compare=True)
            settings = (old.settings, baseline.settings)
            return compare_contracts(old.contract, baseline.contract, today, settings)
    return None
