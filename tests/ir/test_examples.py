import random

import pytest

from apivow.contract.nodes import Position, to_node
from apivow.contract.schemas import Schemas
from apivow.contract.validators import Validators
from apivow.contract.views import View
from apivow.ir.examples import Examples
from tests.support.schemas import record, ref

HERE = Position("openapi.yaml")
TEXT = {"type": "string"}


def examples(direction="request"):
    return Examples(View(Schemas({}), direction))


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (TEXT | {"examples": ["mine"]}, "mine"),
        (TEXT | {"examples": ["too long"], "maxLength": 4}, "NAME"),
        (TEXT | {"pattern": "^AC[0-9]{2}$"}, "AC00"),
        ({"type": "integer", "minimum": 5, "multipleOf": 7}, 7),
        ({"anyOf": [{"type": "null"}, TEXT]}, "NAME"),
        (record("id", "a", id=TEXT | {"readOnly": True}, a=TEXT), {"a": "A"}),
        (record("a", "b", a=TEXT, b={"type": "integer", "maximum": -3}), {"a": "A", "b": -3}),
    ],
)
def test_an_example_is_readable_where_it_can_be_and_always_valid(schema, expected):
    assert examples().of(to_node(schema, HERE), "name") == expected


@pytest.mark.parametrize(
    ("schema", "expected"),
    [(TEXT, ""), (TEXT | {"format": "uri"}, "about:blank"), (TEXT | {"format": "uuid"}, ...)],
)
def test_a_blank_invents_nothing(schema, expected):
    assert examples("response").blank(to_node(schema, HERE)) == expected


def test_a_value_that_cannot_be_found_leaves_the_rest_of_the_example():
    hard = TEXT | {"pattern": r"^(\w{9})-\1(?<=q)$"}
    schema = to_node(record("a", "b", a={"enum": [None, "x"]}, b=hard), HERE)

    assert examples().of(schema) == {"a": "x", "b": "B"}


KEYS = ["a", "b", "cD"]
LEAVES = [
    True,
    *({"type": name} for name in ("null", "boolean", "integer", "number", "string", "object")),
    {"type": "string", "format": "date"},
    {"type": "string", "minLength": 2},
    {"type": "integer", "minimum": 1},
    {"type": ["string", "null"]},
    {"const": "x"},
    {"const": "5"},
    {"enum": [0, True, "x"]},
]


def any_schema(rng, depth, earlier):
    def inner():
        return any_schema(rng, depth - 1, earlier)

    kind = rng.choice(["leaf", "ref", "array", "object", "object", "anyOf", "oneOf", "allOf"])
    if not depth or kind == "leaf" or (kind == "ref" and not earlier):
        return rng.choice(LEAVES)
    if kind == "ref":
        return ref(f"S{rng.randrange(earlier)}")
    if kind == "array":
        return {"type": "array", "items": inner()}
    if kind != "object":
        return {kind: [inner(), inner()]}
    schema = {"type": "object", "properties": {key: inner() for key in rng.sample(KEYS, 2)}}
    schema["required"] = rng.sample(KEYS, rng.randrange(2))
    extra = rng.choice([None, None, None, "additionalProperties", "anyOf", "oneOf"])
    if extra:
        schema[extra] = [inner(), inner()] if extra.endswith("Of") else rng.choice([False, inner()])
    return schema


@pytest.mark.parametrize("direction", ["request", "response"])
def test_the_validator_accepts_the_example_of_any_schema(direction):
    rng = random.Random(1)
    named = to_node({f"S{number}": any_schema(rng, 3, number) for number in range(200)}, HERE)
    view = View(Schemas(named), direction)
    values = {name: Examples(view).of(schema) for name, schema in named.items()}
    found = {name: value for name, value in values.items() if value is not None}
    validator = Validators(view.schemas).validator

    assert len(found) > 150
    assert [name for name in found if not validator(named[name]).is_valid(found[name])] == []
