"""`apivow lint`: each rule where it fires and where it must not, and the command around it."""

import json
import os
from random import Random

import pytest

from apivow.cli.reports import FORMATS
from apivow.compat.lint.checks import lint_majors
from apivow.compat.lint.rules import RULES
from apivow.load import load_document
from apivow.load.files import Piped
from tests.compat.random_schemas import SCALARS, judge, keywords, value
from tests.support.gate import apivow, report_of
from tests.support.projects import REPOSITORY
from tests.support.schemas import json_content, record, ref

TEXT, NUMBER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
EMPTY = {"type": "string", "minLength": 5, "maxLength": 2}
CLOSED = {"additionalProperties": False}
OVERLAPPING = {"oneOf": [{"enum": ["a", "b"]}, {"enum": ["b", "c"]}]}
BACK_REFERENCE = {"type": "string", "pattern": r"^(q7z)\1{2}$"}


def document(request=None, response=None, paths=None, **schemas):
    done = {"200": {"description": "Done", **(json_content(response) if response else {})}}
    body = {"requestBody": json_content(request)} if request else {}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Shop", "version": "1"},
        "paths": paths or {"/a": {"post" if request else "get": {**body, "responses": done}}},
        "components": {"schemas": schemas},
    }


def lint(*arguments, max_steps=100_000, **schemas):
    files = Piped(json.dumps(document(*arguments, **schemas), indent=1).encode(), None)
    major = load_document(files, files.path, to_compare=True).major
    return lint_majors([major], major.flaws, max_steps)


def told(findings):
    return [(finding.rule.id, finding.subject) for finding in findings]


@pytest.mark.parametrize(
    ("schema", "rule", "witness"),
    [
        (OVERLAPPING, "oneof-overlap", "b"),
        ({"oneOf": [record(a=TEXT), record(b=TEXT)]}, "oneof-overlap", {"a": "a"}),
        (
            {"oneOf": [record(a=TEXT) | {"examples": [{"a": "Ada"}]}, record(b=TEXT)]},
            "oneof-overlap",
            {"a": "Ada"},
        ),
        ({"oneOf": [{"type": "array", "items": s} for s in (TEXT, NUMBER)]}, "oneof-overlap", []),
        ({"oneOf": [{"type": "number"}, NUMBER]}, "branch-unreachable", 0),
        (
            {"oneOf": [record("a", a=TEXT), record("b", b=TEXT)]},
            "oneof-mixture",
            {"a": "a", "b": "a"},
        ),
        ({"allOf": [record(a=TEXT) | CLOSED, record("b", b=NUMBER)]}, "allof-closed", {"b": 0}),
        (
            {"allOf": [record(a=TEXT) | {"unevaluatedProperties": False}, record(b=NUMBER)]},
            "allof-closed",
            {"b": 0},
        ),
    ],
)
def test_a_finding_has_its_witness(schema, rule, witness):
    [finding] = lint(ref("A"), A=schema)

    assert (finding.rule.id, finding.subject, finding.witness.value) == (rule, "A", witness)
    assert finding.operations == ("POST /a",)


@pytest.mark.parametrize(
    "schema",
    [
        record(a=False, b={"not": {}}),
        {"oneOf": [TEXT, NUMBER, False]},
        {"anyOf": [record(a=TEXT), record(b=TEXT)]},
        record(a=TEXT, b=TEXT) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        {"oneOf": [record("a", a=TEXT) | CLOSED, record("b", b=TEXT) | CLOSED]},
        {"oneOf": [{"required": ["k"], "properties": {"k": {"const": k}}} for k in "ab"]},
        {"allOf": [record(a=TEXT), record(b=TEXT)], "unevaluatedProperties": False},
        {"allOf": [record(a=TEXT) | CLOSED, record("a", a={"maxLength": 3})]},
        {"allOf": [OVERLAPPING, {"enum": ["a", "c"]}]},
        {"allOf": [{"oneOf": [TEXT, NUMBER]}, TEXT]},
        {"anyOf": [TEXT, NULL], "enum": ["a"]},
        record("next", next={"anyOf": [ref("A"), NULL]}),
        {"not": EMPTY},
        BACK_REFERENCE | {"examples": ["q7zq7zq7z"]},
    ],
)
def test_what_is_meant_is_no_finding(schema):
    assert lint(ref("A"), A=schema) == []


