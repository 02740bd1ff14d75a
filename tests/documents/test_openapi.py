import json

import jsonschema_rs
import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

from apivow.load import load_document
from apivow.load.files import Folder
from apivow.runtime import ApiError
from tests.support.schemas import json_content, record, ref

ERRORS = """
http:
  invalid_request: {status: 400}
  missing_token: {status: 401}
  clash: {status: 409, retry: after_delay, description: Two at once.}
"""
OK = {"200": {"description": "Fine"}}


def published(project):
    document = project.generate().document()
    assert [error.message for error in OpenAPIV31SpecValidator(document).iter_errors()] == []
    assert document["openapi"] == "3.1.0"
    return document


def reloaded(project):
    return load_document(Folder(project.root), "generated/v1/openapi.json").major


def test_what_openapi_3_2_adds_is_valid_3_1_and_reads_back(project):
    project.spec("""
        openapi: 3.2.0
        $self: https://example.com/api.yaml
        info: {title: New, version: 1.0.0}
        servers: [{url: /, name: here}]
        tags: [{name: a, summary: A, kind: nav}, {name: b, parent: a}]
        paths:
          /things:
            query:
              parameters:
                - name: all
                  in: querystring
                  content:
                    application/x-www-form-urlencoded:
                      schema: {properties: {q: {type: string}}}
                - {name: seen, in: cookie, style: cookie, schema: {type: string}}
              responses:
                200:
                  summary: Lines
                  content:
                    application/jsonl: {$ref: '#/components/mediaTypes/Lines'}
            additionalOperations:
              PURGE:
                responses:
                  200:
                    content:
                      text/event-stream:
                        itemSchema:
                          oneOf:
                            - properties: {event: {const: line}, data: {type: string}}
                            - properties:
                                event: {const: count}
                                data: {contentSchema: {type: integer}}
        components:
          mediaTypes:
            Lines:
              itemSchema: {type: integer, xml: {nodeType: text}}
              examples: {one: {dataValue: [1], serializedValue: "1"}}
          securitySchemes:
            device:
              type: oauth2
              deprecated: true
              oauth2MetadataUrl: https://example.com/meta
              flows:
                deviceAuthorization: {deviceAuthorizationUrl: /d, tokenUrl: /t, scopes: {}}
    """)
    published(project)

    def wire(major):
        return {
            each.label: (
                [(p.name, p.location, p.style, p.explode, p.schema) for p in each.parameters],
                each.response_for(200).contents[0].events,
            )
            for each in major.operations
        }

    assert wire(reloaded(project)) == wire(project.load().contract.majors["v1"])


def test_a_stream_is_described_by_whole_events_even_if_the_spec_gave_only_their_data(project):
    stream = {"text/event-stream": {"schema": record("n", n={"type": "integer"})}}
    project.spec({"paths": {"/s": {"get": {"responses": {"200": {"content": stream}}}}}})
    content = published(project)["paths"]["/s"]["get"]["responses"]["200"]["content"]
    schema = content["text/event-stream"]["schema"]
    assert jsonschema_rs.is_valid(schema, {"data": '{"n": 1}'})
    assert schema["properties"]["data"]["contentSchema"]["required"] == ["n"]


def test_slips_that_the_loader_forgives_are_not_published(project):
    project.spec("""
        openapi: 3.0.3
        info: {title: Old, version: 1.0.0}
        security: [API Key: []]
        paths:
          /pets:
            get:
              parameters:
                - {name: gone, in: path, required: true, schema: {type: string}}
                - {name: q, in: query, schema: {type: string, nullable: true}}
                - {name: q, in: query, schema: {type: string, nullable: true}}
              responses:
                200:
                  description: A pet
                  content:
                    application/json:
                      schema:
                        discriminator: {propertyName: kind}
                        oneOf:
                          - $ref: '#/components/schemas/Big Cat'
                          - $ref: '#/components/schemas/Big_Cat'
        components:
          securitySchemes:
            API Key: {type: apiKey, in: header, name: X-Key}
          schemas:
            Big Cat: {required: [kind], properties: {kind: {type: string}}}
            Big_Cat: {required: [kind], properties: {kind: {type: string}}}
    """)
    published(project)
    major = reloaded(project)
    (operation,) = major.operations
    union = operation.response_for(200).contents[0].schema
    assert major.schemas.tags(union).values == (("Big Cat",), ("Big_Cat",))
    assert [major.schemes[name].key for name in operation.security[0]] == ["X-Key"]


