"""What `diff`, `check` and `lint` share."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

import click

from apivow.cli.reports import FORMATS, REPOSITORY_FORMATS, Report
from apivow.cli.revisions import Revision
from apivow.compat import Finding, compare_contracts, rules
from apivow.compat.config import Config, check_severity, config_changes
from apivow.compat.findings import Severity
from apivow.contract.diagnostics import BadSpec, CannotRun
from apivow.contract.nodes import Position
from apivow.load import NoSpec, Project
from apivow.load.files import reach_of
from apivow.load.git import Baseline, Commit, Repository
from apivow.project.spent_waivers import with_spent_waivers


def project_at(
    repository: Repository, baseline: Baseline
) -> tuple[Revision | None, Project | None]:
    if not baseline.commit:
        return None, None
    prefix = repository.prefix_at(baseline.commit)
    files, origin = Commit(repository, baseline.commit, prefix), f"{baseline.commit[:10]}:{prefix}"
    revision = Revision(baseline.name, files, "spec", is_folder=True, origin=origin)
    try:
        return revision, revision.project()
    except NoSpec:
        return revision, None
    except BadSpec as bad:
        raise CannotRun(
            f"The spec at {baseline.name} has errors, so it cannot be the baseline. "
            f"Name an earlier commit.\n{bad}"
        ) from None


def compare_revisions(
    baseline: Revision | None, old: Project | None, new: Project, today: date
) -> list[Finding]:
    """The baseline's history, if it has one, shows the waivers that have been used before."""
    findings = compare_projects(old, new, today)
    if old and baseline:
        marked = with_spent_waivers(old, baseline.files, baseline.path, findings, today)
        if marked is not old:
            return compare_projects(marked, new, today)
    return findings


def compare_projects(old: Project | None, new: Project, today: date) -> list[Finding]:
    """The use of an unregistered name is an error, unless it was removed: that is a finding."""
    if flaws := [flaw.error for flaw in new.contract.flaws if flaw.is_in_own_file or not old]:
        raise BadSpec(flaws)
    findings = []
    if old:
        settings = (old.settings, new.settings)
        findings = compare_contracts(old.contract, new.contract, today, settings)
    errors = [warning for warning in new.warnings if warning.rule == "unregistered"]
    if errors and not any(finding.rule is rules.ENTRY_REMOVED for finding in findings):
        raise BadSpec(errors)
    return findings


def judged(
    findings: Sequence[Finding],
    config: Config,
    proposed: Config,
    root: str,
    *,
    severity: Sequence[str],
    ignore: Sequence[str],
    ignore_path: Sequence[str],
    fail_on: Severity | None,
) -> list[Finding]:
    """By the flags and the baseline's config. No setting hides a change to that config."""
    severities: dict[str, Any] = dict(config.severities)
    for setting in (*severity, *(f"{name}=ignore" for name in ignore)):
        name, _, level = setting.partition("=")
        check_severity(name, level, "On the command line")
        severities[name] = level
    if not all(pattern.startswith("/") for pattern in ignore_path):
        raise click.UsageError("`--ignore-path` takes an operation's path, which starts with `/`.")
    in_force = Config(severities, (*config.ignore_paths, *ignore_path), fail_on or config.fail_on)
    return [*in_force.judged(findings), *under(root, [*config_changes(config, proposed)])]


def under(folder: str, findings: Sequence[Finding]) -> list[Finding]:
    """With positions that start from a folder."""
    placed = (replace(found, position=found.position.under(f"{folder}/")) for found in findings)
    return [*placed] if Path(folder).is_absolute() else _from(Path(), placed)


def conclude(findings: Sequence[Finding], format_: str, note: str = "", **wording: str) -> NoReturn:
    if format_ in REPOSITORY_FORMATS:
        findings = _from(reach_of(Path.cwd() / "spec"), findings)
    click.echo("\n".join(FORMATS[format_](Report(findings, note, **wording))))
    click.get_current_context().exit(1 if any(finding.fails for finding in findings) else 0)


def _from(folder: Path, findings: Iterable[Finding]) -> list[Finding]:
    def moved(at: Position) -> Position:
        return replace(at, file=Path(os.path.relpath(at.file, folder)).as_posix())

    return [replace(finding, position=moved(finding.position)) for finding in findings]
