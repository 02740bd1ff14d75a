"""A key that is dropped on the way may be what chose a branch, or what made a value valid."""

import copy
import json

import pytest

from tests.support.drivers import python_package
from tests.support.projects import Project
from tests.support.schemas import echo, echo_path, record, ref
from tests.support.servers import serving_app

pytestmark = pytest.mark.slow

TEXT, WHOLE, OBJECT = {"type": "string"}, {"type": "integer"}, {"type": "object"}
ID, SECRET = TEXT | {"readOnly": True}, TEXT | {"writeOnly": True}
A_OR_B = {"oneOf": [record(a=TEXT), record(b=TEXT)]}
PETS = [ref("Cat"), ref("Dog")]


def unique(items):
    return {"type": "array", "items": items, "uniqueItems": True}


COMPONENTS = {
    "Cat": record(kind={"const": "Cat", "readOnly": True}, name=TEXT, tagId=ID),
    "Dog": record(kind={"const": "Dog", "readOnly": True}, name=TEXT, tagId=ID),
    "Tree": {"anyOf": [record(a=TEXT, next=ref("Tree")), record(n=WHOLE)]},
    "Row": record(a=TEXT),
    "Note": record(id=ID, a=TEXT),
    "Login": record(password=SECRET, a=TEXT),
}
SCHEMAS = {
    "tree": ref("Tree"),
    "nested": {"anyOf": [record(b=TEXT), record(e={"oneOf": [record(id=ID), OBJECT]}, c=TEXT)]},
    "wider": {"anyOf": [record(c=record(a=TEXT)), record(c=OBJECT, e=record(id=ID))]},
    "null_id": {"anyOf": [record(id=ID, a=TEXT, meta=OBJECT), record(b=TEXT)]},
    "overlap": {"anyOf": [record(e=A_OR_B, c=TEXT), record(e=record(z=TEXT))]},
    "either": A_OR_B,
    "one_pet": {"oneOf": PETS},
    "any_pet": {"anyOf": PETS},
    "tagged_pet": {"oneOf": PETS, "discriminator": {"propertyName": "kind"}},
    "filled": ref("Row") | {"minProperties": 2},
    "filled_note": ref("Note") | {"minProperties": 2},
    "filled_login": ref("Login") | {"minProperties": 2},
    "rows": unique(ref("Row")),
    "notes": unique(ref("Note")),
    "logins": unique(ref("Login")),
    "coded": unique(record(code=TEXT | {"format": "password"})),
    "further": record(a=TEXT) | {"additionalProperties": unique(ref("Row"))},
}


def box(name):
    return f"{name.title().replace('_', '')}Box"


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    boxes = {box(name): record("value", value=schema) for name, schema in SCHEMAS.items()}
    paths = {f"/{name}": echo_path(ref(box(name))) for name in SCHEMAS}
    for name in SCHEMAS:
        paths[f"/{name}"]["post"] |= {"operationId": name, "x-sdk-name": f"echo.{name}"}
    project = Project(tmp_path_factory.mktemp("deciding"))
    project.write({"pyproject.toml": "[tool.apivow]\ntypescript_sdk = false\n"})
    majors = "{v1: {prefix: /v1, status: stable}, v2: {prefix: /v2, status: draft}}"
    document = {"paths": paths, "components": {"schemas": COMPONENTS | boxes}}
    project.spec(document, versions=f"{{implemented: v1, majors: {majors}}}")
    project.write({"spec/v2/openapi.json": project.read("spec/v1/openapi.json")})
    return project.generate()


def received(generated, name, value, major="v1"):
    return generated.received("POST", f"/{major}/{name}", json={"value": value}).body.value


def answer(generated, name, value, handler=echo):
    response = generated.client(handler).post(f"/v1/{name}", json={"value": value})
    return response.json["value"] if response.status_code == 200 else response.status_code


def answering(generated, name, value):
    return lambda *_: getattr(generated.models, box(name)).model_validate({"value": value})


@pytest.mark.parametrize("major", ["v1", "v2"])
@pytest.mark.parametrize(
    ("name", "sent", "kept"),
    [
        ("nested", {"e": {"id": None}, "c": "c"}, {"e": {"id": None}, "c": "c"}),
        ("wider", {"c": {"a": "a", "x": 1}, "e": {"id": 1}}, {"c": {"a": "a"}, "e": {}}),
        ("null_id", {"id": None, "a": "a", "meta": {"x": 1}}, {"a": "a", "meta": {"x": 1}}),
    ],
)
def test_branches_are_those_of_the_value_as_it_was_sent(generated, name, sent, kept, major):
    assert received(generated, name, sent, major).model_dump() == kept