@pytest.mark.parametrize(
    ("schemas", "subject", "words"),
    [
        (
            {"A": record("b", b=ref("B")), "B": {"allOf": [record("c", c=EMPTY), record()]}},
            "B.c",
            "nothing, since `type: string`, `minLength: 5` and `maxLength: 2` contradict",
        ),
        ({"A": {"allOf": [ref("B"), {"pattern": "a"}]}, "B": EMPTY}, "B", "`maxLength: 2`"),
        ({"A": {"anyOf": [ref("B"), NULL]}, "B": EMPTY}, "B", "`maxLength: 2`"),
        ({"A": {"type": "array", "minItems": 1, "items": EMPTY}}, "A[]", "`maxLength: 2`"),
        ({"A": EMPTY | {"type": ["string", "null"]}}, "A", "accepts no string"),
        ({"A": record("b") | CLOSED}, "A", "`additionalProperties: false`"),
        ({"A": {"allOf": [record(a=TEXT), record("a", a=NUMBER)]}}, "A.a", "`type: integer`"),
        ({"A": record("b", b=ref("B")), "B": record("a", a=ref("A"))}, "A", "without end"),
    ],
)
def test_the_innermost_contradiction_is_blamed_once(schemas, subject, words):
    [finding] = lint(ref("A"), **schemas)

    assert told([finding]) == [("schema-unsatisfiable", subject)]
    assert words in finding.change


@pytest.mark.parametrize("union", [TEXT | {"oneOf": [TEXT, NUMBER]}, {"oneOf": [NUMBER, EMPTY]}])
def test_a_branch_that_is_ruled_out_is_named(union):
    [finding] = lint(ref("A"), A=union)

    assert finding.rule.id == "branch-unreachable"
    assert finding.change.startswith("can never be branch 2")


def test_unions_are_read_as_the_server_reads_them():
    pets = {"Cat": record("kind", kind=TEXT), "Dog": record("kind", kind=TEXT)}
    union = {"oneOf": [ref("Cat"), ref("Dog")]}
    hidden = {"oneOf": [record("k", k={"const": k, "readOnly": True}) for k in "ab"]}

    assert lint(union | {"discriminator": {"propertyName": "kind"}}, **pets) == []
    assert [finding.verdict for finding in lint(union, **pets)] == ["fault"]
    assert [finding.verdict for finding in lint(hidden)] == ["fault"]
    assert [finding.verdict for finding in lint(None, hidden)] == ["hint"]


def test_what_requests_reach_comes_first():
    findings = lint(ref("C"), ref("B"), A=OVERLAPPING, B=OVERLAPPING, C=OVERLAPPING)

    assert [finding.subject for finding in findings if finding.fails] == ["C", "B", "A"]


def test_a_tagged_union_takes_steps_in_proportion_to_its_size():
    union = {"oneOf": [record("k", k={"const": str(k)}) for k in range(200)]}

    assert lint(union, max_steps=1500) == []


@pytest.mark.parametrize(
    ("schema", "max_steps"),
    [(record("a", a=BACK_REFERENCE), 1000), (OVERLAPPING, 2), (ref("Missing"), 1000)],
)
def test_what_is_not_settled_is_undecided(schema, max_steps):
    findings = lint(schema, max_steps=max_steps)

    assert [(finding.verdict, finding.fails) for finding in findings] == [("undecided", True)]


def test_closed_choices_are_hints_in_responses_only():
    schemas = {
        "A": record(b=ref("B"), c=ref("C"), open=ref("Open"), tag={"enum": ["a"]}) | CLOSED,
        "B": {"enum": ["a", "b"]},
        "C": {"oneOf": [record("k", k={"const": k}) for k in "ab"]},
        "Open": {"anyOf": [TEXT, {"enum": ["a", "b"]}]},
    }
    findings = lint(None, {"type": "array", "items": ref("A")}, **schemas)

    assert sorted(told(findings)) == [
        ("response-bare-array", "GET /a"),
        ("response-enum-closed", "B"),
        ("response-object-closed", "A"),
        ("response-union-closed", "C"),
    ]
    assert not any(finding.fails for finding in findings)
    assert lint(ref("A"), **schemas) == []