@pytest.mark.parametrize("source", ["x-enum-from", "x-extensible-enum-from"])
def test_the_registries_are_folded_in_and_codes_are_open(project, source):
    error = record("message", message={"type": "string"}, code={"type": "string", source: "http"})
    operation = {
        "x-errors": ["clash"],
        "security": [{"oauth": ["write"]}],
        "responses": {**OK, "409": {"description": "Clash", **json_content(ref("Error"))}},
    }
    scheme = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/t", "scopes": {}}}}
    components = {"schemas": {"Error": error}, "securitySchemes": {"oauth": scheme}}
    project.spec(
        {"paths": {"/a": {"post": operation}}, "components": components},
        errors=ERRORS,
        scopes="scopes: {write: {description: Write., sensitive: true}}",
    )
    document = published(project)
    assert document["paths"]["/a"]["post"]["x-error-codes"] == ["missing_token", "clash"]
    assert document["components"]["schemas"]["Error"]["properties"]["code"] == {
        "type": "string",
        "x-extensible-enum": ["clash", "invalid_request", "missing_token"],
    }
    assert document["x-registries"]["errors"]["http"]["clash"]["retry"] == "after_delay"
    assert document["x-registries"]["scopes"]["write"]["sensitive"] is True
    flow = document["components"]["securitySchemes"]["oauth"]["flows"]["clientCredentials"]
    assert flow["scopes"] == {"write": "Write."}
    assert reloaded(project).operations[0].scopes == ("write",)


def test_quota_headers_are_declared_on_each_operation_that_can_answer_429(project):
    shared = {"200": {"$ref": "#/components/responses/Fine"}}
    own = {"description": "Slow down", "headers": {"quota-reset": {"schema": {"type": "string"}}}}
    operations = {"get": {"responses": shared}, "post": {"responses": {**shared, "429": own}}}
    operations["patch"] = {"x-errors": ["slow"], "responses": {**shared, "default": OK["200"]}}
    project.spec(
        {"paths": {"/a": operations}, "components": {"responses": {"Fine": OK["200"]}}},
        errors="http: {slow: {status: 429}}",
        versions="{headers: {quota: Quota}, majors: {v1: {}}}",
    )
    published(project)
    free, limited, by_default = (
        {response.status: [header.name for header in response.headers] for response in op.responses}
        for op in reloaded(project).operations
    )
    assert free == {"200": [], "default": []}
    assert by_default == {"200": limited["200"], "default": limited["200"]}
    assert limited == {
        "200": ["Quota-Limit", "Quota-Remaining", "Quota-Reset"],
        "429": ["quota-reset", "Quota-Limit", "Quota-Remaining"],
        "default": [],
    }


def test_a_deprecated_major_says_so_on_each_operation(project):
    notice = {"since": "2030-01-01", "sunset": "2030-09-01", "link": "https://example.com/v2"}
    versions = {"majors": {"v1": {"status": "deprecated", "deprecation": notice}}}
    project.spec({"paths": {"/a": {"get": {"responses": OK}}}}, versions=json.dumps(versions))
    document = published(project)
    operation = document["paths"]["/a"]["get"]
    assert (operation["deprecated"], operation["x-deprecation"]) == (True, notice)
    assert document["x-majors"]["v1"] == {"status": "deprecated", "deprecation": notice}


TEXT = {"type": "string"}
USUAL = json_content(record("message", message=TEXT, hint=TEXT))
STRICT = json_content(record("message", "code", message=TEXT, code={"enum": ["clash"]}))
NUMBERS = json_content(record("n", n={"type": "integer"}))


@pytest.mark.parametrize(
    "responses",
    [
        OK,
        {**OK, "409": USUAL},
        {**OK, "409": {}, "5XX": USUAL},
        {**OK, "409": NUMBERS, "400": USUAL},
        {**OK, "4XX": STRICT},
        {**OK, "default": {"content": {"text/html": {}}}},
        {"default": {}},
        {"default": NUMBERS, "400": USUAL},
    ],
)
def test_every_error_that_the_server_sends_is_described(project, responses):
    limit = {"name": "limit", "in": "query", "schema": {"type": "integer"}}
    operation = {"tags": ["a"], "parameters": [limit], "responses": responses}
    generated = project.spec({"paths": {"/a": {"get": operation}}}, errors=ERRORS).generate()
    document, clash = published(project), generated.module("errors").Clash
    raised = [clash(), clash(hint=5, title=5), ApiError(status=418), RuntimeError()]

    def fail(request, _context):
        raise raised[request.limit]

    answers = [generated.client(fail).get(f"/a?limit={each}") for each in (0, 1, 2, 3, "x")]
    answers.append(generated.client().get("/a"))
    if responses.get("409") == {}:
        reply = generated.api("a").GetA409()
        answers.append(generated.client(lambda *_: reply).get("/a"))
    assert [each.status_code for each in answers[:6]] == [409, 409, 418, 500, 400, 501]
    described = document["paths"]["/a"]["get"]["responses"]
    for answer in answers:
        keys = (str(answer.status_code), f"{answer.status_code // 100}XX", "default")
        response = next(described[key] for key in keys if key in described)
        schema = response["content"][answer.headers["content-type"]]["schema"]
        jsonschema_rs.validate({**schema, "components": document["components"]}, answer.json)
