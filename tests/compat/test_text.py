"""Parameters and form fields are judged by their text."""

import pytest

from apivow.compat.schemas import SchemaComparison, UnchangedRefs, Use
from apivow.contract.nodes import to_node
from apivow.contract.schemas import Schemas
from tests.compat.comparing import HERE
from tests.support.schemas import array

INTEGER, STRING = {"type": "integer"}, {"type": "string"}
DIGITS = STRING | {"pattern": "^[0-9]+$"}


def form(field, **others):
    return {"type": "object", "required": ["n"], "properties": {"n": field, **others}}


def failures(sent, taken, direction="request", **use):
    comparison = SchemaComparison(UnchangedRefs(Schemas({}), Schemas({})), direction)
    old, new = (sent, taken) if direction == "request" else (taken, sent)
    use = Use(label="value", position=HERE, is_text=True, is_optional=True, **use)
    comparison.add(to_node(old, HERE), to_node(new, HERE), use)
    return [each.witness and each.witness.value for each in comparison.findings() if each.fails]


@pytest.mark.parametrize("direction", ["request", "response"])
@pytest.mark.parametrize(
    ("sent", "taken"),
    [
        (INTEGER, STRING | {"minLength": 1}),
        (INTEGER | {"default": 20}, STRING | {"default": "20"}),
        (INTEGER | {"minimum": 0}, DIGITS),
        (INTEGER | {"minimum": -99, "maximum": 999}, STRING | {"maxLength": 3}),
        ({"enum": [1, 2]}, {"enum": ["1", "2"]}),
        ({"type": "boolean"}, {"enum": ["true", "false", "auto"]}),
        (array(INTEGER), array(STRING)),
        (form({"type": "number"}), form(STRING)),
        (form({"type": ["string", "null"]}), form(STRING)),
        (form(array(INTEGER)), form(array(STRING))),
    ],
)
def test_the_same_text_is_no_break(sent, taken, direction):
    assert failures(sent, taken, direction) == []


@pytest.mark.parametrize(
    ("sent", "taken", "witness"),
    [
        (INTEGER, DIGITS, -1),
        (INTEGER | {"minimum": 0}, STRING | {"maxLength": 3}, 1000),
        ({"enum": [1, 2]}, {"enum": ["1", "02"]}, 2),
        (form(INTEGER), form({"allOf": [STRING, {"pattern": "^a"}]}), {"n": 0}),
        (form(INTEGER, m={"enum": [7, 8]}), form(STRING, m={"enum": [7]}), {"n": 0, "m": 8}),
        (array(INTEGER), array(STRING, maxItems=1), [0, 0]),
    ],
)
def test_text_that_is_now_refused_is_the_witness(sent, taken, witness):
    assert failures(sent, taken) == [witness]


def test_a_field_that_travels_as_json_is_judged_as_json():
    assert failures(form(INTEGER), form(STRING), json_fields=frozenset("n"))
