"""A valid value passes through its model whole."""

import datetime as dt
import json
from uuid import UUID

import pytest

from apivow.runtime import ABSENT
from tests.support.schemas import echo, echo_document, echo_path, record, ref

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
DAY = {"type": "string", "format": "date"}
COMPONENTS = {
    "Filter": {"anyOf": [record(key, **{key: ref("Filter")}) for key in ("all", "not")] + [TEXT]},
    "Base": record("id", id=WHOLE, meta=record(a=TEXT)),
    "Json": {"anyOf": [TEXT, {"type": "array", "items": ref("Json")}, ref("JsonMap")]},
    "JsonMap": {"type": "object", "additionalProperties": ref("Json")},
    "Pet": record("kind", kind=TEXT) | {"discriminator": {"propertyName": "kind"}},
    "Dog": {"allOf": [ref("Pet"), record(barks={"type": "boolean"})]},
    "Puppy": {"allOf": [ref("Dog"), record(weeks=WHOLE)]},
    "Shape": record("t", t=TEXT)
    | {"oneOf": [ref("Dot"), ref("Line")], "discriminator": {"propertyName": "t"}},
    "Dot": {"allOf": [ref("Shape"), record(x=WHOLE)]},
    "Line": {"allOf": [ref("Shape"), record(length=WHOLE)]},
    "Sum": {"oneOf": [record("op", op={"const": op}, of=ref("Sum")) for op in "abcdefgh"]},
}
DEEP, FILTER = {"op": "h"}, "x"
for _ in range(60):
    DEEP, FILTER = {"op": "h", "of": DEEP}, {"not": FILTER}
CASES = {
    "allOf": (
        {"allOf": [ref("Base"), record(meta=record(b=TEXT), name=TEXT)]},
        {"id": 1, "meta": {"a": "a", "b": "b"}, "name": "n"},
    ),
    "properties beside oneOf": (
        record(id=WHOLE) | {"oneOf": [record("a", a=TEXT), record("b", b=TEXT)]},
        {"id": 1, "b": "b"},
    ),
    "two branches of anyOf": ({"anyOf": [record(a=TEXT), record(b=TEXT)]}, {"a": "a", "b": "b"}),
    "two unions": (
        {"allOf": [{"oneOf": [record(k, **{k: TEXT}) for k in keys]} for keys in ("ab", "cd")]},
        {"a": "a", "d": "d"},
    ),
    "a condition": (
        record(a=TEXT) | {"if": {"required": ["a"]}, "then": record("b", b=WHOLE)},
        {"a": "a", "b": 1},
    ),
    "required but undeclared": (record("b", a=TEXT), {"b": [1]}),
    "an open object": (record(a=TEXT) | {"additionalProperties": WHOLE}, {"a": "a", "z": 1}),
    "a tuple": ({"type": "array", "prefixItems": [WHOLE], "items": TEXT}, [1, "a"]),
    "recursive aliases": (ref("Json"), [{"a": ["b", {}]}]),
    "a subtype": (ref("Pet"), {"kind": "Puppy", "barks": True, "weeks": 3}),
    "the base type": (ref("Pet"), {"kind": "Pet"}),
    "a union that its members extend": (ref("Shape"), {"t": "Line", "length": 2}),
    "a deep tagged union": (ref("Sum"), DEEP),
    "a deep untagged union": (ref("Filter"), FILTER),
    "a branch that would convert text": (
        {"oneOf": [record("a", a={"type": "boolean"}, b=TEXT), record("a", a=TEXT)]},
        {"a": "true"},
    ),
    "a model beside a map": ({"anyOf": [record(a=TEXT), {"type": "object"}]}, {"a": "a", "z": 1}),
    "branches that differ further down": (
        {"anyOf": [record(m=record(a=TEXT)), record(m=record(b=TEXT))]},
        {"m": {"b": "b"}},
    ),
    "a day or a moment": (
        {"type": "array", "items": {"anyOf": [DAY, DAY | {"format": "date-time"}]}},
        ["2027-01-01", "2027-01-01T00:00:00+05:00"],
    ),
    "lists of days or of text": (
        {"anyOf": [{"type": "array", "items": each} for each in (DAY, TEXT)]},
        ["0"],
    ),
    "a mixed enum": ({"type": "array", "items": {"enum": [1, True, None, 2.5, []]}}, [True, 1, []]),
    "text that looks like a number": ({"type": ["integer", "string"]}, "5"),
    "a whole number as a number": ({"type": "array", "items": {"type": "number"}}, [2**63 - 1, 1]),
    "an integer or text": ({"type": "string", "format": "int-or-string"}, 80),
    "a nullable enum": ({"type": "string", "enum": ["a"], "nullable": True}, None),
    "a nullable reference": ({"allOf": [ref("Base")], "nullable": True}, None),
    "a browser's pattern": ({"type": "string", "pattern": r"^[\w-.]+$"}, "a-b.c"),
    "a date with a pattern": (
        {"type": "string", "format": "date-time", "pattern": r"\.000Z$"},
        "2027-01-01T00:00:00.000Z",
    ),
}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {f"/{index}": echo_path(ref(f"Case{index}")) for index in range(len(CASES))}
    schemas = {f"Case{index}": schema for index, (schema, _) in enumerate(CASES.values())}
    return module_project.spec(
        {"paths": paths, "components": {"schemas": COMPONENTS | schemas}}
    ).generate()


