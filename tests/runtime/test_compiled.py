"""What a compiled function reads or writes is what the validator and pydantic would have given.

APIVOW_SCHEMAS says how many schemas to draw, and APIVOW_SEED which.
"""

import json
import math
import os
import random
import re
import sys
from collections import Counter
from copy import copy, deepcopy
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import IntEnum, StrEnum
from uuid import UUID

import pytest
from pydantic import BaseModel

from apivow.common.settings import Settings
from apivow.runtime import ABSENT
from apivow.runtime.errors import Invalid
from apivow.runtime.values.codecs import SchemaRegistry
from apivow.runtime.values.compiled import compiler
from apivow.runtime.values.json_text import write_json
from tests.support.drawn_schemas import Family, likely_value
from tests.support.projects import Project
from tests.support.schemas import json_content, record, ref

SCHEMAS = int(os.environ.get("APIVOW_SCHEMAS", "40"))
SEED = int(os.environ.get("APIVOW_SEED", "1"))
TEXT, WHOLE, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
ID, MOMENT = "0e000000-0000-4000-8000-00000000abcd", "2027-01-01T10:00:00"
KEYS = ("a", "b", "cD", "class", "x-y")

# Each with some values that it accepts.
LEAVES = [
    (TEXT, ["", "a: b", "é😀", "\\"]),
    (TEXT | {"minLength": 2, "maxLength": 3}, ["ab", "😀😀😀"]),
    (TEXT | {"pattern": r"^\d\w.$"}, ["1a-"]),
    (TEXT | {"enum": ["a", "bb", "5"], "maxLength": 1}, ["a", "5"]),
    (TEXT | {"format": "email"}, ["a@example.com"]),
    (TEXT | {"format": "uuid"}, [ID, ID.upper()]),
    (TEXT | {"format": "date"}, ["2028-02-29"]),
    (TEXT | {"format": "date-time"}, [f"{MOMENT}Z", f"{MOMENT}.123456789+01:00"]),
    (TEXT | {"default": "x"}, ["y"]),
    (WHOLE, [0, -1, 2**60]),
    (WHOLE | {"format": "int32", "default": 3}, [2**31 - 1]),
    (WHOLE | {"exclusiveMinimum": 0, "maximum": 2.5}, [1, 2]),
    (WHOLE | {"minimum": 0.5, "exclusiveMaximum": 2**53 + 1}, [1, 2**52]),
    (WHOLE | {"enum": [0, 1]}, [0, 1]),
    (NUMBER, [1, 1.0, 0.1 + 0.2, -0.0, 1e-9]),
    (NUMBER | {"format": "double", "minimum": 0.1, "exclusiveMaximum": 3}, [0.1, 2]),
    (NUMBER | {"exclusiveMinimum": 0}, [1, 0.5]),
    ({"type": "boolean"}, [True, False]),
    ({"const": True}, [True]),
    ({"type": "array", "items": record(a=NUMBER), "default": [{"a": 1}]}, [[], [{"a": 2}]]),
    ({"type": "array", "items": TEXT, "default": []}, [["a"]]),
    (record(cD=WHOLE) | {"default": {"cD": 1}}, [{}]),
    (TEXT | {"format": "date", "default": "2027-01-01"}, ["2027-01-02"]),
    (record(**{"": WHOLE, "a.b": WHOLE}), [{"": 1, "a.b": 2}]),
    ({"type": ["number", "null"], "default": 1.5}, [None, 2]),
    ({"type": ["string", "null"], "minLength": 1}, ["a", None]),
    ({"type": ["string", "null"], "enum": ["a", "b"]}, ["a"]),
    (WHOLE | {"multipleOf": 2}, [0, 2]),
    (NUMBER | {"multipleOf": 0.1, "maximum": 10**20}, [0.3, 1]),
    (TEXT | {"not": {"const": "a"}}, ["b"]),
    ({"type": ["string", "integer", "boolean"], "minimum": 2}, ["1", 2, False]),
    ({"oneOf": [WHOLE, NUMBER | {"maximum": 2}]}, [3, 1.5]),
    (NUMBER | {"enum": [0.5, 1]}, [0.5, 1, 1.0]),
    ({"anyOf": [{"const": 1}, {"type": "boolean"}]}, [1, True, False]),
    (WHOLE | {"enum": [1, 2**63]}, [1, 2**63]),
    ({"enum": ["a", 1, True, None]}, ["a", 1, True]),
    ({"anyOf": [TEXT | {"format": "date"}, WHOLE]}, ["2027-01-02", 86400]),
    ({"oneOf": [TEXT, record("a", a=WHOLE), {"type": "array", "items": TEXT}]}, ["", {"a": 1}, []]),
    (
        {"oneOf": [record("a", a=WHOLE, c=TEXT), record("b", b=TEXT, c=WHOLE)]},
        [{"a": 1}, {"b": ""}],
    ),
    (TEXT | {"format": "time"}, ["10:00:00Z"]),
    ({"type": "array", "items": TEXT | {"format": "uuid"}, "uniqueItems": True}, [[ID]]),
    ({"type": "array", "items": WHOLE, "uniqueItems": True}, [[1, 2]]),
    ({"type": "object", "additionalProperties": WHOLE, "maxProperties": 1}, [{"a": 1}]),
    ({}, ["a", 1.5, [{"a": None}]]),
    ({"type": "object", "default": {"a": [1]}}, [{"b": {"c": 1.0}}]),
    (record(a=WHOLE, b=WHOLE | {"readOnly": True}), [{"a": 1}]),
    (record(a=WHOLE, b=WHOLE | {"writeOnly": True}), [{"a": 1, "b": 2}]),
    ({"allOf": [WHOLE | {"minimum": 1}, {"minimum": 2, "maximum": 3}]}, [2, 3]),
]
BARE = """
    null true false [] {} [null] NaN Infinity -Infinity 0 1 2 3 -1 01 +1 1. .5 -0 -0.0
    1.0 2.5 3.0 1e0 1E+2 1e22 1e30 1e400 1e-99 1e-500 0e999 0.09999999999999999999
    2.99999999999999999999 1.00000000000000000001 4503599627370497.5 5e-324
"""
# As JSON text, to stand in place of any value.
ODDITIES = [
    *BARE.split(),
    *(f"{2**n + step}{end}" for n in (31, 53, 63, 64) for step in (0, 1) for end in ("", ".0")),
    *("1." + "0" * 1000, "0." + "0" * 500 + "1", "9" * 5000, "0.0000000000000000e999"),
    *(r'"\ud800"', r'"\udc00a"', r'"\ud83d\ude00"', r'"\u0000"', r'"\x"', '"\t"', '"\udcff"'),
    *map(json.dumps, ["", "1", "true", "a", "bb", "abcd", "e\u0301e\u0301", '":', "p", "q"]),
    *map(json.dumps, ["٣a-", "1é-", "1a\n", "1a\r", "1a-\n", "a@", ID.replace("-", "")]),
    *map(json.dumps, [f"urn:uuid:{ID}", "2027-02-29", "0000-01-01", "86400", MOMENT]),
    *map(json.dumps, [f"{MOMENT}z", f"{MOMENT}+0100", "2027-01-01 10:00:00Z"]),
    *map(json.dumps, ["2027-01-01T00:00:00Z", "2016-12-31T23:59:60Z", "2027-01-01T10:00Z"]),
]
MOMENTS = [
    datetime(1900, 1, 1, 0, 0, 0, 1000, tzinfo=zone)
    for zone in (None, UTC, *(timezone(timedelta(seconds=n)) for n in (0, -12600, 1172, -20)))
]
# What a handler may assign to any attribute, since pydantic checks only a model that is made.
STRAYS = [
    *(None, ABSENT, True, 0, 1, 2, 1.0, 2.5, 2**70, 1e300, float("nan"), float("inf"), Decimal(1)),
    *("", "a", "ab", "1a-", "p", "q", ID, b"a", StrEnum("Text", "a").a, IntEnum("Whole", "a").a),
    *([], (), [1, 1], [None], {1}, {}, {"a": 1}, {1: 1}, {"k": Decimal("0.1")}, object()),
    *(UUID(ID), [UUID(ID)] * 2, date(1, 1, 1), *MOMENTS),
]
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"(?P<colon>: )?|[-\w.+]+')


