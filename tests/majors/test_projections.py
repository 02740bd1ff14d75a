"""A body that is written in one pass is the one that the longer way gives."""

import pytest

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
