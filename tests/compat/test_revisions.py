"""The sides of `apivow diff`: git refs and standard input."""

import json
import shutil

import pytest
import yaml

from tests.support.gate import BROKEN, ORDER, SPEC, apivow, commit, report_of

DOCUMENT = "spec/v1/openapi.yaml"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"HEAD~:shop/{DOCUMENT}", DOCUMENT),
        (f"HEAD~:./{DOCUMENT}", f"main:shop/{DOCUMENT}"),
        ("HEAD~:shop", "."),
        ("HEAD~:./spec/", "HEAD:."),
    ],
)
def test_references_are_followed_at_the_ref(shop, old, new):
    commit(shop, BROKEN)
    status, report = report_of(shop.root, "diff", old, new)
    assert (status, report["findings"][0]["file"]) == (1, "spec/v1/order.yaml")


@pytest.mark.parametrize("dump", [yaml.safe_dump, lambda value: json.dumps(value, indent="\t")])
def test_either_side_may_be_standard_input(shop, dump):
    whole = yaml.safe_load(SPEC.replace("{$ref: order.yaml}", json.dumps(yaml.safe_load(ORDER))))
    text = dump(whole | {"info": whole["info"] | {"description": "\U0001f600"}})
    assert apivow(shop.root, "diff", DOCUMENT, "-", given=text.replace("1000", "9")).exit_code == 1
    assert apivow(shop.root, "diff", "-", DOCUMENT, given=text).exit_code == 0


def test_only_a_new_document_on_standard_input_takes_its_parts_from_here(shop):
    folder = shop.write(BROKEN).root / "spec/v1"
    assert apivow(folder, "diff", "HEAD:./openapi.yaml", "-", given=SPEC).exit_code == 1
    refused = apivow(folder, "diff", "-", "openapi.yaml", given=SPEC)
    assert (refused.exit_code, "refers to `order.yaml`" in refused.stderr) == (2, True)


def test_a_side_that_cannot_be_found_says_why(shop):
    commit(shop, {"bad.yaml": "a: [", "main:./bad.yaml": SPEC, "spec/v1/at:noon.yaml": SPEC})
    assert apivow(shop.root / "spec/v1", "diff", "at:noon.yaml", "openapi.yaml").exit_code == 0
    for old, new, advice in [
        ("-", "-", "only once"),
        ("-", DOCUMENT, "Standard input is empty"),
        ("next:a.yaml", DOCUMENT, "`next` is not a commit"),
        ("next:a.yaml", DOCUMENT, "write `origin/next` in place of `next`"),
        (":a.yaml", DOCUMENT, "no ref before its colon"),
        (f"main:{DOCUMENT}", DOCUMENT, f"Did you mean `main:./{DOCUMENT}`"),
        ("main:../../a.yaml", DOCUMENT, "leads out of the repository"),
        ("main:./bad.yaml", DOCUMENT, "names both a file here and a path at"),
        ("HEAD:./bad.yaml", DOCUMENT, "HEAD:shop/bad.yaml:"),
        ("main:shop", DOCUMENT, "two files, or two folders"),
        ("main:", ".", "holds neither"),
        ("absent.yaml", DOCUMENT, "does not exist"),
    ]:
        result = apivow(shop.root, "diff", old, new)
        assert (result.exit_code, advice in result.stderr) == (2, True), result.output


@pytest.mark.parametrize(("since", "status"), [("2001-01-01", 1), ("2998-01-01", 0)])
def test_a_deprecation_cannot_be_older_than_the_commit_that_lacks_it(shop, since, status):
    notice = f"    x-deprecation: {{since: {since}, sunset: 2999-01-01}}\n"
    shop.write({"spec/v1/order.yaml": ORDER + notice})
    result = apivow(shop.root, "diff", f"HEAD:./{DOCUMENT}", DOCUMENT)
    assert (result.exit_code, "date-backdated" in result.stdout) == (status, bool(status))


