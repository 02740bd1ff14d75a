import json
import subprocess
from pathlib import Path

import jsonschema_rs
import pytest

from tests.support.projects import REPOSITORY

pytestmark = pytest.mark.outside_tools

PACKAGES = Path(__file__).parent / "node_modules"
COMPANION = REPOSITORY / "generated/v1"
PROTOCOL = """
socket: {path: /socket}
envelope: {properties: {id: {type: string, example: a}}}
inbound:
  a/b: {scopes: [chat], payload: {$ref: '#/$defs/Pair', description: Two.}}
outbound:
  a/b: {retired: true}
  pet:
    payload:
      discriminator: {propertyName: kind}
      dependentRequired: {kind: [name]}
      oneOf: [{properties: {kind: {const: cat}}}, {properties: {kind: {const: dog}}}]
$defs:
  Pair: {type: array, prefixItems: [{type: string}, {type: integer}], items: false}
"""


def asyncapi_flaws(document):
    schema = json.loads((PACKAGES / "@asyncapi/specs/schemas/3.0.0-without-$id.json").read_bytes())
    validator = jsonschema_rs.Draft7Validator(schema, offline=True)
    return [error.message for error in validator.iter_errors(document)]


def operation_ids():
    paths = json.loads((COMPANION / "openapi.json").read_bytes())["paths"]
    nodes = [each for item in paths.values() for each in item.values() if isinstance(each, dict)]
    return [each["operationId"] for each in nodes]


def test_the_companions_asyncapi_fits_the_official_schema():
    document = json.loads((COMPANION / "asyncapi.json").read_bytes())
    assert asyncapi_flaws(document) == []
    assert asyncapi_flaws({**document, "operations": {"a": {"action": "shout"}}})


def test_asyncapi_payloads_keep_their_meaning_in_draft_7(project):
    project.spec({"paths": {}}, versions="majors: {v1: {prefix: /v1}}")
    project.write({"spec/v1/protocol.yaml": PROTOCOL}).generate()
    document = json.loads(project.read("generated/v1/asyncapi.json"))
    assert asyncapi_flaws(document) == []
    channel = document["channels"]["messages"]
    assert channel["address"] == "/v1/socket"
    assert [each["action"] for each in document["operations"].values()] == [
        "receive",
        *["send"] * 2,
    ]

    def fits(message, payload):
        described = channel["messages"][message]
        schema = {"allOf": [described["payload"]], "components": document["components"]}
        envelope = {"type": described["name"], "payload": payload}
        return jsonschema_rs.Draft7Validator(schema).is_valid(envelope)

    pairs = [["a", 1], [1, 1], ["a", 1, 2]]
    assert [fits("ABMessage", each) for each in pairs] == [True, False, False]
    pets = [{"kind": "cat", "name": "Spot"}, {"kind": "cat"}]
    assert [fits("PetMessage", each) for each in pets] == [True, False]


def test_openapi_typescript_takes_every_operation():
    command = [PACKAGES / ".bin/openapi-typescript", COMPANION / "openapi.json"]
    types = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert [name for name in operation_ids() if f'operations["{name}"]' not in types] == []


def test_openapi_python_client_takes_every_operation(tmp_path):
    config = tmp_path / "config.json"
    config.write_text('{"content_type_overrides": {"audio/*": "application/octet-stream"}}')
    tool = ["uv", "tool", "run", "openapi-python-client", "generate", "--fail-on-warning"]
    places = ["--path", COMPANION / "openapi.json", "--output-path", tmp_path / "client"]
    subprocess.run([*tool, *places, "--config", config], check=True)
    assert len(list(tmp_path.glob("client/*/api/*/[!_]*.py"))) == len(operation_ids())
