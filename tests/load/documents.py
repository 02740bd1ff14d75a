"""A document in many files, and one with every part, to be damaged."""

import copy
import json

PETS = {
    "spec/v1/openapi.yaml": """
        openapi: 3.0.3
        info: {$ref: info.yaml}
        paths:
          /pets: {$ref: paths/pets.yaml}
        components:
          schemas:
            Animal: {$ref: "../shared/my pet.yaml"}
    """,
    "spec/v1/info.yaml": "{title: Pets, version: 1.10}",
    "spec/v1/paths/pets.yaml": """
        post:
          parameters: [{$ref: "../parts.yaml#/Limit"}]
          requestBody:
            content: {application/json: {schema: {$ref: ../../shared/my%20pet.yaml}}}
          responses:
            200: {$ref: "../parts.yaml#/Done"}
    """,
    "spec/v1/parts.yaml": """
        Limit: {name: limit, in: query, schema: {type: integer}}
        Done: {description: Done}
    """,
    "spec/shared/my pet.yaml": """
        oneOf: [{$ref: "kinds.yaml#/Cat"}, {$ref: "kinds.yaml#/Dog"}]
        discriminator:
          propertyName: kind
          mapping: {cat: "kinds.yaml#/Cat", dog: "./kinds.yaml#/Dog"}
    """,
    "spec/shared/kinds.yaml": """
        Cat: {required: [kind], properties: {kind: {type: string}, lives: {type: integer}}}
        Dog: {required: [kind], properties: {kind: {type: string}, friend: {$ref: "#/Cat"}}}
    """,
}

WHOLE = json.loads("""{
 "openapi": "3.0.3", "info": {"title": "T", "version": "1"}, "security": [{"k": ["s"]}],
 "servers": [{"url": "https://{h}/v1", "variables": {"h": {"default": "example.com"}}}],
 "paths": {"/a/{id}": {
  "parameters": [{"$ref": "#/components/parameters/Id"}],
  "post": {"operationId": "a", "tags": ["t"], "x-deprecation": {"since": "2027-01-01"},
   "requestBody": {"content": {"multipart/form-data": {
    "schema": {"$ref": "#/components/schemas/A"}, "encoding": {"b": {"style": "form"}},
    "examples": {"e": {"$ref": "#/components/examples/E"}}}}},
   "callbacks": {"c": {"{$url}": {"post": {"responses": {"200": {"description": "x"}}}}}},
   "responses": {"200": {"description": "x", "headers": {"H": {"schema": {"type": "integer"}}},
    "content": {"text/event-stream": {"schema": {"$ref": "#/components/schemas/U"}}}},
    "400": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/B"}}}}}}}},
 "components": {
  "examples": {"E": {"value": {}}},
  "securitySchemes": {"k": {"type": "apiKey", "in": "header", "name": "K"}},
  "parameters": {"Id": {"name": "id", "in": "path", "required": true, "schema": {"enum": ["x"]}}},
  "schemas": {
   "A": {"type": "object", "nullable": true, "required": ["b"], "properties": {
    "b": {"type": "array", "items": {"type": "string", "format": "date"}, "default": []}}},
   "B": {"allOf": [{"$ref": "#/components/schemas/A"}, {"properties": {"message": {}}}]},
   "U": {"oneOf": [{"$ref": "#/components/schemas/A"}, {"$ref": "#/components/schemas/B"}],
    "discriminator": {"propertyName": "b", "mapping": {"a": "A"}}}}}
}""")
GARBAGE = [..., None, True, 0, "", "x", [], [None], [{}], {}, {"$ref": "#"}, {"$ref": 1}, {"a": []}]


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


def damaged(path, garbage):
    holder = document = copy.deepcopy(WHOLE)
    for key in path[:-1]:
        holder = holder[key]
    if garbage is ...:
        del holder[path[-1]]
    else:
        holder[path[-1]] = garbage
    return document