@pytest.mark.parametrize("index", range(len(CASES)), ids=CASES)
def test_nothing_is_lost(generated, index):
    body = json.dumps(list(CASES.values())[index][1], separators=(",", ":"), sort_keys=True)

    response = generated.client(echo).post(f"/{index}", body=body, content_type="application/json")

    assert json.dumps(response.json, separators=(",", ":"), sort_keys=True) == body


@pytest.mark.slow
def test_the_models_pass_ruff_and_mypy(generated, module_project):
    assert module_project.lint_findings() == ""


@pytest.mark.parametrize(
    ("sent", "model"),
    [
        ({"id": "usr_1"}, "User"),
        ({"id": "org_1"}, "Team"),
        ({"id": "true", "note": "Only Switch declares this."}, "Word"),
    ],
)
def test_a_value_becomes_a_member_that_the_schema_accepts(project, sent, model):
    members = {
        "Switch": record("id", id={"type": "boolean"}, note=TEXT),
        "User": record("id", id=TEXT | {"pattern": "^usr_"}),
        "Team": record("id", id=TEXT | {"pattern": "^org_"}),
        "Word": record("id", id=TEXT | {"maxLength": 4}),
    }
    union = {"oneOf": [ref(name) for name in members]}
    generated = project.spec(echo_document(union, **members)).generate()

    body = generated.received("POST", "/echo", json=sent).body

    assert (type(body).__name__, body.id) == (model, sent["id"])


def test_models_build_on_first_use(project):
    generated = project.spec(echo_document(ref("Base"), **COMPONENTS)).generate()
    generated.client(echo).post("/echo", json={"id": 1})

    assert not generated.models.Dog.__pydantic_complete__
    assert generated.models.Dog(kind="Dog").barks is None


@pytest.mark.slow
def test_a_long_chain_of_models_builds(project):
    chain = {f"M{n}": record(next=ref(f"M{(n + 1) % 800}")) for n in range(800)}
    generated = project.spec(echo_document(ref("M0"), **chain)).generate()

    assert generated.client(echo).post("/echo", json={"next": {}}).json == {"next": {}}
    assert generated.models.M7().next is None


def test_absent_and_null_are_told_apart(project):
    patch = record(note={"type": ["string", "null"], "default": None}, name=TEXT)
    generated = project.spec(echo_document(ref("Patch"), Patch=patch)).generate()
    model = generated.models.Patch

    def answer(result):
        return generated.client(lambda *_: result).post("/echo", json={}).json

    assert generated.received("POST", "/echo", json={}).body.note is ABSENT
    assert generated.received("POST", "/echo", json={"note": None}).body.note is None
    assert generated.received("POST", "/echo", json={"name": None}).status_code == 400
    assert answer(model()) == answer(model(note=ABSENT, name=None)) == {}
    assert answer(model(note=None)) == {"note": None}
    assert not ABSENT


