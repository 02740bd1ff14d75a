"""What a spec's text and structure become in the Python SDK's stubs and metadata."""

import tomllib
from importlib import import_module

import pytest

from tests.sdk.api import TEXT, body, operation
from tests.support.drivers import WITH_SDKS, python_package
from tests.support.schemas import json_content, record, ref

pytestmark = pytest.mark.slow
LIKE_CODE = 'Some.\nclass Stray(ApiModel):\n    pass\nTop = 1\n"""\nWords: TypeAlias = int'
CHAIN = 60
SCHEMAS = {
    "Words": {"type": "array", "items": TEXT, "description": LIKE_CODE},
    "Tree": {"type": "array", "items": {"oneOf": [ref("Tree"), ref("Größe")]}},
    "Größe": record("n", n=TEXT),
    **{f"L{n}": {"type": "array", "items": ref(f"L{n + 1}")} for n in range(CHAIN)},
    f"L{CHAIN}": ref("Größe"),
    "Top": record(words=ref("Words"), tree=ref("Tree"), chain=ref("L0"))
    | {"description": LIKE_CODE},
}
INFO = {
    "title": "Test",
    "version": "1.2",
    "license": {"name": 'The "Own" licence'},
    "x-repository": "https://example.com/code",
}


@pytest.fixture(scope="module")
def built(module_project):
    put = operation("tops.put", json_content(ref("Top")))
    paths = {"/": {"put": put | {"requestBody": body("application/json", ref("Top"))}}}
    document = {"info": INFO, "paths": paths, "components": {"schemas": SCHEMAS}}
    return module_project.write(WITH_SDKS).spec(document).generate()


def test_a_description_that_looks_like_a_definition_stays_text(built):
    models = import_module(f"{python_package(built).__name__}.models")
    assert (models.Words, "Stray" in dir(models)) == (list[str], False)
    assert "class Stray(ApiModel):" in models.Top.__doc__


def test_aliases_are_defined_with_what_they_name(built):
    models = import_module(f"{python_package(built).__name__}.models")
    top = models.Top(tree=[[{"n": "a"}]], chain=[[]])
    assert type(top.tree[0][0]) is models.Größe


def test_the_metadata_comes_from_the_spec(built):
    text = (built.folder / "sdk/v1/python/pyproject.toml").read_text("utf-8")
    about = tomllib.loads(text)["project"]
    assert about["license"] == {"text": 'The "Own" licence'}
    assert about["urls"] == {"Repository": "https://example.com/code"}
