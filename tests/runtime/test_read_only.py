"""A request's `readOnly` properties are ignored, wherever they stand."""

import pytest
from pydantic import TypeAdapter

from tests.runtime.handlers import taking
from tests.support.schemas import array, record, ref

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
ID = WHOLE | {"readOnly": True}
COMPONENTS = {"Note": record("id", "text", id=ID, text=TEXT)}
NOTE, KEPT = {"id": 1, "text": "a"}, {"text": "a"}
READ_ONLY = {
    "at the top": (ref("Note"), NOTE, KEPT),
    "of the wrong type": (ref("Note"), NOTE | {"id": "x"}, KEPT),
    "deep": (record(a=array(ref("Note"))), {"a": [NOTE, KEPT]}, {"a": [KEPT, KEPT]}),
    "closed": (COMPONENTS["Note"] | {"additionalProperties": False}, NOTE, KEPT),
    "open": (COMPONENTS["Note"] | {"additionalProperties": True}, NOTE | {"z": 1}, KEPT | {"z": 1}),
    "counted": (COMPONENTS["Note"] | {"maxProperties": 1}, NOTE, KEPT),
    "further": (record(a=TEXT) | {"additionalProperties": ref("Note")}, {"z": NOTE}, {"z": KEPT}),
    "patterned": ({"patternProperties": {"^z": ref("Note")}}, {"z": NOTE}, {"z": KEPT}),
    "a tuple": ({"type": "array", "prefixItems": [TEXT, ref("Note")]}, ["a", NOTE], ["a", KEPT]),
    "nullable": ({"anyOf": [ref("Note"), {"type": "null"}]}, NOTE, KEPT),
    "beside a lax branch": ({"anyOf": [record(b=TEXT), ref("Note")]}, NOTE, KEPT),
    "writable in its branch": (
        {"oneOf": [ref("Note"), record("b", id=WHOLE, b=TEXT)]},
        {"id": 1, "b": "b"},
        {"id": 1, "b": "b"},
    ),
    "tagged": (
        array({"oneOf": [record("t", t={"const": t}, id=i) for t, i in (("a", ID), ("b", WHOLE))]}),
        [{"t": "a", "id": 1}, {"t": "b", "id": 2}],
        [{"t": "a"}, {"t": "b", "id": 2}],
    ),
    "inherited": ({"allOf": [record(id=WHOLE, text=TEXT), record(id=ID)]}, NOTE, KEPT),
}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {f"/ro{n}": {"put": taking(case[0])} for n, case in enumerate(READ_ONLY.values())}
    return module_project.spec({"paths": paths, "components": {"schemas": COMPONENTS}}).generate()


@pytest.mark.slow
def test_the_models_pass_ruff_and_mypy(generated, module_project):
    assert module_project.lint_findings() == ""


@pytest.mark.parametrize("index", range(len(READ_ONLY)), ids=READ_ONLY)
def test_a_read_only_property_is_ignored(generated, index):
    _, sent, kept = list(READ_ONLY.values())[index]

    body = generated.received("PUT", f"/ro{index}", json=sent).body

    assert TypeAdapter(type(body)).dump_python(body) == kept


def test_a_read_only_property_excuses_nothing_else(generated):
    closed = f"/ro{list(READ_ONLY).index('closed')}"

    assert generated.received("PUT", closed, json=NOTE | {"z": 1}).json["field"] == "z"
    assert generated.received("PUT", closed, json={"id": 1}).json["field"] == "text"
