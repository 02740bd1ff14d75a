import pytest
from openapi_spec_validator import validate

from tests.support.drivers import WITH_SDKS

SPEC = """
tags: [{name: open}, {name: secret-tag}]
x-tagGroups: [{name: Secret group, tags: [secret-tag]}, {name: Open, tags: [open]}]
security: [secretKey: []]
paths:
  /things:
    get:
      tags: [open]
      security: [oauth: [read]]
      operationId: listThings
      parameters:
        - {name: may, in: query, required: true, schema: {x-enum-from: scopes}}
        - {name: any, in: query, schema: {oneOf: [x-enum-from: scopes, type: array]}}
      callbacks:
        done:
          '{$url}/secret-callback':
            post: {MARK: true, responses: {200: {description: Fine}}}
      responses:
        200:
          description: Fine
          links:
            byId: {operationId: secretDelete}
            byPath: {operationRef: '#/paths/~1secret/get'}
            shared: {$ref: '#/components/links/secretLink'}
          content:
            application/json: {schema: {$ref: '#/components/schemas/Shared'}}
    delete:
      MARK: true
      operationId: secretDelete
      tags: [secret-tag]
      x-errors: [secret_code]
      security: [oauth: [a.secret.scope]]
      responses: {200: {$ref: '#/components/responses/SecretResponse'}}
  /secret:
    summary: A secret path
    parameters: [$ref: '#/components/parameters/SecretParameter']
    get: {MARK: true, responses: {400: {$ref: '#/components/responses/SecretError'}}}
webhooks:
  secretHook:
    post: {MARK: true, responses: {200: {description: Fine}}}
components:
  links:
    secretLink: {operationId: secretDelete}
  parameters:
    SecretParameter: {name: secret, in: query, schema: {type: string}}
  responses:
    SecretResponse:
      description: A secret
      content:
        application/json: {schema: {$ref: '#/components/schemas/Secret'}}
    SecretError:
      description: A secret error
      content:
        application/json: {schema: {properties: {message: {type: string}, secret: {}}}}
  schemas:
    Shared:
      properties:
        closed: {type: array, items: {x-enum-from: scopes}}
        cause: {x-enum-from: http}
        code: {type: string, x-extensible-enum-from: http}
        scope: {type: string, x-extensible-enum-from: scopes}
    Secret: {properties: {shared: {$ref: '#/components/schemas/Shared'}}}
    Unused: {items: {$ref: '#/components/schemas/Secret'}}
  securitySchemes:
    secretKey: {type: apiKey, in: header, name: X-Secret}
    oauth:
      type: oauth2
      flows: {clientCredentials: {tokenUrl: /token, scopes: {read: Read, a.secret.scope: Secret}}}
"""
PROTOCOL = """
outbound:
  hello: {payload: {$ref: 'openapi.yaml#/components/schemas/Shared'}}
"""


@pytest.mark.parametrize("mark", ["x-internal", "x-hidden"])
def test_nothing_of_an_unpublished_operation_is_in_any_document_or_sdk(project, mark):
    project.write(WITH_SDKS).spec(
        SPEC.replace("MARK", mark),
        errors="http: {clash: {status: 409}, secret_code: {status: 409}}",
        scopes="scopes: {read: {}, a.secret.scope: {}}",
    ).write({"spec/v1/protocol.yaml": PROTOCOL})
    validate(project.generate().document())
    for file in ("openapi.json", "asyncapi.json", "reference.html"):
        text = project.read(f"generated/v1/{file}")
        assert [line for line in text.splitlines() if "secret" in line.lower()] == []
        assert all(word in text for word in ("Shared", "clash", "hello"))
    files = [path for path in (project.root / "generated/sdk").rglob("*.*") if path.is_file()]
    text = "".join(path.read_text() for path in files)
    assert "clash" in text
    assert "a.secret.scope" not in text
    assert "secret_code" not in text


def test_no_private_scope_or_code_is_in_a_tools_schemas(project):
    tool = "operationId: listThings\n      x-mcp: {name: things, description: List them.}"
    project.spec(
        SPEC.replace("MARK", "x-internal").replace("operationId: listThings", tool),
        errors="http: {clash: {status: 409}, secret_code: {status: 409}}",
        scopes="scopes: {read: {}, a.secret.scope: {}}",
        mcp="{}",
    ).generate()
    text = project.read("generated/mcp.json")

    assert all(word in text for word in ('"may"', '"closed"', '"read"', '"clash"'))
    assert "secret" not in text
