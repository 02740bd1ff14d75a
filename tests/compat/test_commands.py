"""`apivow diff` and `apivow check`, on real folders and repositories."""

import json

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.compat.projects import write
from tests.support.commands import git
from tests.support.gate import BROKEN, ORDER, SPEC, apivow, commit
from tests.support.projects import REPOSITORY, Project
from tests.support.schemas import json_content, record, ref

pytestmark = pytest.mark.slow


def test_a_break_is_reported_with_its_place_and_witness(shop):
    result = apivow(shop.write(BROKEN).root, "check", "--format", "json")

    assert result.exit_code == 1
    (finding,) = json.loads(result.stdout)["findings"]
    assert (finding["rule"], finding["verdict"]) == ("request-narrowed", "breaking")
    assert (finding["file"], finding["line"]) == ("spec/v1/order.yaml", 4)
    assert finding["operations"] == ["POST /orders"]
    assert finding["witness"]["value"] == {"quantity": 500}


def test_the_report_in_the_manual_is_the_one_printed(shop):
    printed = apivow(shop.write(BROKEN).root, "check").stdout.strip().rpartition("\n")[0]
    assert "was valid" in printed
    assert printed in (REPOSITORY / "docs/gate.md").read_text("utf-8")


def test_an_annotation_has_the_path_in_the_repository(shop):
    result = apivow(shop.write(BROKEN).root, "check", "--format", "github")
    assert result.stdout.startswith("::error file=shop/spec/v1/order.yaml,line=4,title=request-n")


def test_on_the_default_branch_the_last_change_is_judged(shop):
    assert "no spec yet" in apivow(shop.root, "check").stdout
    commit(shop, BROKEN)
    assert apivow(shop.root, "check").exit_code == 1
    git(shop.root, "checkout", "--detach")
    assert apivow(shop.root, "check").exit_code == 1
    git(shop.root, "checkout", "main")
    commit(shop, {})
    assert apivow(shop.root, "check").exit_code == 0
    assert apivow(shop.root, "check", "--against", "HEAD~2").exit_code == 1


def test_a_branch_is_judged_from_where_it_left_the_default_branch(shop):
    git(shop.root, "branch", "work")
    commit(shop, {"spec/v1/openapi.yaml": SPEC + "  /later: {get: {}}\n"})
    git(shop.root, "checkout", "work")
    assert apivow(shop.root, "check").exit_code == 0
    commit(shop, BROKEN)
    commit(shop, {})
    assert apivow(shop.root, "check").exit_code == 1


def test_a_baseline_with_no_spec_passes_and_says_so(shop):
    other = Project(shop.root.parent / "other").spec("paths: {}")
    result = apivow(other.root, "check")
    assert (result.exit_code, "no spec yet at HEAD" in result.stdout) == (0, True)


def test_a_project_that_moves_keeps_its_baseline(shop):
    git(shop.root.parent, "mv", "shop", "store")
    store = Project(shop.root.with_name("store"))
    assert "No changes" in apivow(store.root, "check").stdout
    commit(store, BROKEN)
    assert apivow(store.root, "check").exit_code == 1


def test_a_link_in_the_baseline_is_followed(shop):
    (shop.root / "spec").rename(shop.root / "contract")
    (shop.root / "spec").symlink_to("contract")
    commit(shop, {})
    assert apivow(shop.write(BROKEN).root, "check", "--against", "HEAD").exit_code == 1


def test_no_baseline_is_never_a_pass(shop, tmp_path):
    commit(shop, BROKEN)
    git(tmp_path, "clone", "--depth=1", shop.root.parent.as_uri(), "shallow")
    loose = Project(tmp_path / "loose").spec("paths: {}")
    commit(shop, {"spec/v1/order.yaml": "type: ["})
    shop.write(BROKEN)
    for folder, arguments, advice in [
        (tmp_path / "shallow/shop", [], "git fetch --unshallow"),
        (shop.root, ["--against", "origin/next"], "git fetch origin next"),
        (shop.root, ["--against=--all"], "is not a commit"),
        (shop.root, [], "The spec at HEAD has errors"),
        (loose.root, [], "git init"),
    ]:
        result = apivow(folder, "check", *arguments)
        assert (result.exit_code, advice in result.stderr) == (2, True), result.output


def test_a_waiver_counts_only_once_it_is_in_the_baseline(shop):
    waiver = {"rule": "request-narrowed", "subject": "order.quantity", "reason": "None sold"}
    waivers = {"spec/versions.json": {"waivers": [waiver]}}
    assert apivow(shop.write(waivers | BROKEN).root, "check").exit_code == 1
    commit(shop, {"spec/v1/order.yaml": ORDER})
    result = apivow(shop.write(BROKEN).root, "check")
    assert (result.exit_code, "waived: None sold" in result.stdout) == (0, True)


def test_an_unregistered_code_is_a_finding_if_it_was_removed_and_else_an_error(shop):
    using = SPEC.replace("operationId: order", "x-errors: [busy]")
    assert apivow(shop.write({"spec/v1/openapi.yaml": using}).root, "check").exit_code == 2
    commit(shop, {"spec/errors.yaml": "http: {busy: {status: 429}}"})
    result = apivow(shop.write({"spec/errors.yaml": "http: {}"}).root, "check")
    assert (result.exit_code, "registry-entry-removed" in result.stdout) == (1, True)


