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


def array(items=True, **keywords):
    return {"type": "array", "items": items, **keywords}


def echo(request, _context):
    return request.body
