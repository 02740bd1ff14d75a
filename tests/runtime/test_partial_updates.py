"""The handler of a PATCH or a merge patch sees only what was sent."""

import json

import pytest

from tests.runtime.handlers import taking
from tests.support.schemas import array, record, ref

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
COMPONENTS = {
    "Profile": record(
        name=TEXT, theme=TEXT | {"default": "dark"}, pages=array(ref("Page")), main=ref("Page")
    ),
    "Page": record(size=WHOLE | {"default": 20}, title=TEXT),
    "Edit": record(visibility=TEXT | {"default": "public"}),
}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {
        "/profile": {
            "post": taking(ref("Profile")),
            "patch": taking(ref("Profile")),
            "put": taking(ref("Profile"), media_type="application/merge-patch+json"),
        },
        "/edit": {"patch": taking(ref("Edit"))},
    }
    return module_project.spec({"paths": paths, "components": {"schemas": COMPONENTS}}).generate()


@pytest.mark.slow
def test_the_models_pass_ruff_and_mypy(generated, module_project):
    assert module_project.lint_findings() == ""


def test_a_partial_update_gets_no_defaults(generated):
    sent = {"pages": [{}], "main": {"title": "a"}}
    merge = {"body": json.dumps(sent), "content_type": "application/merge-patch+json"}

    patched = generated.received("PATCH", "/profile", json=sent).body
    posted = generated.received("POST", "/profile", json=sent).body

    assert patched.model_dump() == generated.received("PUT", "/profile", **merge).body.model_dump()
    assert (type(patched).__name__, patched.model_dump()) == ("ProfilePatch", sent)
    assert (posted.theme, posted.pages[0].size, posted.main.size) == ("dark", 20, 20)
    edit = generated.received("PATCH", "/edit", json={}).body
    assert (type(edit).__name__, edit.visibility) == ("Edit", None)
