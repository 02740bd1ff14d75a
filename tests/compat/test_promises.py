"""What a change to a whole project may not slip past the gate, and what it is not held to."""

import json
from datetime import date

import pytest

from apivow.cli.gate import compare_projects
from apivow.compat.claims import claims_of
from apivow.compat.lint.checks import lint_majors
from apivow.load import load_project
from apivow.load.files import Folder
from tests.compat.projects import write
from tests.support.schemas import record, ref

PAST = {"deprecated": True, "x-deprecation": {"since": "2029-01-01", "sunset": "2029-12-01"}}
SOON = {"deprecated": True, "x-deprecation": {"since": "2030-01-01", "sunset": "2030-01-02"}}
AMPLE = {"deprecated": True, "x-deprecation": {"since": "2030-01-01", "sunset": "2031-01-01"}}


def get(name, schema=None, **keys):
    content = {"content": {"application/json": {"schema": schema}}} if schema else {}
    responses = {"200": {"description": "Done", **content}}
    return {"get": {"operationId": name, "tags": ["shop"], "responses": responses, **keys}}


def listing(value, **keys):
    schema = {"type": "string", "enum": [value, "other"]}
    parameter = {"name": "kind", "in": "path", "required": True, "schema": schema}
    return get("byKind", parameters=[parameter], **keys)


def project(paths, schemas=None, *, v2=None, status="draft", **entry):
    majors = {"v1": {"prefix": "/v1", "status": "stable", **entry}}
    spec = {"v1": {"paths": paths, "components": {"schemas": schemas or {}}}}
    if v2:
        majors["v2"], spec["v2"] = {"prefix": "/v2", "status": status}, {"paths": v2}
    return {"versions": {"implemented": "v1", "majors": majors}, **spec}


@pytest.fixture
def load(tmp_path):
    return lambda spec, name: load_project(Folder(write(spec, tmp_path / name)), to_compare=True)


@pytest.fixture
def check(load):
    return lambda old, new: compare_projects(load(old, "old"), load(new, "new"), date(2030, 1, 1))


def failures(findings):
    return [(finding.rule.id, finding.message) for finding in findings if finding.fails]


TOOL = {"/a/b": get("ab", **{"x-mcp": True})}
KINDS = {"/{kind}": listing("mcp")}
NESTED = {"/{kind}/orders": listing("old"), "/orders": get("orders")}
FILES = {"/docs/{kind}": listing("openapi.json")}
CLAIMS = {
    "the first tool": (project(KINDS, prefix=""), project(KINDS | TOOL, prefix=""), "MCP"),
    "an MCP path": (
        project(KINDS | TOOL),
        project(KINDS | TOOL) | {"mcp": {"paths": ["/mcp", "/v1/mcp"]}},
        "MCP",
    ),
    "an alias": (project(NESTED), project(NESTED, aliases=["/v1/old"]), "under `/v1/old`"),
    "a document": (
        project(FILES, aliases=["/v1/docs"], serve_documents=False),
        project(FILES, aliases=["/v1/docs"]),
        "openapi.json",
    ),
}


@pytest.mark.parametrize(("old", "new", "owner"), CLAIMS.values(), ids=CLAIMS)
def test_whatever_takes_a_listed_value_fails_check_and_lint(old, new, owner, check, load):
    [(rule, message)] = failures(check(old, new))
    assert rule == "route-shadowed"
    assert owner in message.partition("goes to")[2]

    for name, spec, expected in (("before", old, set()), ("after", new, {"route-unreachable"})):
        contract = load(spec, name).contract
        claims = [claim for claim in claims_of(contract) if claim.prefix is None]
        findings = lint_majors([*contract.majors.values()], claims=claims)
        assert {rule for rule, _ in failures(findings)} == expected


@pytest.mark.parametrize(("order", "count"), [(1, 1), (-1, 0)])
def test_of_two_at_the_same_url_the_first_is_served(order, count, check):
    paths = dict([("/orders", get("orders")), ("/old/orders", get("old"))][::order])
    findings = check(project(paths), project(paths, aliases=["/v1/old"]))
    assert [rule for rule, _ in failures(findings)] == ["route-shadowed"] * count


