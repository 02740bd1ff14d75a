"""A flaw does not stop a comparison, and hides no change."""

import json
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apivow.cli.gate import compare_projects
from apivow.compat import compare_documents
from apivow.contract.diagnostics import BadSpec
from apivow.load import load_document, load_project
from apivow.load.files import Folder
from tests.load.documents import GARBAGE, WHOLE, damaged, places_in
from tests.support.projects import HEAD, Project

TODAY = date(2030, 1, 1)
TEMPLATE = """
paths:
  /a:
    get:
      operationId: a
      responses: {204: {description: Fine}}
      %s
  /b:
    get: {operationId: b, responses: {204: {description: Fine}}}
components:
  parameters:
    Size: {name: size, in: query, schema: {maximum: 9}}
"""
FLAWS = [
    "parameters: [{name: q, in: query, schema: {$ref: '#/components/schemas/Gone'}}]",
    "parameters: [{name: q, in: query, schema: {$ref: 'https://example.com/q.json'}}]",
    "parameters: [{$ref: gone.yaml}]",
    "parameters: [{name: q, in: query, schema: {pattern: '('}}]",
    "parameters: [{name: q, in: body, schema: {}}]",
    "parameters: [{name: q, in: query, schema: {type: strng}}]",
    "operationId: a",
]


def compared(project, old, new):
    project.write({"old.yaml": HEAD + old, "new.yaml": HEAD + new})
    majors = (
        load_document(Folder(project.root), name, to_compare=True).major
        for name in ("old.yaml", "new.yaml")
    )
    return {(found.rule.id, found.verdict) for found in compare_documents(*majors, TODAY, 1000)}


REPORTED, UNDECIDED = ("flaw-found", "additive"), ("flaw-hides-change", "undecided")


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_fails_only_if_it_is_new_or_its_part_changed(project, flaw):
    sound, flawed = TEMPLATE % "", TEMPLATE % flaw

    assert compared(project, flawed, "\n\n" + flawed) == {REPORTED}
    assert UNDECIDED in compared(project, sound, flawed)
    assert UNDECIDED in compared(project, flawed, flawed.replace("Fine", "Good", 1))
    assert REPORTED in compared(project, flawed, sound)
    assert compared(project, flawed, flawed.replace("/b:", "/c:")) >= {
        REPORTED,
        ("operation-removed", "breaking"),
    }


def test_a_repeated_operation_id_is_reported(project):
    flawed = (TEMPLATE % "").replace("operationId: b", "operationId: a")

    assert compared(project, flawed, flawed) == {REPORTED}


@pytest.mark.parametrize(
    "flaw",
    [
        "parameters: {size: {$ref: '#/components/parameters/Size'}}",
        "parameters: [{$ref: '#/components/parameters/Size'}]\n      parameters: []",
        "parameters: [{name: q, in: query, schema: {maximum: 9}}]\n      parameters: []",
    ],
)
def test_a_change_behind_what_was_cut_out_is_undecided(project, flaw):
    flawed = TEMPLATE % flaw

    assert UNDECIDED in compared(project, flawed, flawed.replace("maximum: 9", "maximum: 5"))


@pytest.mark.parametrize("key", ["x-errors: {404: gone}", "x-stream: true", "x-internal: staff"])
def test_in_a_bare_file_a_key_of_another_shape_is_another_tools(project, key):
    assert compared(project, TEMPLATE % key, TEMPLATE % key) == set()


def test_only_the_new_sides_own_files_stop_a_comparison_of_projects(tmp_path):
    def loaded(name, versions):
        Project(tmp_path / name).spec(TEMPLATE % FLAWS[0], versions=versions)
        return load_project(Folder(tmp_path / name), to_compare=True)

    bad, good = loaded("bad", "implemnted: v1"), loaded("good", "implemented: v1")

    findings = compare_projects(bad, good, TODAY)

    assert {(found.subject, found.fails) for found in findings if "flaw" in found.rule.id} == {
        ("versions.yaml", False),
        ("v1/openapi.yaml paths./a.get", False),
    }
    with pytest.raises(BadSpec, match="implemnted"):
        compare_projects(good, bad, TODAY)


@pytest.mark.slow
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(places_in(WHOLE))[2:]), st.sampled_from(GARBAGE))
def test_a_damaged_document_is_still_compared(project, path, garbage):
    whole, broken = (json.dumps(document, indent=1) for document in (WHOLE, damaged(path, garbage)))
    project.write({"whole.json": whole, "broken.json": broken})
    old, new = (
        load_document(Folder(project.root), name, to_compare=True).major
        for name in ("whole.json", "broken.json")
    )

    assert not any(found.fails for found in compare_documents(new, new, TODAY, 1000))
    assert len(compare_documents(new, old, TODAY, 1000)) >= bool(new.flaws)
    assert sum(found.fails for found in compare_documents(old, new, TODAY, 1000)) >= bool(new.flaws)
