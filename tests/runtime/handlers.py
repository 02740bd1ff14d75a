"""Handlers that stand in for a project's."""

import json

from tests.support.schemas import echo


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
