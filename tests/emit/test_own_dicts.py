"""A dict that a program gives to a union of a model and a free-form object keeps its keys."""

import json

import pytest

from tests.support.schemas import echo, echo_path, record, ref

TEXT, OBJECT = {"type": "string"}, {"type": "object"}
PERSON = record(firstName=TEXT, home=record(zipCode=TEXT))
BOX = record(
    one={"anyOf": [ref("Person"), OBJECT]},
    many={"anyOf": [{"type": "array", "items": items} for items in (ref("Person"), OBJECT)]},
    flags={
        "oneOf": [
            record(a=TEXT) | {"additionalProperties": TEXT},
            record(b=TEXT) | {"additionalProperties": False},
            OBJECT | {"additionalProperties": {"type": "boolean"}},
        ]
    },
    by_name={
        "anyOf": [OBJECT | {"additionalProperties": s} for s in ({"const": 1}, ref("Person"))]
    },
)


@pytest.fixture(scope="module")
def generated(module_project):
    components = {"schemas": {"Box": BOX, "Person": PERSON}}
    document = {"paths": {"/box": echo_path(ref("Box"))}, "components": components}
    return module_project.spec(document).generate()


@pytest.mark.parametrize("value", [{"firstName": "A", "x": 1}, {"home": {"zipCode": "1", "x": 1}}])
def test_a_key_that_the_model_lacks_is_kept(generated, value):
    body, box = {"one": value, "many": [value]}, generated.models.Box

    assert box.model_validate_json(json.dumps(body)).model_dump() == body
    assert generated.client(lambda *_: box(**body)).post("/box", json={}).json == body


def test_a_dict_in_python_names_still_becomes_the_model(generated):
    box = generated.models.Box(one={"first_name": "A", "home": {"zip_code": "1"}})

    assert box.model_dump() == {"one": {"firstName": "A", "home": {"zipCode": "1"}}}


def test_a_dict_is_not_written_as_an_open_model(generated):
    body = {"flags": {"x": True}}

    assert generated.client(echo).post("/box", json=body).json == body


def test_models_in_a_dict_are_no_constants(generated):
    box = generated.models.Box(by_name={"a": generated.models.Person(first_name="A")})

    assert box.model_dump(warnings="error") == {"by_name": {"a": {"firstName": "A"}}}
