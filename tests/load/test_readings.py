"""Slips with one evident reading, and references by URI."""

import httptools
import pytest

from apivow.contract.validators import Validators
from apivow.contract.views import View
from apivow.load.checks import _SERVED_METHODS
from apivow.project.adoption import adopt
from tests.support.drivers import WITH_SDKS
from tests.support.schemas import echo_document, record, ref

TEXT = {"type": "string"}
GONE = {"responses": {"204": {"description": "Gone"}}}


def takes(loaded, name, value):
    schemas = View(loaded.contract.majors["v1"].schemas, "request").schemas
    return Validators(schemas).validator(schemas.components[name]).is_valid(value)


@pytest.mark.parametrize(
    ("top", "own", "target", "reference"),
    [
        ("https://example.com/api/doc", None, None, "https://example.com/api/doc#/$defs/B"),
        ("https://example.com/api/doc", None, None, "doc#/$defs/B"),
        ("https://example.com/api/doc", None, None, "https://example.com/api/b.json"),
        ("https://example.com/api/doc", "s/a", "s/b", "b"),
        (None, "https://example.com/s/a", "https://example.com/s/b", "b"),
        (None, "https://example.com/s/a", "https://example.com/t/b#", "/t/b"),
        (None, "https://example.com/s/a", None, "b.json"),
        (None, None, "urn:example:b", "urn:example:b"),
        (None, None, "b", "b"),
    ],
)
def test_a_reference_by_uri_is_resolved_locally(project, top, own, target, reference):
    a = record(b={"$ref": reference.replace("$defs", "components/schemas")})
    b = TEXT | ({"$id": target} if target else {})
    document = echo_document(ref("A"), A=a | ({"$id": own} if own else {}), B=b)
    project.spec(document | ({"$self": top} if top else {})).write({"spec/v1/b.json": TEXT})
    file = (project.root / "spec/v1/openapi.json").rename(project.root / "spec/v1/theirs.json")

    loaded = project.write(adopt(file).files).load()

    assert [takes(loaded, "A", {"b": value}) for value in ("a", 1)] == [True, False]


@pytest.mark.parametrize("target", ["./models/Dog.yaml", "#/components/schemas/Hound", "Hound"])
def test_a_mapping_that_points_nowhere_is_a_warning(project, target):
    discriminator = {"propertyName": "kind", "mapping": {"cat": "Cat", "dog": target}}
    pet = {"oneOf": [ref("Cat"), ref("Dog")], "discriminator": discriminator}
    cat, dog = (record("kind", key, kind=TEXT, **{key: TEXT}) for key in ("purr", "bark"))
    project.spec(echo_document(ref("Pet"), Pet=pet, Cat=cat, Dog=dog))

    loaded = project.load()

    assert [warning.rule for warning in loaded.warnings] == ["mapping"]
    assert takes(loaded, "Pet", {"kind": "dog", "bark": "a"})
    assert not takes(loaded, "Pet", {"kind": "dog"})


def test_statuses_and_path_parameters_are_published_as_they_are_read(project):
    slip = {"name": "petid", "in": "path", "required": True, "schema": {"type": "integer"}}
    responses = {key: {"description": "x"} for key in ("204 NO_CONTENT", "404_gone", "Default")}
    item = {"parameters": [slip], "delete": {"responses": responses}}
    project.spec({"paths": {"/{owner}/{petId}": item}})

    generated = project.generate()

    request = generated.received("DELETE", "/ann/7")
    published = generated.document()["paths"]["/{owner}/{petId}"]["delete"]
    assert (request.owner, request.pet_id) == ("ann", 7)
    assert [parameter["name"] for parameter in published["parameters"]] == ["owner", "petId"]
    assert {"204", "404", "default"} <= published["responses"].keys()
    assert {"status-key", "path-parameter"} <= {found.rule for found in project.load().warnings}


@pytest.mark.parametrize("keys", [["200, 201"], ["200", "200 OK"], ["2000"]])
def test_a_status_key_with_no_one_reading_is_an_error(project, keys):
    responses = {key: {"description": "x"} for key in keys}

    assert project.spec({"paths": {"/a": {"get": {"responses": responses}}}}).errors()


@pytest.mark.parametrize(
    ("sent", "returned", "warnings"),
    [({"secret": "a"}, {"id": "a"}, 0), ({"id": "a"}, {"id": "a"}, 1), ({}, {"secret": "a"}, 2)],
)
def test_an_example_may_lack_what_does_not_travel_its_way(project, sent, returned, warnings):
    note = record("id", "secret", id=TEXT | {"readOnly": True}, secret=TEXT | {"writeOnly": True})
    request, response = (
        {"content": {"application/json": {"schema": ref("Note"), "example": example}}}
        for example in (sent, returned)
    )
    post = {"requestBody": request, "responses": {"200": response}}
    project.spec({"paths": {"/a": {"post": post}}, "components": {"schemas": {"Note": note}}})

    assert [found.rule for found in project.load().warnings] == ["bad-example"] * warnings


def test_a_method_that_the_server_cannot_parse_is_a_warning(project):
    project.spec({"paths": {"/a": {"additionalOperations": {"LIST": GONE, "COPY": GONE}}}})

    [warning] = project.load().warnings

    assert "`LIST`" in warning.message
    with pytest.raises(httptools.HttpParserError):
        httptools.HttpRequestParser(None).feed_data(b"LIST / HTTP/1.1\r\n\r\n")
    for method in _SERVED_METHODS:
        httptools.HttpRequestParser(None).feed_data(f"{method} / HTTP/1.1\r\n\r\n".encode())


def test_modules_have_ascii_names_whatever_the_tag(project):
    tags = ("Café", "cafe", "用户", "订单")
    paths = {f"/{index}": {"get": GONE | {"tags": [tag]}} for index, tag in enumerate(tags)}
    project.spec({"paths": paths}).write(WITH_SDKS)

    generated = project.generate()

    assert all(file.name.isascii() for file in project.root.rglob("*.py"))
    assert len(list(generated.folder.rglob("_*_resource.py"))) == len(tags)
    assert (project.root / "handlers/cafe.py").exists()
    assert generated.client(lambda *_: None).get("/2").status_code == 204


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```yaml\nopenapi: 3.1.0\n```", "Markdown fence"),
        ("openapi:\xa03.1.0\ninfo: {}", "no-break space on line 1"),
    ],
)
def test_what_pasting_leaves_behind_is_named(project, text, cause):
    [error] = project.spec(text).errors()

    assert cause in error.fix
