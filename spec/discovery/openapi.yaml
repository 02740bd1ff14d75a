openapi: 3.2.0
info:
  title: Companion discovery
  version: 1.0.0
  description: How a client finds the authorization server from a URL of the API.
paths:
  /oauth-authorization-server:
    get:
      operationId: getAuthorizationServer
      tags: [metadata]
      summary: Describe the authorization server (RFC 8414).
      x-errors: [unavailable]
      responses:
        "200":
          description: Its endpoints, and what they support.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/AuthorizationServer"}
        "503":
          description: The public URL is not set.
          content:
            application/json:
              schema: {$ref: ../common.yaml#/Error}
  /oauth-protected-resource:
    get:
      operationId: getService
      tags: [metadata]
      summary: Describe the whole service as a resource (RFC 9728).
      x-errors: [unavailable]
      responses:
        "200": {$ref: "#/components/responses/Resource"}
  /oauth-protected-resource/mcp:
    get:
      operationId: getMcp
      tags: [metadata]
      summary: Describe /mcp as a resource.
      x-errors: [unavailable]
      responses:
        "200": {$ref: "#/components/responses/Resource"}
  /oauth-protected-resource/mcp/v1:
    get:
      operationId: getMcpV1
      tags: [metadata]
      summary: Describe /mcp/v1 as a resource.
      x-errors: [unavailable]
      responses:
        "200": {$ref: "#/components/responses/Resource"}
  /oauth-protected-resource/api/companion/mcp:
    get:
      operationId: getApiMcp
      tags: [metadata]
      summary: Describe /api/companion/mcp as a resource.
      x-errors: [unavailable]
      responses:
        "200": {$ref: "#/components/responses/Resource"}
  /oauth-protected-resource/api/v1/companion/mcp:
    get:
      operationId: getApiV1Mcp
      tags: [metadata]
      summary: Describe /api/v1/companion/mcp as a resource.
      x-errors: [unavailable]
      responses:
        "200": {$ref: "#/components/responses/Resource"}
components:
  responses:
    Resource:
      description: The resource, and who gives tokens for it.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Resource"}
  schemas:
    Words:
      type: array
      minItems: 1
      items: {type: string}
    AuthorizationServer:
      type: object
      required:
        - issuer
        - authorization_endpoint
        - token_endpoint
        - registration_endpoint
        - revocation_endpoint
        - scopes_supported
        - response_types_supported
        - response_modes_supported
        - grant_types_supported
        - code_challenge_methods_supported
        - token_endpoint_auth_methods_supported
        - revocation_endpoint_auth_methods_supported
        - authorization_response_iss_parameter_supported
      properties:
        issuer: {type: string}
        authorization_endpoint: {type: string}
        token_endpoint: {type: string}
        registration_endpoint: {type: string}
        revocation_endpoint: {type: string}
        scopes_supported: {$ref: "#/components/schemas/Words"}
        response_types_supported: {$ref: "#/components/schemas/Words"}
        response_modes_supported: {$ref: "#/components/schemas/Words"}
        grant_types_supported: {$ref: "#/components/schemas/Words"}
        code_challenge_methods_supported: {$ref: "#/components/schemas/Words"}
        token_endpoint_auth_methods_supported: {$ref: "#/components/schemas/Words"}
        revocation_endpoint_auth_methods_supported: {$ref: "#/components/schemas/Words"}
        authorization_response_iss_parameter_supported: {type: boolean, const: true}
    Resource:
      type: object
      required: [resource, authorization_servers, scopes_supported, bearer_methods_supported]
      properties:
        resource: {type: string}
        authorization_servers: {$ref: "#/components/schemas/Words"}
        scopes_supported: {$ref: "#/components/schemas/Words"}
        bearer_methods_supported: {$ref: "#/components/schemas/Words"}
