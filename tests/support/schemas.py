"""Small documents, for tests that are about one schema."""


def json_content(schema):
    return {"content": {"application/json": {"schema": schema}}}


def echo_path(schema):
    """Takes the schema as a body, and answers with it."""
    return {
        "post": {
            "tags": ["echo"],
            "requestBody": {"required": True, **json_content(schema)},
            "responses": {"200": {"description": "The same", **json_content(schema)}},
        }
    }


def echo_document(schema, **components):
    return {"paths": {"/echo": echo_path(schema)}, "components": {"schemas": components}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def record(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def echo(request, _context):
    return request.body


KEYS = ["a", "b", "cD"]
SCALARS = [None, True, False, 0, 1, 2.0, 2.5, "", "x", "5", "true", "2027-01-01"]
LEAVES = [
    True,
    *({"type": name} for name in ("null", "boolean", "integer", "number", "string", "object")),
    {"type": "string", "format": "date"},
    {"type": "string", "minLength": 2},
    {"type": "integer", "minimum": 1},
    {"type": ["string", "null"]},
    {"const": "x"},
    {"const": "5"},
    {"enum": [0, True, "x"]},
]


def any_schema(rng, depth, earlier):
    def inner():
        return any_schema(rng, depth - 1, earlier)

    kind = rng.choice(["leaf", "ref", "array", "object", "object", "anyOf", "oneOf", "allOf"])
    if not depth or kind == "leaf" or (kind == "ref" and not earlier):
        return rng.choice(LEAVES)
    if kind == "ref":
        return ref(f"S{rng.randrange(earlier)}")
    if kind == "array":
        return {"type": "array", "items": inner()}
    if kind != "object":
        return {kind: [inner(), inner()]}
    schema = {"type": "object", "properties": {key: inner() for key in rng.sample(KEYS, 2)}}
    schema["required"] = rng.sample(KEYS, rng.randrange(2))
    extra = rng.choice([None, None, None, "additionalProperties", "anyOf", "oneOf"])
    if extra:
        schema[extra] = [inner(), inner()] if extra.endswith("Of") else rng.choice([False, inner()])
    return schema