def simple_schema(rng, components, depth):
    """With a function that draws a valid value."""

    def inner():
        return simple_schema(rng, components, depth - 1 if rng.random() < 0.5 else 0)

    def named(schema):
        components[name := f"S{len(components)}"] = schema
        return ref(name)

    def an_object(keys, **tag):
        parts = {key: inner() for key in keys}
        required = [key for key in parts if rng.random() < 0.5]
        properties = {key: schema for key, (schema, _) in parts.items()}
        properties |= {key: {"const": value} for key, value in tag.items()}
        return (
            record(*required, *tag, **properties),
            lambda: (
                tag
                | {key: parts[key][1]() for key in parts if key in required or rng.random() < 0.7}
            ),
        )

    kind = rng.choice(["object", "object", "array", "map", "tagged", "untagged", "allOf", "null"])
    if not depth:
        schema, values = rng.choice(LEAVES)
        return named(schema) if rng.random() < 0.2 else schema, lambda: rng.choice(values)
    if kind == "object":
        schema, draw = an_object(rng.sample(KEYS, 3))
        return named(schema | rng.choice([{}, {"additionalProperties": False}])), draw
    if kind == "allOf":
        (base, first), (own, second) = an_object(KEYS[:2]), an_object(KEYS[2:4])
        return named({"allOf": [named(base), own]}), lambda: first() | second()
    word = rng.choice(["oneOf", "anyOf"])
    if kind == "tagged":
        members = [an_object(rng.sample(KEYS, 2), theKind=tag) for tag in "pqr"]
        return {word: [named(own) for own, _ in members]}, lambda: rng.choice(members)[1]()
    if kind == "untagged":
        members = [an_object([key, *rng.sample(KEYS, 1)]) for key in "pqr"]
        for key, (own, _) in zip("pqr", members, strict=True):
            own["required"] = sorted({*own.get("required", ()), *[key] * (rng.random() < 0.9)})
        branches = [named(own) for own, _ in members] + rng.choice([[], [], [TEXT], [{}]])
        return {
            word: branches
        }, lambda: rng.choice(members)[1]() | rng.choice([{}, {}, {}, rng.choice(members)[1]()])
    schema, draw = inner()
    if kind == "null":
        either = {word: [schema, {"type": "null"}]}
        return record(a=either), lambda: {"a": rng.choice([draw(), None])}
    if kind == "map":
        return {"type": "object", "additionalProperties": schema}, lambda: {"k": draw(), "": draw()}
    array = {"type": "array", "items": schema, "minItems": 1, "maxItems": 2}
    return array, lambda: [draw() for _ in range(rng.choice([0, 1, 1, 2, 2, 3]))]


