from datetime import date
from pathlib import Path

import click

from apivow.cli.gate import compare_projects, conclude, format_option, today_option, under
from apivow.cli.output import progress
from apivow.common.memory import gc_paused
from apivow.contract.diagnostics import BadSpec, CannotRun
from apivow.load import NoSpec, Project, load_project
from apivow.load.files import Folder
from apivow.load.git import Baseline, Commit, Repository


@click.command()
@click.option(
    "--against",
    metavar="REF",
    help="Default: the merge base with the default branch. On that branch, HEAD if spec/ has "
    "uncommitted edits, or else the parent commit.",
)
@format_option
@today_option
def check(against: str | None, format_: str, today: date) -> None:
    """Refuse a change to spec/ that breaks what a git ref promised."""
    with progress("Comparing"), gc_paused():
        new = load_project(Folder(Path()), to_compare=True)
        repository = Repository(Path())
        baseline = repository.baseline(against)
        old = _project_at(repository, baseline)
        findings = compare_projects(old, new, today)
    name = baseline.name + (f" ({baseline.commit[:10]})" if baseline.commit else "")
    note = f"Against {name}:" if old else f"There is no spec yet at {name}, so nothing can break."
    # GitHub places an annotation by its path in the repository.
    conclude(under(repository.prefix if format_ == "github" else "", findings), format_, note)


def _project_at(repository: Repository, baseline: Baseline) -> Project | None:
    if not baseline.commit:
        return None
    try:
        return load_project(Commit(repository, baseline.commit), to_compare=True)
    except NoSpec:
        return None
    except BadSpec as bad:
        raise CannotRun(
            f"The spec at {baseline.name} has errors, so it cannot be the baseline. "
            f"Name an earlier commit with `--against`.\n{bad}"
        ) from None
