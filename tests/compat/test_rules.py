"""Each folder of cases/ is a rule: `old.yaml`, and new states of it with their expected findings.

A file holds a whole project, as `projects.py` reads it. Today is 2030-01-01.
"""

import json
from datetime import date
from pathlib import Path

import pytest

from apivow.cli.gate import compare_projects
from apivow.common.settings import Settings as RuntimeSettings
from apivow.compat.reference import reference
from apivow.compat.rules import RULES
from apivow.contract.settings import Settings
from apivow.load import load_project
from apivow.load.files import Folder
from apivow.load.sources import Sources
from tests.compat.projects import write
from tests.support.projects import REPOSITORY

CASES = Path(__file__).parent / "cases"
NEW_STATES = sorted(file for file in CASES.glob("*/*.yaml") if file.stem != "old")


def load(file, root):
    spec = Sources(Folder(file.parent)).read(file.name)
    return load_project(Folder(write(spec, root)), to_compare=True)


def findings_of(case, folder):
    old, new = load(case.with_stem("old"), folder / "old"), load(case, folder / "new")
    return compare_projects(old, new, date(2030, 1, 1))


def described(findings):
    lines = []
    for each in findings:
        verdict = "waived" if each.waived_for else each.verdict
        lines.append(f"{verdict} {each.rule.id}: {each.message}")
        lines += [f"  in {', '.join(each.operations)}"] if each.operations else []
        lines += [f"  witness {json.dumps(each.witness.value)}"] if each.witness else []
    return "\n".join(lines or ["no findings"]) + "\n"


@pytest.mark.parametrize("case", NEW_STATES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_case(case, tmp_path):
    findings = findings_of(case, tmp_path)

    assert described(findings) == case.with_suffix(".expected").read_text("utf-8")
    fired = any(each.rule.id == case.parent.name for each in findings)
    assert fired == case.stem.startswith("fires")


def test_every_rule_has_a_case_that_fires_and_one_that_does_not():
    covered = {(case.parent.name, case.stem.partition("-")[0]) for case in NEW_STATES}
    assert covered == {(rule, kind) for rule in RULES for kind in ("fires", "quiet")}


def test_the_rule_reference_is_current():
    assert (REPOSITORY / "docs/rules.md").read_text("utf-8") == reference()


def test_the_gate_assumes_the_body_limit_that_the_runtime_has():
    assert Settings().max_body_bytes == RuntimeSettings().max_body_bytes
