import pytest
import yaml

from apivow.contract.diagnostics import BadSpec
from apivow.project.adoption import adopt
from tests.cli.adopting import adopted
from tests.support.projects import HEAD, Project


def test_repeated_ids_are_repaired_in_the_overlay(project):
    text = f"""{HEAD}paths:
  /pets: {{get: {{operationId: list}}, post: {{operationId: list, x-pagination: pages}}}}
  /pets/it's: {{$ref: item.yaml}}
  /a: {{$ref: '#/components/pathItems/Shared'}}
  /b: {{$ref: '#/components/pathItems/Shared'}}
components: {{pathItems: {{Shared: {{get: {{operationId: shared}}}}}}}}
"""
    adoption, major = adopted(project, {"api.yaml": text, "item.yaml": "get: {operationId: list}"})

    assert [op.id for op in major.operations] == ["list", "listPost", "listItS", "getA", "getB"]
    assert adoption.files["spec/v1/openapi.yaml"] == text.encode()
    actions = yaml.safe_load(adoption.files["spec/v1/overlay.yaml"])["actions"]
    assert actions[0]["description"] == "The operationId `list` is already that of GET /pets."


def test_an_error_with_no_repair_is_shown_alone_in_the_users_file(project):
    paths = "paths:\n  /a: {get: {operationId: a}}\n  /b: {get: {operationId: a, deprecated: 1}}"

    with pytest.raises(BadSpec, match=r"^api.yaml:5: `deprecated` must be of type boolean.*$"):
        adopted(project, {"api.yaml": HEAD + paths})


@pytest.mark.parametrize(
    ("part", "back"),
    [("../common/pet.yaml", "../api/main.yaml"), ("pet.yaml", "main.yaml"), ("overlay.yaml", "")],
)
def test_files_keep_their_bytes_wherever_their_references_lead(project, part, back):
    main = f"{HEAD}components: {{schemas: {{Id: {{type: integer}}, Pet: {{$ref: {part}}}}}}}"
    pet = f"items: {{$ref: '{back}#/components/schemas/Id'}}" if back else "type: array"

    adoption, major = adopted(project, {"api/main.yaml": main, f"api/{part}": pet}, "api/main.yaml")

    assert {main.encode(), pet.encode()} < set(adoption.files.values())
    assert list(major.document["components"]["schemas"]) == ["Id", "Pet"]


def test_what_will_behave_differently_is_announced_only_where_it_applies(project):
    text = f"""{HEAD}
servers: [{{url: 'https://a.example/{{v}}', variables: {{v: {{default: v1}}}}}}, {{url: /beta}}]
security: [{{key: []}}]
paths:
  /a:
    post:
      requestBody: {{content: {{application/xml: {{schema: {{properties: {{n: {{}}}}}}}}}}}}
  /b:
    servers: [{{url: /files}}]
    get: {{security: [], parameters: [{{name: Authorization, in: header, schema: {{}}}}]}}
  /c: {{get: {{security: [{{nope: []}}]}}}}
components: {{securitySchemes: {{key: {{type: apiKey, in: cookie, name: key}}}}}}
"""
    project.write({"api.yaml": text, "plain.yaml": f"{HEAD}paths: {{}}"})

    said, plain = (
        " ".join(found.text for found in adopt(project.root / name).announcements)
        for name in ("api.yaml", "plain.yaml")
    )

    for words in (
        "served under `/v1`",
        "Nothing is served under `/beta`",
        "`{v}` takes only its default",
        "`servers` of `GET /b` are ignored",
        "No credential for `key`",
        "Nobody can call `GET /c`",
        "Anyone can call `GET /b`",
        "`Authorization` parameter of `GET /b`",
        "another origin gets 403",
        "`application/xml` as bytes",
        "does not declare are dropped",
    ):
        assert (words in said, words in plain) == (True, False), words


def test_swaggers_arrays_that_have_no_style_become_strings(project):
    text = """
        swagger: "2.0"
        parameters:
          Tabs: {name: tabs, in: query, type: array, collectionFormat: tsv, default: [a]}
        paths:
          /a:
            get:
              parameters:
                - $ref: '#/parameters/Tabs'
                - {name: grid, in: query, type: array, items: {type: array}}
                - {name: ids, in: header, type: array, items: {type: integer}}
              responses:
                200:
                  description: It.
                  headers: {X-Seen: {type: array, collectionFormat: pipes, items: {type: string}}}
                  schema: {properties: {headers: {type: array, items: {type: array}}}}
    """
    adoption, major = adopted(project, {"api.yaml": text})

    [operation] = major.operations
    assert [parameter.schema for parameter in operation.parameters] == [
        {"type": "string"},
        {"type": "array", "items": {"type": "string"}},
        {"type": "array", "items": {"type": "integer"}},
    ]
    assert operation.main_response.headers[0].schema == {"type": "string"}
    assert "`tabs`, `grid` and `X-Seen` are strings" in adoption.announcements[0].text


def test_an_action_finds_its_parameter_in_a_reordered_export(project):
    def export(*names):
        named = {"a'b": {"x-ms-client-name": "first"}, "c": {}}
        parameters = [{"name": name, "in": "query", "schema": {}, **named[name]} for name in names]
        operation = {"parameters": parameters, "responses": {"204": {"description": "Done"}}}
        return yaml.safe_load(HEAD) | {"paths": {"/a": {"get": operation}}}

    adopted(project, {"api.json": export("a'b", "c")}, "api.json")
    later = Project(project.root / "new").write({"spec/v1/openapi.json": export("c", "a'b")})

    [operation] = later.load().contract.majors["v1"].operations
    assert [parameter.sdk_name for parameter in operation.parameters] == [None, "first"]