@pytest.mark.parametrize(
    ("schema", "other", "expected"),
    [
        (TEXT, "/users/me", [("route-reserves-value", "GET /users/me")]),
        (TEXT, "/users/{x}.json", [("route-reserves-value", "GET /users/a.json")]),
        ({"enum": ["you", "me"]}, "/users/me", [("route-unreachable", "GET /users/me")]),
        (NUMBER, "/users/{x}", [("route-unreachable", "GET /users/0")]),
        (NUMBER, "/users/7", [("route-reserves-value", "GET /users/7")]),
        (NUMBER, "/users/me", []),
        (TEXT, "/users/me/keys", []),
        (TEXT, "/{x}/me", []),
    ],
)
def test_routes_are_judged_by_the_router(schema, other, expected):
    def item(name):
        parameters = [{"name": name, "in": "path", "required": True, "schema": schema}]
        done = {"204": {"description": "Done"}}
        return {"get": {"parameters": parameters if name else [], "responses": done}}

    paths = {other: item("x" * ("{" in other)), "/users/{id}": item("id")}
    findings = [found for found in lint(None, None, paths) if found.subject == "/users/{id}"]

    assert [(finding.rule.id, finding.witness.value) for finding in findings] == expected


def test_the_command_exits_as_the_gate_does(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(document(OVERLAPPING, {"enum": ["a", "b"]})))
    status, report = report_of(tmp_path, "lint", "a.json")

    assert (status, report["summary"]) == (1, "1 fault, 1 hint.")
    assert all(finding["fix"] and finding["file"] == "a.json" for finding in report["findings"])
    for name in FORMATS:
        assert "overlap" in apivow(tmp_path, "lint", "a.json", "--format", name).stdout
    assert apivow(tmp_path, "lint", "a.json", "--ignore-path", "/a").exit_code == 0
    (tmp_path / "apivow.yaml").write_text("severity: {oneof-overlap: warning}")
    assert apivow(tmp_path, "lint", "a.json").exit_code == 0
    assert apivow(tmp_path, "lint", "a.json", "--severity", "hint=error").exit_code == 1
    assert apivow(tmp_path, "lint").exit_code == 2


@pytest.mark.slow
def test_init_counts_what_lint_then_shows(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(document(OVERLAPPING)))
    result = apivow(tmp_path, "init", "shop", "--from", "a.json")
    status, report = report_of(tmp_path / "shop", "lint")

    assert result.exit_code == 0
    assert "Lint: 1 fault.\n  1 oneof-overlap" in result.stdout
    assert (status, report["findings"][0]["file"]) == (1, "spec/v1/openapi.json")


@pytest.mark.slow
def test_our_own_spec_has_no_fault():
    assert apivow(REPOSITORY, "lint").exit_code == 0


@pytest.mark.slow
def test_no_value_contradicts_lint():
    """Random unions, judged by a validator that lint does not use."""
    overlaps = 0
    for random in map(Random, range(int(os.environ.get("UNIONS", "300")))):
        kind = {"type": random.choice(["object", "array", "string", "integer"])}
        branches = [keywords(random, 2) | keywords(random, 1) | kind for _ in range(2)]
        findings = lint(
            ref("A"), A={"oneOf": [ref("B"), ref("C")]}, B=branches[0], C=branches[1], Named=TEXT
        )
        judges = [judge(branch, TEXT) for branch in branches]
        about = [found for found in findings if found.subject == "A"]
        shown = [f.witness.value for f in about if f.witness and f.rule.id != "allof-closed"]
        overlaps += len(shown)
        assert all(one.is_valid(sample) for sample in shown for one in judges), branches
        if not about and not all(branch.keys() <= {"type", "required"} for branch in branches):
            for sample in (*SCALARS, *(value(random) for _ in range(60))):
                assert not all(one.is_valid(sample) for one in judges), (branches, sample)

    assert overlaps > 100


def test_the_manual_lists_every_rule():
    page = (REPOSITORY / "docs/lint.md").read_text("utf-8")

    assert [rule for rule in RULES if f"`{rule}`" not in page] == []
