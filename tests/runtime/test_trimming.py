"""`App.trim_body`."""

import pytest
from falcon.testing import TestClient

SPEC = """
openapi: 3.1.0
info: {title: Test, version: 1.0.0}
paths:
  /chat:
    post:
      tags: [t]
      operationId: chat
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Chat'}}}
      responses: {"204": {description: Done}}
components:
  schemas:
    Chat:
      type: object
      required: [lineItems]
      properties:
        lineItems:
          type: array
          items: {type: object, required: [count], properties: {count: {type: integer}}}
"""


@pytest.fixture(scope="module")
def generated(module_project):
    return module_project.spec(SPEC).generate()


def test_a_body_is_validated_whole_and_built_from_what_is_kept(generated):
    seen = []
    trimmed, plain = (generated.app(lambda request, _: seen.append(request.body)) for _ in range(2))
    trimmed.trim_body(generated.models.Chat, lambda chat: {"lineItems": chat["lineItems"][-1:]})

    def post(app, *counts):
        body = {"lineItems": [{"count": count} for count in counts]}
        return TestClient(app).simulate_post("/chat", json=body).status_code

    statuses = post(trimmed, 1, 2), post(trimmed, 1, 3.0), post(trimmed, "", 2), post(plain, 1, 2)
    assert statuses == (204, 204, 400, 204)
    assert [[item.count for item in chat.line_items] for chat in seen] == [[2], [3], [1, 2]]


def test_only_a_model_can_be_trimmed(generated):
    with pytest.raises(TypeError, match="not a model"):
        generated.app().trim_body(list[generated.models.Chat], list)
