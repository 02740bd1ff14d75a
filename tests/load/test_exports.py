"""What frameworks and clouds really export."""

import pytest

from apivow.contract.validators import Validators
from tests.support.schemas import echo_document, record, ref


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"\A[a-z]+\Z", "ab", "ab1"),
        (r"^{[a-z]{2}}$", "{ab}", "ab"),
        (r"^[^\0]*$", "0", "\0"),
        (r"^[\u0020-\uD7FF\uD800\uDC00-\uDBFF\uDFFF]*$", "a\U0001f600", "\n"),
        (r"^[\p{L}\p{N}]{1,4096}$", "é" * 4096, "é" * 4097),
        (r"^[\p{L}\p{N}]{1,4096}$", "é", "é!"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_pattern_of_another_engine_is_enforced(project, pattern, good, bad):
    project.spec(echo_document(ref("Text"), Text={"type": "string", "pattern": pattern}))
    schemas = project.load().contract.majors["v1"].schemas

    validator = Validators(schemas).validator(schemas.components["Text"])

    assert (validator.is_valid(good), validator.is_valid(bad)) == (True, False)


@pytest.mark.parametrize(
    "url", ["http://[host]:8080/v1", "//host/v1?a=/b", "host:80/v1", "/v1/", "./v1", "{root}/v1"]
)
def test_the_prefix_is_the_path_of_any_server(project, url):
    assert project.spec({"servers": [{"url": url}]}).load().contract.majors["v1"].prefix == "/v1"


def test_an_api_key_may_keep_the_keys_of_a_bearer_scheme(project):
    key = {"type": "apiKey", "in": "header", "name": "X-Key", "scheme": "Bearer"}

    loaded = project.spec({"components": {"securitySchemes": {"key": key}}}).load()

    assert loaded.contract.majors["v1"].schemes["key"].key == "X-Key"


def test_a_discriminator_may_be_a_name_alone(project):
    pet = record("kind", kind={"type": "string"}) | {"discriminator": "kind"}
    dog = {"allOf": [ref("Pet"), record(barks={"type": "boolean"})]}
    generated = project.spec(echo_document(ref("Pet"), Pet=pet, Dog=dog)).generate()

    assert generated.received("POST", "/echo", json={"kind": "Dog", "barks": True}).body.barks


def test_operations_under_extension_keys_are_not_dropped_silently(project):
    loaded = project.spec("""
        paths:
          /any: {x-amazon-apigateway-any-method: {}}
        x-ms-paths:
          /blobs?comp=list: {get: {responses: {200: {description: Fine}}}}
    """).load()

    assert [each.path for each in loaded.contract.majors["v1"].operations] == ["/blobs?comp=list"]
    assert [warning.rule for warning in loaded.warnings] == ["any-method"]


def test_servers_below_the_top_get_one_warning_each(project):
    loaded = project.spec("""
        paths:
          /files:
            servers: [{url: "https://files.example/up"}]
            get: {responses: {200: {description: Fine}}}
            put: {responses: {200: {description: Fine}}}
          /jobs:
            get: {servers: [], responses: {200: {description: Fine}}}
            put: {servers: [{url: /batch}], responses: {200: {description: Fine}}}
    """).load()

    assert [(warning.rule, warning.excerpt[:22]) for warning in loaded.warnings] == [
        ("ignored-servers", 'servers: [{url: "https'),
        ("ignored-servers", "put: {servers: [{url: "),
    ]


@pytest.mark.parametrize(
    ("mapping", "tag"), [({}, "Dog"), ({"cat": "Cat", "dog": "Dog", "eel": "Eel"}, "dog")]
)
def test_a_choice_of_subtypes_has_the_discriminator_of_their_base(project, mapping, tag):
    discriminator = {"propertyName": "kind", "mapping": mapping}
    pet = record("kind", kind={"type": "string"}) | {"discriminator": discriminator}
    subtypes = {name: {"allOf": [ref("Pet"), record(a={})]} for name in ("Cat", "Dog", "Eel")}
    choice = {"oneOf": [ref("Cat"), ref("Dog")]}
    generated = project.spec(echo_document(choice, Pet=pet, **subtypes)).generate()

    body = generated.received("POST", "/echo", json={"kind": tag}).body

    assert type(body) is generated.models.Dog
    assert generated.received("POST", "/echo", json={"kind": "eel"}).json["field"] == "kind"
