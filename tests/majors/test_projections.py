"""A body that is written in one pass is the one that the longer way gives."""

from pathlib import Path

import pytest
from pydantic import BaseModel

from apivow.runtime import ApiError
from apivow.runtime.majors import carriers
from tests.support.majors import NUMBER, TEXT, pair, was
from tests.support.projects import Generated
from tests.support.schemas import record, ref

pytestmark = pytest.mark.slow

MOMENT = {"type": "string", "format": "date-time"}
DECIMAL = {"type": "number", "format": "decimal"}
SIMPLE = {
    "at": (MOMENT, "2040-01-01T00:00:00.123456789+02:00"),
    "days": ({"type": "array", "items": {"type": "string", "format": "date"}}, ["2040-01-01"]),
    "id": ({"type": "string", "format": "uuid"}, "00000000-0000-4000-8000-00000000000a"),
    "gone": ({"type": ["string", "null"]}, None),
    "it's\n": ({"type": "number"}, 1.5),
    "size": (NUMBER | {"default": 3}, 3),
    "free": ({}, {"a": [1, None]}),
    "text_or": ({"oneOf": [TEXT, ref("It")]}, "a"),
    "or_it": ({"oneOf": [TEXT, ref("It")]}, {"size": 4, "name": "Inner"}),
    "or_list": ({"type": ["integer", "array"], "items": ref("It")}, [{"size": 4, "name": "A"}]),
    "by_key": ({"type": "object", "additionalProperties": ref("It")}, {"a": {"size": 4}}),
}
TAGGED = [record("k", k={"const": "a"}, inner=ref("It")), record("k", k={"const": "b"}, at=MOMENT)]
INVOLVED = {
    "either": ({"oneOf": TAGGED}, {"k": "a", "inner": {"size": 4}}),
    "open": (record(a=TEXT) | {"additionalProperties": True}, {"a": "1", "b": [2]}),
}


def projections_made(monkeypatch):
    made, make = [], carriers.projection
    monkeypatch.setattr(carriers, "projection", lambda *a: made.append(make(*a)) or made[-1])
    return made


@pytest.mark.parametrize(("properties", "new"), [(SIMPLE, TEXT), (SIMPLE | INVOLVED, was("name"))])
def test_both_ways_give_the_same_bytes(project, monkeypatch, properties, new):
    schemas = {name: schema for name, (schema, _) in properties.items()}
    sent = {name: value for name, (_, value) in properties.items()} | {"name": "Tea"}
    added = {"name": TEXT} if new is TEXT else {"title": new}
    old = record(**schemas, name=TEXT)
    folder = pair(project, old, record(**schemas, **added, secret=TEXT)).generate().folder

    def answers():
        def handler(request, _context):
            return request.body.model_copy(update={"secret": "s"})

        client = Generated(folder).client(handler)
        return [client.post("/v1/echo", json=body).json for body in (sent, {})]

    made = projections_made(monkeypatch)
    monkeypatch.setattr(carriers.Carrier, "_json", None)
    assert answers() == [sent, {"size": 3}]
    assert [*map(callable, made)] == [True, True]
    monkeypatch.undo()
    monkeypatch.setattr(carriers, "projection", lambda *_: None)
    assert answers() == [sent, {"size": 3}]


@pytest.mark.parametrize(
    ("other", "is_one_pass"), [({}, True), ({"free": {"anyOf": [{}, DECIMAL]}}, False)]
)
def test_a_decimal_keeps_its_digits(project, monkeypatch, other, is_one_pass):
    shared = {"price": DECIMAL, **other}
    generated = pair(project, record(**shared, name=TEXT), record(**shared, title=was("name")))
    made = projections_made(monkeypatch)
    client = generated.generate().client(lambda request, _: request.body)
    free = ',"free":[1.10]' * bool(other)
    body = f'{{"price":0.100000000000000000010{free},"name":"Tea"}}'

    assert client.post("/v1/echo", body=body, content_type="application/json").text == body
    assert [*map(callable, made)] == [is_one_pass] * 2


@pytest.mark.parametrize(
    "wrong", [{"title": 1}, {"title": b"\xff"}, {"tags": "ab"}, {"share": float("nan")}]
)
def test_an_answer_of_the_wrong_type_is_still_a_500(module_project, wrong):
    shared = {"tags": {"type": "array", "items": TEXT}, "share": {"type": "number"}}
    old, new = record(name=TEXT, **shared), record(title=was("name"), **shared)
    generated = pair(module_project, old, new).generate()
    client = generated.client(lambda request, _: request.body.model_copy(update=wrong))

    assert client.post("/v1/echo", json={}).status_code == 500


class Sizes(BaseModel):
    by_name: dict[str, int]


def sizes(*names):
    return Sizes(by_name=dict.fromkeys(names, 1))


@pytest.mark.parametrize("prefix", ["/v1", "/v2"])
def test_an_untyped_value_is_answered_whole_or_not_at_all(module_project, prefix):
    shared = {"free": {}, "tags": {"type": "array", "items": TEXT}}
    old, new = record(name=TEXT, **shared), record(title=was("name"), **shared)
    generated = pair(module_project, old, new).generate()

    def answer(**fields):
        client = generated.client(lambda request, _: request.body.model_copy(update=fields))
        response = client.post(f"{prefix}/echo", json={})
        return response.json if response.status_code == 200 else response.status_code

    replaced, halves = "\ufffd" * 3, [chr(0xDC80), chr(0xDC81)]
    assert answer(free=sizes(replaced)) == {"free": {"by_name": {replaced: 1}}}
    assert answer(free={"a": iter([1, 2])}) == {"free": {"a": [1, 2]}}
    assert answer(free=sizes(*halves)) == 500
    assert answer(free=iter([sizes(*halves)])) == 500
    assert answer(free=dict.fromkeys(map(Path, halves), 1)) == 500
    assert answer(tags=iter(["a"])) in (500, {"tags": ["a"]})
    assert answer(free=iter([1]), title=b"a") in (500, {"free": [1], "name": "a"})

    def refuse(*_):
        raise ApiError(status=409, details={"sizes": sizes(*halves)})

    assert generated.client(refuse).post(f"{prefix}/echo", json={}).status_code == 500
