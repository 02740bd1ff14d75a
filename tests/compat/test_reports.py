"""Each format, on findings of every standing whose text is hostile."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from apivow.cli.reports import FORMATS, Report
from apivow.compat import Finding, rules
from apivow.contract.nodes import Position
from tests.support.gate import BROKEN, apivow

TEXT = "<b>&]]> [a](b) {0} \x00\x1b[2J\n\ud800\uffff é"
BREAK = Finding(rules.FIELD_REMOVED, TEXT, "was removed", Position("my api/a#.yaml", 7))
FINDINGS = [
    *(replace(BREAK, subject=f"Order.field{index}") for index in range(30)),
    replace(BREAK, subject="warned", configured="warning"),
    replace(BREAK, subject="unseen", configured="ignore"),
    replace(BREAK, subject="excused", waived_for=TEXT),
    replace(BREAK, rule=rules.FIELD_ADDED, change="was added"),
]


def written(format_, findings=FINDINGS):
    return "\n".join(FORMATS[format_](Report(findings)))


@pytest.mark.parametrize("format_", FORMATS)
def test_every_format_names_what_fails_and_counts_what_is_ignored(format_):
    text = written(format_).encode().decode()
    assert all(f"Order.field{index}" in text for index in range(30))
    assert ("unseen" in text, "1 ignored." in text, "\x00" in text) == (False, True, False)
    assert ("and 29 alike" in text.lower()) == (format_ in ("text", "markdown"))


def test_sarif():
    (run,) = json.loads(written("sarif"))["runs"]
    first, *_, warned, waived, added = run["results"]
    levels = [result["level"] for result in (first, warned, waived, added)]
    assert levels == ["error", "warning", "note", "note"]
    assert waived["suppressions"] == [{"kind": "external", "justification": TEXT}]
    assert r"\[a\](b) {{0}}" in added["message"]["text"]
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20api/a%23.yaml"},
        "region": {"startLine": 7},
    }
    described = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert described == ["field-removed", "field-added"]


def test_junit():
    (suite,) = ElementTree.fromstring(written("junit"))
    counts = [len(suite.findall(path)) for path in ("testcase", "*/failure", "*/skipped")]
    assert (
        counts == [int(suite.get(key)) for key in ("tests", "failures", "skipped")] == [34, 30, 1]
    )
    assert suite.find("*/skipped").get("message").startswith("<b>&]]> [a](b) {0} \\x00")


def test_gitlab_fingerprints_differ_and_outlast_a_move():
    issues = json.loads(written("gitlab"))
    moved = [replace(finding, position=Position("b.yaml", 9)) for finding in FINDINGS]
    prints = [issue["fingerprint"] for issue in issues]
    assert prints == [issue["fingerprint"] for issue in json.loads(written("gitlab", moved))]
    assert len(set(prints)) == len(FINDINGS)
    assert [issue["severity"] for issue in issues[29:32]] == ["critical", "minor", "info"]


def test_paths_for_a_forge_start_at_the_top_of_the_repository(shop):
    result = apivow(shop.write(BROKEN).root, "diff", "HEAD:./spec", "spec", "--format=gitlab")
    location = {"path": "shop/spec/v1/order.yaml", "lines": {"begin": 4}}
    assert json.loads(result.stdout)[0]["location"] == location