def damaged(rng, text):
    if not (tokens := list(TOKEN.finditer(text))):
        return text + rng.choice(["x", ",", "{}"])
    token, odd = rng.choice(tokens), rng.choice(ODDITIES)
    options = [odd]
    if token["colon"]:
        key, value = token[0][:-2], TOKEN.match(text, token.end())
        same = value[0] if value else odd
        escaped = f'"\\u{ord(key[1]):04x}{key[2:]}' if key != '""' else key
        options = [
            f"{first}{colon}{same}, {key}: " for first in (key, escaped) for colon in (":", "\n:")
        ]
        options += [
            f'"other" : {odd}, {key}: ',
            '"other": ',
            '"c_d": ',
            '"class_": ',
            '"the_kind": ',
        ]
    return text[: token.start()] + rng.choice(options) + text[token.end() :]


def exactly(value):
    """Equal only if the types, the spellings and the fields that were set are."""
    if isinstance(value, Invalid):
        return value.bad_request("body").violations
    if isinstance(value, BaseModel):
        hidden = value.model_extra, getattr(value, "__undeclared__", None)
        return type(value), exactly(vars(value)), value.model_fields_set, hidden
    if isinstance(value, dict):
        return [(key, exactly(item)) for key, item in value.items()], dict
    if isinstance(value, list):
        return list(map(exactly, value))
    return type(value), repr(value), str(value)


