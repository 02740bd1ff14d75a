"""`apivow lint` on outside documents."""

from apivow.compat.lint.checks import lint_majors
from apivow.contract.validators import Validators
from apivow.contract.views import View
from tests.corpus.loading import load


def test_lint_settles_every_question(document):
    findings = lint_majors([load(document)])

    assert [finding.message for finding in findings if finding.is_undecided] == []


def test_lint_finds_the_overlap_that_refuses_a_message_to_openai(corpus):
    major = load(corpus / "specs/openai.yaml")
    [finding] = (f for f in lint_majors([major]) if f.subject == "InputItem" and f.fails)
    view = View(major.schemas, "request")
    body = Validators(view.schemas).validator(view.schemas.components["CreateResponse"])
    message = finding.witness.value

    assert "`EasyInputMessage` and `Item` overlap" in finding.message
    assert "POST /responses" in finding.operations
    assert message["content"][0]["type"] == "input_text"
    assert body.is_valid({"model": "a", "input": [message | {"content": "a"}]})
    assert not body.is_valid({"model": "a", "input": [message]})