@pytest.mark.parametrize(
    ("today", "verdict"), [("2020-01-01", "additive"), ("2020-12-01", "undecided")]
)
def test_two_plain_files_cannot_vouch_for_a_sunset_that_is_near(project, today, verdict):
    notice = "    x-deprecation: {since: 2020-01-01, sunset: 2021-01-01}\n"
    project.write({"old/order.yaml": ORDER, "new/order.yaml": ORDER + notice})
    project.write({"old/api.yaml": SPEC, "new/api.yaml": SPEC})
    _, report = report_of(project.root, "diff", "old/api.yaml", "new/api.yaml", "--today", today)
    assert [finding["verdict"] for finding in report["findings"]] == [verdict]


def overlay(limit):
    action = {"target": "$.paths.*.post", "update": {"x-max-body-bytes": limit}}
    return json.dumps(
        {"overlay": "1.0.0", "info": {"title": "A", "version": "1"}, "actions": [action]}
    )


@pytest.mark.slow
def test_a_majors_document_is_read_with_its_overlay(shop):
    commit(shop, {"spec/v1/overlay.yaml": overlay(2000)})
    shutil.copytree(shop.root / "spec/v1", shop.root / "copy")
    assert apivow(shop.root, "diff", f"HEAD:./{DOCUMENT}", DOCUMENT).exit_code == 0
    shop.write({"spec/v1/overlay.yaml": overlay(1000)})
    for old in (f"HEAD:./{DOCUMENT}", "copy/openapi.yaml"):
        assert apivow(shop.root, "diff", old, DOCUMENT).exit_code == 1
    renamed = overlay(2000).replace("2000", '2000, "x-sdk-name": "other.name"')
    shop.write({"spec/v1/overlay.yaml": renamed})
    assert apivow(shop.root, "diff", f"HEAD:./{DOCUMENT}", DOCUMENT).exit_code == 1
    piped = apivow(shop.root, "diff", "-", DOCUMENT, given=SPEC)
    assert (piped.exit_code, "has an overlay" in piped.stderr) == (2, True)
    shop.write({"spec/v1/overlay.yaml": overlay(1000).replace(".post", ".trace")})
    assert "matches nothing" in apivow(shop.root, "lint", DOCUMENT).stdout


@pytest.mark.slow
def test_a_document_that_the_major_only_refers_to_is_read_with_its_overlay(shop):
    source = "spec/v1/source/docs/api.yaml"
    adopted = {
        source: SPEC.replace("order.yaml", "../order.yaml"),
        "spec/v1/source/order.yaml": ORDER,
    }
    pointer = {DOCUMENT: "$ref: source/docs/api.yaml\n", "spec/v1/overlay.yaml": overlay(2000)}
    commit(shop, adopted | pointer)
    assert apivow(shop.root, "diff", f"HEAD:./{source}", source).exit_code == 0
    shop.write({"spec/v1/overlay.yaml": overlay(1000)})
    _, report = report_of(shop.root, "diff", f"HEAD:./{source}", source)
    found = [(finding["rule"], finding["file"]) for finding in report["findings"]]
    assert found == [("body-limit-lowered", "spec/v1/overlay.yaml")]


def test_an_overlay_outside_a_spec_folder_is_another_tools(shop):
    hiding = overlay(0).replace('"update": {"x-max-body-bytes": 0}', '"remove": true')
    commit(
        shop,
        {"api/v1/openapi.yaml": SPEC, "api/v1/order.yaml": ORDER, "api/v1/overlay.yaml": hiding},
    )
    shop.write({"api/v1/order.yaml": BROKEN["spec/v1/order.yaml"]})
    result = apivow(shop.root, "diff", "HEAD:./api/v1/openapi.yaml", "api/v1/openapi.yaml")
    assert (result.exit_code, "is not applied" in result.stderr) == (1, True)
