from datetime import date
from pathlib import Path
from typing import Any

from apivow.cli.gate import compare_revisions, conclude, judged, project_at
from apivow.cli.output import progress
from apivow.cli.revisions import Revision
from apivow.cli.usage import coverage
from apivow.common.memory import gc_paused
from apivow.compat.config import Config
from apivow.load import load_project
from apivow.load.files import Folder
from apivow.load.git import Repository
from apivow.usage.breaks import with_reach
from apivow.usage.evidence import Evidence
from apivow.usage.logs import Log


def check(
    against: str | None, logs: tuple[str, ...], format_: str, today: date, **flags: Any
) -> None:
    here = Revision(".", Folder(Path()), "spec", is_folder=True)
    with progress("Comparing"), gc_paused():
        new = load_project(here.files, to_compare=True)
        repository = Repository(Path())
        baseline = repository.baseline(against)
        before, old = project_at(repository, baseline)
        config, proposed = before.config() if before else Config(), here.config()
        findings = compare_revisions(before, old, new, today)
    name = baseline.name + (f" ({baseline.commit[:10]})" if baseline.commit else "")
    note = f"Against {name}:" if old else f"There is no spec yet at {name}, so nothing can break."
    if logs and old:
        with progress("Reading"):
            evidence = Evidence(Log(logs), old.contract)
        findings = with_reach(findings, evidence, new.contract)
        note = f"{coverage(evidence)} {note}"
    conclude(judged(findings, config, proposed, ".", **flags), format_, note)