def test_the_overlay_is_gated_at_both_ends(shop):
    action = "{target: $.paths.*.*, update: {x-max-body-bytes: 9}}"
    overlay = {"spec/v1/overlay.yaml": f"overlay: 1.1.0\nactions:\n- {action}"}
    result = apivow(shop.write(overlay).root, "check")
    assert (result.exit_code, "spec/v1/overlay.yaml:3" in result.stdout) == (1, True)
    commit(shop, {})
    commit(shop, {})
    assert "No changes" in apivow(shop.root, "check").stdout


def test_an_adopted_document_passes_unchanged_and_after_an_addition(shop, tmp_path):
    assert (
        apivow(tmp_path, "init", "new", "--from", shop.root / "spec/v1/openapi.yaml").exit_code == 0
    )
    project = Project(tmp_path / "new")
    git(project.root, "init", "--initial-branch=trunk")
    assert apivow(project.root, "check").exit_code == 0
    commit(project, {})
    commit(project, {})
    assert "No changes" in apivow(project.root, "check").stdout
    project.write({"spec/v1/openapi.yaml": SPEC.replace("23.0.2", "23.1.0") + "  /a: {get: {}}\n"})
    assert apivow(project.root, "check").exit_code == 0
    assert apivow(project.write(BROKEN).root, "check").exit_code == 1
    workflow = yaml.safe_load(project.read(".github/workflows/api.yml"))
    assert workflow["jobs"]["api"]["steps"][0]["with"] == {"fetch-depth": 0}


@pytest.mark.parametrize("within", ["", "/spec", "/spec/v1/openapi.yaml"])
def test_diff_takes_projects_spec_folders_and_files(shop, tmp_path, within):
    Project(tmp_path / "new").write({"spec/v1/openapi.yaml": SPEC} | BROKEN)
    result = apivow(tmp_path, "diff", f"{shop.root}{within}", f"new{within}", "--format=json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["findings"][0]["file"] == "new/spec/v1/order.yaml"


def test_a_renamed_operation_fails_folders_and_is_only_reported_of_files(shop, tmp_path):
    renamed = SPEC.replace("operationId: order", "operationId: buy")
    Project(tmp_path / "new").write({"spec/v1/openapi.yaml": renamed, "spec/v1/order.yaml": ORDER})
    for within, status in (("", 1), ("/spec/v1/openapi.yaml", 0)):
        result = apivow(tmp_path, "diff", f"{shop.root}{within}", f"new{within}")
        assert (result.exit_code, "sdk-name-changed" in result.stdout) == (status, True)


def diff_of(tmp_path, old, new, operations, format_):
    for name, schema in (("old", old), ("new", new)):
        post = {"post": {"requestBody": json_content(ref("Thing"))}}
        paths = {f"/{index}": post for index in range(operations)}
        Project(tmp_path / name).spec(
            {"paths": paths, "components": {"schemas": {"Thing": schema}}}
        )
    return apivow(tmp_path, "diff", "old", "new", "--format", format_).stdout


def test_the_order_of_paths_is_no_finding_between_files(tmp_path):
    head = {"openapi": "3.1.0", "info": {"title": "Shop", "version": "1.0.0"}}
    rivals = [
        (f"/{name}", {"get": {"operationId": name, "tags": ["orders"]}})
        for name in ("listOrders", "ordersList")
    ]
    for name, paths in (("old", rivals), ("new", rivals[::-1])):
        (tmp_path / f"{name}.json").write_text(json.dumps(head | {"paths": dict(paths)}))

    assert apivow(tmp_path, "diff", "old.json", "new.json").stdout == "No changes.\n"


def test_one_edit_to_a_shared_schema_is_one_finding_that_lists_its_operations(tmp_path):
    report = json.loads(diff_of(tmp_path, record(), record("id"), 16, "json"))
    assert [len(each["operations"]) for each in report["findings"]] == [16]


def test_the_text_of_a_spec_stays_text(tmp_path):
    name = "`<b>x</b> [a](b)\n::error::\x1b[2J"
    old, new = (record(**{name: {"enum": values}}) for values in ([name, 1], [1]))

    html = MarkdownIt().render(diff_of(tmp_path, old, new, 1, "markdown"))
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
    assert "<a " not in html
    annotation, _summary = diff_of(tmp_path, old, new, 1, "github").splitlines()
    assert "\x1b" not in annotation + diff_of(tmp_path, old, new, 1, "text")


@pytest.mark.parametrize(("prefix", "status"), [("/api/beta", 1), ("/api/v2", 0)])
def test_a_new_major_may_not_take_a_value_that_an_older_path_lists(tmp_path, prefix, status):
    kind = {"name": "kind", "in": "path", "required": True, "schema": {"enum": ["beta"]}}
    v1, majors = (
        {"paths": {"/{kind}/a": {"get": {"parameters": [kind]}}}},
        {"v1": {"prefix": "/api"}},
    )
    write({"v1": v1, "versions": {"majors": majors}}, tmp_path / "old")
    majors["v2"] = {"prefix": prefix, "status": "draft"}
    v2 = {"paths": {"/a": {"get": {}}}}
    write({"v1": v1, "v2": v2, "versions": {"majors": majors}}, tmp_path / "new")
    result = apivow(tmp_path, "diff", "old", "new")
    assert (result.exit_code, "goes to another major" in result.stdout) == (status, bool(status))
    assert apivow(tmp_path, "diff", "new", "new").exit_code == 0
