from collections.abc import Iterator
from pathlib import Path

import click

from apivow.cli.gate import project_at
from apivow.cli.output import progress
from apivow.cli.reports.markdown import code, escaped, prose
from apivow.common.memory import gc_paused
from apivow.compat.changelog import Change, Section, partner_changes
from apivow.load import load_project
from apivow.load.files import Folder
from apivow.load.git import Repository


def changelog(old_ref: str) -> None:
    with progress("Comparing"), gc_paused():
        new = load_project(Folder(Path()))
        repository = Repository(Path())
        old = project_at(repository, repository.baseline(old_ref))[1]
        settings = ((old or new).settings, new.settings)
        sections = partner_changes(old.contract if old else None, new.contract, settings)
    blocks = [block for section in sections for block in _blocks(section)]
    click.echo("\n\n".join(["# API changes", *(blocks or ["There are no changes to report."])]))


def _blocks(section: Section) -> Iterator[str]:
    major = section.major
    yield f"## {escaped(f'{major.name} ({major.version})') if major else 'All versions'}"
    if section.predecessor:
        yield f"This is how it differs from {section.predecessor.name}."
    operations = (*major.operations, *major.webhooks) if major else ()
    previews = {op.label for op in operations if op.is_preview and op.is_public}
    by_operation: dict[str, list[Change]] = {}
    for change in section.changes:
        for label in change.operations or [""]:
            by_operation.setdefault(label, []).append(change)
    for label in sorted(by_operation, key=lambda label: label.split(" ", 1)[::-1]):
        if label:
            yield f"### {code(label)}{' (preview)' * (label in previews)}"
        changes = sorted(by_operation[label], key=lambda change: change.impact is None)
        yield "\n".join(dict.fromkeys(_item(change, label) for change in changes))


def _item(change: Change, label: str) -> str:
    mark = {"breaks": "**Breaking:** ", "may break": "**May break:** ", None: ""}[change.impact]
    subject = "It" if change.subject == label else code(change.subject.removeprefix(f"{label} "))
    return f"- {mark}{subject} {prose(change.change)}."