def test_formats_and_defaults_are_typed(project):
    thing = record(
        "ok",
        ok={"const": True},
        at={"type": "string", "format": "date-time"},
        id={"type": "string", "format": "uuid"},
        day={"type": "string", "format": "date", "default": "2027-01-01"},
        tags={"type": "array", "items": TEXT, "default": ["a"]},
        page=record(size=WHOLE) | {"default": {"size": 5}},
    )
    generated = project.spec(echo_document(ref("Thing"), Thing=thing)).generate()
    sent = {"ok": True, "at": "2027-01-01T12:00:00+01:00", "id": str(UUID(int=1))}

    body = generated.received("POST", "/echo", json=sent).body
    body.tags.append("b")

    assert (body.at, body.id) == (dt.datetime(2027, 1, 1, 11, tzinfo=dt.UTC), UUID(int=1))
    assert (body.day, body.page.size) == (dt.date(2027, 1, 1), 5)
    assert generated.client(lambda *_: generated.models.Thing()).post("/echo", json=sent).json == {
        "ok": True,
        "day": "2027-01-01",
        "tags": ["a"],
        "page": {"size": 5},
    }


def test_an_integers_default_may_have_an_exponent(project):
    thing = record(one=WHOLE | {"default": 1e23}, many={"items": WHOLE, "default": [1e20]})
    client = project.spec(echo_document(ref("Thing"), Thing=thing)).generate().client(echo)

    assert client.post("/echo", json={}).json == {"one": 10**23, "many": [10**20]}


def test_read_only_and_write_only_go_one_way(project):
    user = {
        "allOf": [
            record("id", "name", "password", name=TEXT),
            record(id=WHOLE | {"readOnly": True}, password=TEXT | {"writeOnly": True}),
        ]
    }
    team = record(lead=ref("User"))
    generated = project.spec(echo_document(ref("Team"), User=user, Team=team)).generate()
    models = generated.models

    def store(request, _):
        assert request.body.lead == models.UserInput(name="a", password="secret")
        return models.Team(lead=models.User(id=1, name="a"))

    client = generated.client(store)
    sent = {"name": "a", "password": "secret"}
    assert client.post("/echo", json={"lead": sent}).json == {"lead": {"id": 1, "name": "a"}}
    assert client.post("/echo", json={"lead": sent | {"id": 2}}).json["lead"]["id"] == 1
    assert client.post("/echo", json={"lead": {"name": "a"}}).json["field"] == "lead.password"


def test_a_key_spelled_like_a_python_name_cannot_skip_validation(project):
    body = record(userId={"type": "integer", "maximum": 5})
    generated = project.spec(echo_document(body)).generate()

    assert generated.received("POST", "/echo", json={"user_id": 99}).body.user_id is None


@pytest.mark.slow
def test_messages_and_registries_are_typed(project):
    project.spec(
        echo_document({"$ref": "protocol.yaml#/inbound"}),
        errors="{http: {slow_down: {status: 429}}, stream: {agent_error: }}",
        scopes="scopes: {chat: {default: true}, wallet.spend: {sensitive: true}}",
    )
    generated = project.write(
        {
            "spec/v1/protocol.yaml": """
                envelope:
                  required: [v]
                  properties: {v: {const: 1}}
                inbound:
                  ping:
                  hello:
                    payload: {properties: {want: {$ref: "#/$defs/Scope"}}}
                outbound:
                  ping:
                $defs:
                  Scope: {type: string, x-enum-from: scopes}
            """
        }
    ).generate()
    models, scopes = generated.models, generated.module("scopes")
    hello = {"v": 1, "type": "hello", "payload": {"want": "chat"}}

    request = generated.received("POST", "/echo", json=hello)
    refusal = generated.received("POST", "/echo", json=hello | {"payload": {"want": "x"}})

    assert request.body == models.HelloMessage(payload=models.HelloPayload(want="chat"))
    assert refusal.json["field"] == "payload.want"
    assert generated.module("v1.messages").Outbound.__origin__ is models.OutboundPingMessage
    assert list(generated.module("v1.messages").InboundType) == ["ping", "hello"]
    assert generated.module("errors").StreamCode.AGENT_ERROR == "agent_error"
    assert ({"chat"}, {"wallet.spend"}) == (scopes.DEFAULT_SCOPES, scopes.SENSITIVE_SCOPES)
    assert scopes.DESCRIPTIONS.keys() == set(scopes.Scope)
    assert project.lint_findings() == ""
