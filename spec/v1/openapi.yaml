openapi: 3.2.0
info:
  title: Companion API
  version: 1.0.0
  description: Embed an AI companion that chats, remembers, and follows what happens in your app.
security:
  - token: []
paths:
  /version:
    get:
      operationId: getVersion
      tags: [service]
      summary: Read the software's release.
      security: []
      responses:
        "200":
          description: The release.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Version"}
  /ping:
    get:
      operationId: ping
      tags: [service]
      summary: Check that the process is alive.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Done"}
  /health:
    get:
      operationId: getHealth
      tags: [service]
      summary: Check that the service can reach its database.
      security: []
      x-errors: [unavailable]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        # The error body is declared once. apivow gives it to every other refusal.
        "503": {$ref: "#/components/responses/Error"}
  /companion/openapi.json:
    get:
      operationId: getOpenapi
      tags: [service]
      summary: Read this document.
      security: []
      x-serves: openapi.json
      responses:
        "200":
          description: The OpenAPI document.
          content:
            application/json:
              schema: {type: object}
  /companion/keys:
    get:
      operationId: listKeys
      tags: [keys]
      summary: List the user's live keys.
      x-errors: [forbidden, unavailable]
      responses:
        "200":
          description: The keys, oldest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/KeyList"}
    post:
      operationId: createKey
      tags: [keys]
      summary: Make a key for an app.
      description: It can be no wider than the caller's token, and cannot manage keys itself.
      x-errors: [forbidden, missing_scope, unavailable]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/KeyRequest"}
      responses:
        "200":
          description: The key, and its token.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/NewKey"}
  /companion/keys/{keyId}:
    delete:
      operationId: revokeKey
      tags: [keys]
      summary: Revoke a key.
      x-errors: [forbidden, not_found, unavailable]
      parameters:
        - {name: keyId, in: path, required: true, schema: {$ref: "schemas.yaml#/Id"}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
  /companion/session:
    post:
      operationId: openSession
      tags: [sessions]
      summary: Open a session.
      x-errors: [unavailable]
      requestBody:
        content:
          application/json:
            schema: {$ref: "schemas.yaml#/Hello"}
      responses:
        "200":
          description: The session.
          content:
            application/json:
              schema: {$ref: "schemas.yaml#/HelloAck"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: A token that starts with `pchy_`.}
  responses:
    Done:
      description: It is done.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Done"}
    Error:
      description: The request failed.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
  schemas:
    Done:
      type: object
      required: [ok]
      properties:
        ok: {$ref: "schemas.yaml#/Ok"}
    Error:
      type: object
      required: [ok, error]
      properties:
        ok: {type: boolean, const: false}
        error: {type: string}
        code: {type: string, x-extensible-enum-from: http}
        field: {type: string}
        retryAfterSec: {type: integer}
        hint: {type: string}
    Version:
      type: object
      required: [ok, server_version]
      properties:
        ok: {$ref: "schemas.yaml#/Ok"}
        server_version: {type: string}
    KeyRequest:
      type: object
      properties:
        name: {type: string, maxLength: 100, default: ""}
        scopes:
          type: array
          items: {type: string, x-enum-from: scopes}
        modalities:
          type: array
          items: {$ref: "schemas.yaml#/Modality"}
    Key:
      type: object
      required: [id, name, scopes, modalities]
      properties:
        id: {$ref: "schemas.yaml#/Id"}
        name: {type: string}
        scopes:
          type: array
          items: {type: string, x-extensible-enum-from: scopes}
        modalities:
          type: array
          items: {$ref: "schemas.yaml#/Modality"}
    KeyList:
      type: object
      required: [ok, keys]
      properties:
        ok: {$ref: "schemas.yaml#/Ok"}
        keys:
          type: array
          items: {$ref: "#/components/schemas/Key"}
    NewKey:
      type: object
      required: [ok, token, key]
      properties:
        ok: {$ref: "schemas.yaml#/Ok"}
        token: {type: string, description: Shown this once.}
        key: {$ref: "#/components/schemas/Key"}
