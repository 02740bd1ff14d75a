import datetime as dt
import inspect
import re

import pytest

from tests.support.commands import passes
from tests.support.projects import Project
from tests.support.schemas import echo, echo_document, json_content, record, ref

TEXT = {"type": "string"}
NASTY = 'a """ b \\ c \\N{x} */ </script> {{ 1 }} {% x %} \u2028 \u202e \0 \r # noqa "'
SCHEMA_NAMES = ["Field", "BaseModel", "Any", "Error", "Literal", "None", "list", "3d", "a.b", "猫"]
PROPERTIES = [
    *("class", "_id", "id", "model_config", "+1", "-1", "userId", "user_id", "UserID", "", "$"),
    *("list", "str", "json", "copy", "self", "dt", "Field", "__init__", "名前", "ﬁx", "fix", "2fa"),
]


def class_names(project):
    return set(re.findall(r"^class (\w+)", project.read("generated/v1/models.py"), re.MULTILINE))


@pytest.mark.slow
def test_awkward_names_and_text_give_working_clean_code(project):
    nasty = {"type": "string", "description": NASTY, "enum": [NASTY, "b"], "default": NASTY}
    thing = record(
        date={"type": "string", "format": "date"},
        days={"type": "array", "items": {"type": "string", "format": "date"}},
        nasty=nasty,
        **dict.fromkeys(PROPERTIES, TEXT),
        **{f"of {name}": ref(name) for name in SCHEMA_NAMES},
    )
    schemas = {name: record(value=TEXT) for name in SCHEMA_NAMES}
    document = echo_document(ref("Thing"), Thing=thing | {"description": NASTY}, **schemas)
    operation = document["paths"]["/echo"]["post"]
    operation |= {"summary": NASTY, "description": NASTY, "operationId": "import"}
    operation["parameters"] = [
        {"name": name, "in": place, "schema": nasty, "description": NASTY}
        for name in ("body", "class", "models", "X-Id", "x_id")
        for place in ("query", "cookie")
    ]
    for tag in ("app", "models", "class", "Context", "2", "test", "site-packages", NASTY):
        document["paths"][f"/{len(document['paths'])}"] = {"get": {"tags": [tag]}}
    registries = {"errors": {"http": {"api_error": {"status": 400, "description": NASTY}}}}
    registries["scopes"] = {"scopes": {"a.b": {"description": NASTY}, "a:b": {}, "name": {}}}
    project.write({f"spec/{name}.json": content for name, content in registries.items()})
    generated = project.spec(document).generate()

    body = {
        "date": "2027-01-01",
        "days": ["2027-01-02"],
        **{name: f"for {name}" for name in PROPERTIES},
        **{f"of {name}": {"value": name} for name in SCHEMA_NAMES},
    }
    assert generated.client(echo).post("/echo", json=body).json == body | {"nasty": NASTY}
    request = generated.received("POST", "/echo", json=body)
    thing = request.body
    assert (thing.date, thing.class_, thing.plus_1) == (dt.date(2027, 1, 1), "for class", "for +1")
    assert (thing.userId, thing.user_id, thing.id_) == ("for userId", "for user_id", "for _id")
    assert request.body_query == NASTY
    assert inspect.getdoc(generated.models.Thing).strip() == NASTY
    assert generated.document()["components"]["schemas"]["Thing"]["description"] == NASTY
    assert generated.module("errors").ApiErrorError().message == NASTY
    assert len(generated.module("scopes").Scope) == 3
    assert project.lint_findings() == ""
    passes(project.run("handlers.app", module="runpy"))


def test_names_that_collide_stay_put_when_a_schema_is_added(tmp_path):
    schemas = {
        "Pet": record(owner=record(inline=TEXT)),
        "PetOwner": record(named=TEXT),
        "pet_owner": record(other=TEXT),
    }
    newcomers = {"Aardvark": record(a=TEXT), "pet-owner": record(b=TEXT), "Pet_": record(c=TEXT)}
    before, after = Project(tmp_path / "before"), Project(tmp_path / "after")
    old = before.spec(echo_document(ref("Pet"), **schemas)).generate().models
    new = after.spec(echo_document(ref("Pet"), **newcomers, **schemas)).generate().models

    assert len(class_names(before)) == 4
    assert list(old.PetOwner.model_fields) == ["named"]
    for name in class_names(before):
        assert list(getattr(new, name).model_fields) == list(getattr(old, name).model_fields)


def test_an_operation_with_no_id_or_tag_is_named_from_its_path(project):
    generated = project.spec("""
        paths:
          /api/v2/pets/{petId}/toys:
            parameters: [{name: petId, in: path, required: true, schema: {type: string}}]
            get: {}
          /: {get: {}}
          /a-b: {get: {tags: [t]}}
          /a_b: {get: {tags: [T]}}
    """).generate()

    assert hasattr(generated.api("pets").PetsApi, "get_api_v2_pets_by_pet_id_toys")
    assert hasattr(generated.api("root").RootApi, "get_root")
    assert len([name for name in vars(generated.api("t").TApi) if name.startswith("get_")]) == 2


def test_union_tags_come_from_const_or_mapping(project):
    mapped = {
        "oneOf": [ref("first-kind"), ref("Field")],
        "discriminator": {
            "propertyName": "kind",
            "mapping": {"1": "first-kind", "uno": "first-kind"},
        },
    }
    constant = {"oneOf": [record("t", t={"const": "x.y"}), record("t", t={"const": "z"})]}
    kinds = {name: record("kind", kind=TEXT) for name in ("first-kind", "Field")}
    generated = project.spec(
        echo_document(ref("Both"), Both=record(m=mapped, c=constant), **kinds)
    ).generate()

    def model_for(**body):
        request = generated.received("POST", "/echo", json=body)
        return type(request.body.m or request.body.c).__name__

    assert model_for(m={"kind": "1"}) == model_for(m={"kind": "uno"}) == "FirstKind"
    assert model_for(m={"kind": "Field"}) == "FieldModel"
    assert model_for(c={"t": "x.y"}) == "BothCXY"
    for class_name in ("FirstKind", "FieldModel"):
        refusal = generated.received("POST", "/echo", json={"m": {"kind": class_name}})
        assert refusal.json["field"] == "m.kind"


def test_a_shared_response_has_one_model_named_after_it(project):
    gone = {"description": "Gone", **json_content(record(since=TEXT))}
    responses = {"410": {"$ref": "#/components/responses/Gone"}}
    paths = {path: {"get": {"responses": responses}} for path in ("/a", "/b")}
    project.spec({"paths": paths, "components": {"responses": {"Gone": gone}}}).generate()

    assert class_names(project) == {"GoneResponse"}