@pytest.fixture(autouse=True)
def _always_tried(monkeypatch):
    monkeypatch.setattr(compiler, "_SKIPS_AFTER_MISS", 0)


def outcome(convert, value):
    try:
        return convert(value)
    except Invalid as error:
        return error


class Comparison:
    """Puts each value through a codec, and through a copy of it that compiles nothing."""

    def __init__(self, registry, content, function):
        self.codec = registry.codec(content)
        self._usual = type(self.codec)(registry, content.schema, content.type)
        setattr(self._usual, function, lambda *_: None)
        self.taken, compiled = 0, getattr(self.codec, function)

        def counted(*arguments):
            result = compiled(*arguments)
            self.taken += result is not None
            return result

        setattr(self.codec, function, counted)

    def read(self, text):
        data = text.encode(errors="surrogateescape")
        typed, expected = outcome(self.codec.read, data), outcome(self._usual.read, data)
        assert exactly(typed) == exactly(expected), text
        return typed

    def built(self, text):
        """As a handler would make it."""
        try:
            return self._usual.build(json.loads(text))
        except Invalid:
            return None

    def write(self, typed):
        before = self.taken
        plain = self.codec._write_compiled(typed)
        if self.taken > before:
            assert write_json(plain) == write_json(self._usual.encode(typed)), typed


def echoes(folder, schemas, components, settings=None):
    """For each schema, a comparison for the request and one for the response."""
    paths = {
        f"/{n}": {
            "post": {
                "operationId": f"op{n}",
                "requestBody": json_content(own),
                "responses": {"200": {"description": "The same", **json_content(own)}},
            }
        }
        for n, own in enumerate(schemas)
    }
    document = {"paths": paths, "components": {"schemas": components}}
    generated = Project(folder).spec(document).generate()
    requests, responses = (
        SchemaRegistry(generated.folder / "v1", direction, settings or Settings())
        for direction in ("request", "response")
    )
    operations = {own.id: own for own in generated.module("v1.routes").MAJOR.operations}
    return [
        (
            Comparison(requests, operation.body.contents[0], "_read_compiled"),
            Comparison(responses, operation.responses[0].content, "_write_compiled"),
        )
        for operation in (operations[f"op{n}"] for n in range(len(schemas)))
    ]


def with_stray(rng, typed):
    if isinstance(typed, BaseModel) and vars(typed) and rng.random() < 0.9:
        name = rng.choice(list(vars(typed)))
        return typed.model_copy(update={name: with_stray(rng, getattr(typed, name))})
    if isinstance(typed, list | dict) and typed and rng.random() < 0.8:
        changed = copy(typed)
        key = rng.choice(list(typed) if isinstance(typed, dict) else range(len(typed)))
        changed[key] = with_stray(rng, typed[key])
        return changed
    return rng.choice(STRAYS)


def test_every_scalar_with_every_odd_spelling_and_every_stray_value(tmp_path):
    pairs = echoes(tmp_path, [record(a=schema) for schema, _ in LEAVES], {})
    for (request, response), (schema, values) in zip(pairs, LEAVES, strict=True):
        texts = ["{}", *(json.dumps({"a": value}) for value in values)]
        for text in texts:
            request.read(text)
            response.write(typed := response.built(text))
        assert request.taken >= len(texts), schema
        assert response.taken > 1, schema
        for odd in ODDITIES:
            request.read(f'{{"a": {odd}}}')
        for stray in STRAYS:
            response.write(typed.model_copy(update={"a": stray}))


