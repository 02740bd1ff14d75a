"""A list of which only some items are `readOnly`."""

import pytest

from tests.support.schemas import array, echo, echo_path, record, ref

pytestmark = pytest.mark.slow

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
FIXED = TEXT | {"readOnly": True}
ENTRY = {"oneOf": [ref("Note"), ref("Event")]}


COMPONENTS = {
    "Note": record("text", id=FIXED, text=TEXT),
    "Event": record("event", event=TEXT) | {"readOnly": True},
    "Receipt": record("id", id=FIXED, total=WHOLE) | {"readOnly": True},
    "User": record("kind", kind=TEXT, text=TEXT),
    "System": record("kind", kind=TEXT, text=TEXT) | {"readOnly": True},
    "Choices": record(value=array({"oneOf": [record(a=TEXT), record(b=TEXT), FIXED]})),
    "Pair": array(False, prefixItems=[FIXED, TEXT], minItems=2),
}
SCHEMAS = {
    "feed": array(ENTRY),
    "filled": array(ENTRY, minItems=2),
    "nested": array(array({"anyOf": [FIXED, WHOLE]})),
    "tagged": array(
        {"oneOf": [ref("User"), ref("System")], "discriminator": {"propertyName": "kind"}}
    ),
    "one_of": array({"oneOf": [ref("Note"), ref("Receipt")]}),
    "any_of": array({"anyOf": [ref("Note"), ref("Receipt")]}),
    "pair": ref("Pair"),
    "rest": array(FIXED, prefixItems=[TEXT]),
    "unevaluated": {"type": "array", "prefixItems": [TEXT], "unevaluatedItems": FIXED},
    "containing": array(contains=FIXED, minContains=0),
    "conditional": array(TEXT) | {"if": {"minItems": 2}, "then": {"prefixItems": [FIXED]}},
}
NOTE, EVENT = {"text": "mine"}, {"event": "forged"}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {f"/{name}": echo_path(record(value=schema)) for name, schema in SCHEMAS.items()}
    paths |= {"/whole": echo_path(SCHEMAS["feed"]), "/either": echo_path(ref("Choices"))}
    for name, path in paths.items():
        path["post"]["operationId"] = name[1:]
    majors = "{v1: {prefix: /v1, status: stable}, v2: {prefix: /v2, status: draft}}"
    document = {"paths": paths, "components": {"schemas": COMPONENTS}}
    module_project.spec(document, versions=f"{{implemented: v1, majors: {majors}}}")
    module_project.write({"spec/v2/openapi.json": module_project.read("spec/v1/openapi.json")})
    return module_project.generate()


@pytest.mark.parametrize("major", ["v1", "v2"])
@pytest.mark.parametrize(
    ("name", "sent", "kept"),
    [
        ("feed", [EVENT, NOTE, EVENT, NOTE], [NOTE, NOTE]),
        ("feed", [EVENT, NOTE | {"id": "1", "x": 1}], [NOTE]),
        ("feed", [EVENT], []),
        ("nested", [["1", 2], ["3"]], [[2], []]),
        ("tagged", [{"kind": "System"}, {"kind": "User"}], [{"kind": "User"}]),
        ("one_of", [NOTE, {"total": 1}], [NOTE]),
        ("one_of", [NOTE, {"id": "1"}], [NOTE]),
        ("any_of", [NOTE, {"total": 1}], [NOTE]),
        ("any_of", [NOTE, {"id": "1"}], [NOTE]),
        ("pair", ["1", "mine"], [None, "mine"]),
        ("pair", [None, "mine"], [None, "mine"]),
        ("rest", ["mine", "1", "2"], ["mine"]),
        ("unevaluated", ["mine", "1"], ["mine"]),
        ("containing", ["1", 2], [2]),
        ("conditional", ["mine"], ["mine"]),
    ],
)
def test_only_the_writable_items_arrive(generated, name, sent, kept, major):
    request = generated.received("POST", f"/{major}/{name}", json={"value": sent})

    assert request.body.model_dump() == {"value": kept}


@pytest.mark.parametrize(
    ("name", "sent", "kept"),
    [("filled", [EVENT, NOTE], [NOTE]), ("conditional", ["1", "mine"], [None, "mine"])],
)
def test_a_list_is_judged_as_it_was_sent(generated, name, sent, kept):
    request = generated.received("POST", f"/v1/{name}", json={"value": sent})

    assert request.body.model_dump() == {"value": kept}


def test_a_whole_body_loses_them_too(generated):
    body = generated.received("POST", "/v1/whole", json=[EVENT, NOTE]).body

    assert body == [generated.models.NoteInput(text="mine")]


def test_a_response_keeps_them(generated):
    entries = [generated.models.Event(event="opened"), generated.models.Note(text="mine")]
    response = generated.client(lambda *_: entries).post("/v1/whole", json=[])

    assert response.json == [{"event": "opened"}, NOTE]


def test_an_item_remembers_its_own_deciding_key(generated):
    response = generated.client(echo).post("/v1/either", json={"value": ["1", {"b": 1}]})

    assert response.json == {"value": [{"b": 1}]}