@pytest.mark.parametrize("major", ["v1", "v2"])
@pytest.mark.parametrize("name", ["one_pet", "any_pet", "tagged_pet"])
def test_a_read_only_key_chooses_the_member_in_every_major(generated, name, major):
    for kind in ("Cat", "Dog"):
        pet = received(generated, name, {"kind": kind, "name": "n"}, major)
        assert pet == getattr(generated.models, f"{kind}Input")(name="n")


def test_a_read_only_key_counts_in_another_major(generated):
    notes = received(generated, "notes", [{"id": "1"}, {"id": "2"}], "v2")

    assert notes == [generated.models.NoteInput()] * 2


def test_the_python_sdk_sends_what_decides_and_converts_nothing(generated):
    seen = []

    def note(request, _):
        seen.append(request.body.value)
        return getattr(generated.models, type(request.body).__name__.removesuffix("Input"))(
            value=generated.models.Dog(kind="Dog") if seen[1:] else request.body.value
        )

    with (
        serving_app(generated.app(note)) as server,
        python_package(generated).Client(str(server.base_url), http_client=server) as sdk,
    ):
        bodies = []
        server.event_hooks["request"].append(lambda request: bodies.append(request.content))
        sdk.echo.tree(value={"n": "5", "next": {"a": None}})
        for method in (sdk.echo.one_pet, sdk.echo.tagged_pet):
            method(value=method(value={"kind": "Dog", "tag_id": "1"}).value)

    assert json.loads(bodies[0])["value"]["n"] == "5"
    assert [json.loads(body) for body in bodies[1:]] == [{"value": {"kind": "Dog"}}] * 4
    assert seen[1:] == [generated.models.DogInput()] * 4


def test_a_branch_keeps_its_keys_when_a_union_in_it_has_lost_what_decided(generated):
    assert answer(generated, "overlap", {"e": {"b": 1}, "c": "c"}) == {"e": {}, "c": "c"}


@pytest.mark.parametrize(
    "copied", [lambda body: body, copy.deepcopy, lambda body: body.model_copy(deep=True)]
)
@pytest.mark.parametrize(
    ("name", "sent", "back"),
    [
        ("either", {"b": 1, "x": 1}, {"b": 1}),
        ("filled", {"a": "a", "x": 1, "y": 1}, {"a": "a", "x": 1}),
        ("rows", [{"x": 1, "y": 1}, {"x": 2, "y": 1}], [{"x": 1}, {"x": 2}]),
        ("rows", [{"a": "a", "x": 1}, {"x": 2}], [{"a": "a"}, {}]),
        ("further", {"z": [{"x": 1}, {"x": 2}]}, {"z": [{"x": 1}, {"x": 2}]}),
        ("coded", [{"x": 1}, {"x": 2}], [{}, {}]),
    ],
)
def test_an_echo_and_its_copies_can_be_sent(generated, name, sent, back, copied):
    assert answer(generated, name, sent, lambda request, _: copied(request.body)) == back


def test_a_shallow_copy_remembers_too(generated):
    def copying(request, _):
        return type(request.body)(value=request.body.value.model_copy(update={"a": "a"}))

    assert answer(generated, "either", {"b": 1}, copying) == {"a": "a", "b": 1}


@pytest.mark.parametrize(
    ("name", "sent", "back"),
    [
        ("filled_login", {"a": "a", "password": "p"}, {"a": "a"}),
        ("filled_note", {"a": "a", "id": "1"}, {"a": "a"}),
        ("logins", [{"password": "p"}, {"password": "q"}], [{}, {}]),
        ("notes", [{"id": "1"}, {"id": "2"}], [{}, {}]),
    ],
)
def test_a_response_may_lack_a_hidden_key_that_counted(generated, name, sent, back):
    assert answer(generated, name, sent, answering(generated, name, back)) == back


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("filled", {"a": "a"}),
        ("filled_login", {}),
        ("filled_note", {"id": "1"}),
        ("rows", [{"a": "a"}] * 2),
        ("notes", [{"id": "1"}] * 2),
    ],
)
def test_a_shortfall_that_no_dropped_key_explains_is_refused(generated, name, value):
    sent = [] if isinstance(value, list) else {"x": 1, "y": 1}

    assert answer(generated, name, sent, answering(generated, name, value)) == 500