def test_drawn_simple_schemas_with_valid_and_damaged_values(tmp_path):
    rng, components, taken = random.Random(SEED), {}, Counter()
    schemas, draws = zip(*(simple_schema(rng, components, 3) for _ in range(SCHEMAS)), strict=True)
    for (request, response), draw in zip(echoes(tmp_path, schemas, components), draws, strict=True):
        for _ in range(10):
            text = json.dumps(draw(), ensure_ascii=rng.random() < 0.5)
            request.read(text)
            response.write(typed := response.built(text))
            for _ in range(20):
                request.read(spoiled := damaged(rng, text))
                request.read(damaged(rng, spoiled))
                response.write(with_stray(rng, typed))
        taken.update(read=request.taken, written=response.taken)
    assert min(taken.values()) > 8 * SCHEMAS


@pytest.mark.slow
def test_drawn_schemas_of_every_kind(tmp_path):
    rng, taken = random.Random(SEED), Counter()
    families = [Family(rng, f"F{n}") for n in range(3 * SCHEMAS)]
    components = {name: own for family in families for name, own in family.components.items()}
    pairs = echoes(tmp_path, [family.root for family in families], components)
    for (request, response), family in zip(pairs, families, strict=True):
        plain = family.plain_components()
        for _ in range(30):
            text = json.dumps(likely_value(rng, [family.root], plain))
            request.read(text)
            response.write(typed := response.built(text))
            request.read(damaged(rng, text))
            response.write(with_stray(rng, typed))
        taken.update(read=request.taken, written=response.taken)
    assert min(taken.values()) > SCHEMAS


def test_multiples_and_their_neighbours(tmp_path):
    rng, steps = random.Random(SEED), ["0.01", "0.1", "0.25", "0.07", "1e-8", "2.5", "3", "1000"]
    schemas = [record(a=NUMBER | {"multipleOf": json.loads(step)}) for step in steps]
    for (request, response), step in zip(echoes(tmp_path, schemas, {}), steps, strict=True):
        for _ in range(300):
            exact = Decimal(step) * rng.randint(-(most := 10 ** rng.randint(1, 18)), most)
            near = float(exact)
            for number in (int(exact), near, math.nextafter(near, 0), near + float(step) / 2):
                request.read(text := json.dumps({"a": number}))
                response.write(response.built(text))
        assert response.taken > 100, step


def test_a_default_is_not_shared_between_requests(tmp_path):
    ((request, _),) = echoes(tmp_path, [record(a={"type": "object", "default": {"b": []}})], {})
    request.read("{}").a["b"].append(1)
    assert request.read("{}").a == {"b": []}
    assert request.taken == 2


def test_a_model_that_is_read_is_like_any_other(tmp_path):
    ((request, _),) = echoes(tmp_path, [record("a", a=WHOLE, b=TEXT)], {})
    model = request.read('{"a": 1}')
    assert request.taken
    assert model == type(model)(a=1) == deepcopy(model)
    model.b = "set"
    assert model.model_dump(exclude_unset=True) == {"a": 1, "b": "set"}
    with pytest.raises(ValueError, match="no field"):
        model.c = 1


def test_an_offset_with_seconds_is_written_as_the_same_moment(tmp_path):
    ((_, response),) = echoes(tmp_path, [record(a=TEXT | {"format": "date-time"})], {})
    for moment in MOMENTS[1:]:
        typed = response.built("{}").model_copy(update={"a": moment})
        response.write(typed)
        assert datetime.fromisoformat(response.codec.encode(typed)["a"]) == moment


def test_an_iterator_in_an_untyped_place_is_not_used_up_before_a_miss(tmp_path):
    ((_, response),) = echoes(tmp_path, [record(a={}, b=TEXT)], {})
    fields = {"a": {"k": iter([1, 2])}, "b": StrEnum("Text", "a").a}
    typed = response.built("{}").model_copy(update=fields)
    assert response.codec.encode(typed) == {"a": {"k": [1, 2]}, "b": "a"}