@pytest.mark.parametrize(
    "schema", [{"type": "string"}, {"type": "array", "items": {"type": "integer"}}]
)
def test_a_parameter_that_safely_changes_type_hides_no_unknown_keyword(schema, check):
    old, new = (
        project({"/a": get("a", parameters=[{"name": "n", "in": "query", "schema": own}])})
        for own in ({"type": "integer"}, schema | {"roundTo": 2})
    )
    assert failures(check(old, new)) == [
        ("keyword-changed", "`GET /a query n` gained `roundTo: 2`.")
    ]


BASE = {"/a": get("a")}
ARRIVALS = {
    "new": lambda body: (project(BASE), project(BASE | {"/b": get("b", body)})),
    "preview": lambda body: (
        project({"/b": get("b", body, **{"x-preview": True})}),
        project({"/b": get("b", body)}),
    ),
    "internal": lambda body: (
        project(BASE | {"/b": get("b", body, **{"x-internal": True})}),
        project(BASE | {"/b": get("b", body)}),
    ),
    "draft": lambda body: (
        project(BASE, v2={"/b": get("b", body)}),
        project(BASE, v2={"/b": get("b", body)}, status="stable"),
    ),
    "within a new field": lambda body: (
        project({"/b": get("b", record(a={}))}),
        project({"/b": get("b", record(a={}, b=body))}),
    ),
    "a new field": lambda body: (
        project({"/b": get("b", {"type": "object", "properties": {}})}),
        project({"/b": get("b", body | {"required": []})}),
    ),
}


@pytest.mark.parametrize("arrival", ARRIVALS)
@pytest.mark.parametrize(
    ("notice", "expected"), [(PAST, ["date-backdated"]), (SOON, ["sunset-too-soon"]), (AMPLE, [])]
)
def test_a_newly_promised_field_is_held_to_the_policy(arrival, notice, expected, check):
    findings = check(*ARRIVALS[arrival](record(note={"type": "string", **notice})))
    assert [rule for rule, _ in failures(findings)] == expected


def test_the_parameters_and_operations_of_a_released_draft_are_held_to_the_policy(check):
    parameter = {"name": "n", "in": "query", "schema": {"type": "string"}, **SOON}
    v2 = {"/b": get("b", parameters=[parameter]), "/c": get("c", **SOON)}
    findings = check(project(BASE, v2=v2), project(BASE, v2=v2, status="stable"))
    assert {finding.subject for finding in findings if finding.fails} == {
        "GET /b query n",
        "GET /c",
    }


def test_a_new_operation_may_share_a_field_whose_notice_was_given(check):
    schemas = {"Order": record(note={"type": "string", **PAST})}
    paths = {"/a": get("a", ref("Order"))}
    new = project(paths | {"/b": get("b", ref("Order"))}, schemas)
    assert failures(check(project(paths, schemas), new)) == []


@pytest.mark.parametrize(("status", "fails"), [("draft", False), ("stable", True)])
def test_a_flaw_fails_only_where_something_is_promised(status, fails, check):
    flawed = project(BASE, v2={"/b": get("b", ref("Missing"))}, status=status)
    findings = check(project(BASE, v2=BASE), flawed)
    assert [found.fails for found in findings if "new flaw" in found.change] == [fails]


def test_a_flaw_in_a_drafts_file_fails_if_a_stable_major_reads_it(tmp_path):
    def state(name, pattern):
        paths = {"/a": get("a", {"$ref": "../v2/note.json"})}
        root = write(project(paths, v2=paths), tmp_path / name)
        (root / "spec/v2/note.json").write_text(json.dumps({"type": "string", "pattern": pattern}))
        return load_project(Folder(root), to_compare=True)

    findings = compare_projects(state("old", "a"), state("new", "("), date(2030, 1, 1))
    assert "flaw-hides-change" in dict(failures(findings))


@pytest.mark.parametrize("mark", [True, {"name": "a"}])
def test_a_renamed_tool_is_one_finding(mark, check):
    old, new = (project({"/a": get("a", **{"x-mcp": own})}) for own in (mark, {"name": "b"}))
    assert [finding.message for finding in check(old, new)] == ["`tool a` was renamed to `b`."]
