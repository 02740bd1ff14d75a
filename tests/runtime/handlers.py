"""Handlers that stand in for a project's, and operations for them to answer."""

import json

from tests.support.schemas import echo, json_content


def raising(error):
    def handler(*_):
        raise error

    return handler


def poster(generated, handler=echo):
    """Posts a value, or bytes of JSON. Gives the body that the handler got, and the response."""
    seen = []

    def handle(request, context):
        seen.append(request.body)
        return handler(request, context)

    client = generated.client(handle)

    def post(name, body):
        seen.clear()
        text = body if isinstance(body, bytes) else json.dumps(body)
        response = client.post(f"/{name}", body=text, content_type="application/json")
        return (seen[0] if seen else None), response

    return post


def taking(schema, *parameters, media_type="application/json"):
    """An operation with this body and these query parameters."""
    body = {"required": True, "content": {media_type: {"schema": schema}}}
    responses = {"200": {"description": "Anything", **json_content({})}}
    queries = [{"name": name, "in": "query", "schema": own} for name, own in parameters]
    return {"requestBody": body, "parameters": queries, "responses": responses}