def test_a_key_with_half_a_surrogate_pair_is_refused_and_not_rewritten(tmp_path):
    sizes = {"type": "object", "additionalProperties": WHOLE, "not": {"required": ["x"]}}
    schemas = [sizes, record(a={"type": "array", "items": sizes})]
    (_, bare), (_, nested) = echoes(tmp_path, schemas, {})
    broken, whole = {f"a{chr(0xDC80 + n)}": n for n in range(2)}, {"a\ufffd\ufffd\ufffd": 1}
    model = nested.built("{}").model_copy
    assert bare.codec.encode(whole) == whole
    assert nested.codec.encode(model(update={"a": [whole]})) == {"a": [whole]}
    for response, value in ((bare, broken), (nested, model(update={"a": [broken]}))):
        with pytest.raises(ValueError, match="half of a surrogate pair"):
            response.codec.encode(value)


def test_unique_items_are_not_compared_in_pairs_when_their_hashes_collide(tmp_path, monkeypatch):
    ids = {"type": "array", "items": TEXT | {"format": "uuid"}, "uniqueItems": True}
    ((_, response),) = echoes(tmp_path, [ids], {})
    colliding, compared = [UUID(int=n * sys.hash_info.modulus) for n in range(100)], []
    monkeypatch.setattr(UUID, "__eq__", lambda *pair: compared.append(pair))
    assert response.codec.encode(colliding) == list(map(str, colliding))
    assert response.taken
    assert len(compared) < len(colliding)


@pytest.mark.parametrize(
    ("value", "paths"),
    [
        ({"closed": {"a": 1}}, [("closed",), ("closed", "a")]),
        *(({key: {"a": [1, "x"]}}, [(key, "a", 1)]) for key in ("", "1", "01", "+1")),
        ({"1": {"a": [1]}, "01": {"a": ["x"]}}, [("01", "a", 0)]),
        ({"a": {"": ["x"]}}, [("a", "", 0)]),
        ({"a": {"": 1}}, [("a", "")]),
    ],
)
def test_one_bad_scalar_is_named_by_the_keys_that_were_sent(tmp_path, value, paths):
    lists = {"type": "object", "additionalProperties": {"type": "array", "items": WHOLE}}
    closed = {"type": "object", "additionalProperties": False}
    schema = {"type": "object", "additionalProperties": closed if "closed" in value else lists}
    ((request, _),) = echoes(tmp_path, [schema], {})
    violations = request.read(json.dumps(value)).bad_request("body").violations
    assert [own.path for own in violations] == paths


def test_limits_and_other_keywords_still_refuse(tmp_path):
    def array(items, **keywords):
        return {"type": "array", "items": items, **keywords}

    cases = [
        (array(WHOLE), [1] * 101, "limit of 100 values"),
        (array(record(a=WHOLE)), [{}] * 26, "limit of 25 objects"),
        (array(array(array(WHOLE))), [[[1]]], "limit of 2 levels"),
        (ref("Tree"), {"a": {"a": {}}}, "limit of 2 levels"),
        (array(WHOLE, uniqueItems=True), [1, 1], "non-unique"),
        (array(WHOLE | {"multipleOf": 2}), [1], "multiple"),
        (array(TEXT | {"not": {"const": "a"}}), ["a"], "not allowed"),
        (record("b", a=WHOLE), {"a": 1}, "required"),
        (record("a", a={"const": "x"}), {}, "required"),
        (record(a=WHOLE) | {"if": {"required": ["a"]}, "then": False}, {"a": 1}, "not allowed"),
    ]
    components, settings = (
        {"Tree": record(a=ref("Tree"))},
        Settings(max_body_values=100, max_nesting=2),
    )
    pairs = echoes(tmp_path, [schema for schema, *_ in cases], components, settings)
    for (request, _), (_, value, reason) in zip(pairs, cases, strict=True):
        with pytest.raises(Invalid, match=reason):
            request.codec.read(json.dumps(value).encode())


def test_after_a_miss_a_few_values_go_the_usual_way(tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "_SKIPS_AFTER_MISS", 3)
    ((request, _),) = echoes(tmp_path, [record(a=WHOLE, b=WHOLE)], {})
    missed = '{"a": 1.0, "b": 1.0}'
    assert [request.read(text).a for text in [missed, *['{"a": 1}'] * 9]] == [1] * 10
    assert request.taken == 6
