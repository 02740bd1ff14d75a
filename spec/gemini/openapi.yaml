openapi: 3.2.0
info:
  title: Companion model gateway for Gemini
  version: 1.0.0
  description: Passes calls of the Gemini API through to the operator's upstream. Each is one turn.
security:
  - geminiKey: [gateway]
  - geminiQueryKey: [gateway]
x-errors: [rate_limited, quota_exhausted, unavailable, invalid_token]
x-max-body-bytes: 67108864
x-error-values:
  error.status:
    401: UNAUTHENTICATED
    402: RESOURCE_EXHAUSTED
    403: PERMISSION_DENIED
    404: NOT_FOUND
    405: UNIMPLEMENTED
    429: RESOURCE_EXHAUSTED
    4XX: INVALID_ARGUMENT
    503: UNAVAILABLE
    504: DEADLINE_EXCEEDED
    5XX: INTERNAL
paths:
  /models/{model}:generateContent:
    post:
      operationId: generateContent
      tags: [gateway]
      summary: Generate content.
      x-pass-through: true
      parameters:
        - $ref: "#/components/parameters/Model"
      requestBody: {$ref: ../gateway.yaml#/Request}
      responses:
        "200": {$ref: ../gateway.yaml#/Answer}
        default: {$ref: "#/components/responses/Failure"}
  /models/{model}:streamGenerateContent:
    post:
      operationId: streamGenerateContent
      tags: [gateway]
      summary: Generate content as a stream.
      x-pass-through: true
      parameters:
        - $ref: "#/components/parameters/Model"
        - {name: alt, in: query, schema: {type: string}, example: sse}
      requestBody: {$ref: ../gateway.yaml#/Request}
      responses:
        "200":
          description: The upstream's answer, byte for byte. It is events with `alt=sse`.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: ../gateway.yaml#/ProviderObject}
            text/event-stream:
              schema: {type: string}
        default: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
    geminiKey: {type: apiKey, in: header, name: x-goog-api-key, description: A Companion token.}
    geminiQueryKey: {type: apiKey, in: query, name: key, description: A Companion token.}
  parameters:
    Model:
      name: model
      in: path
      required: true
      description: It holds nothing that could lead to another path of the upstream.
      schema: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._@-]*$", maxLength: 200}
      example: gemini-2.5-flash
  responses:
    Failure:
      description: The gateway's own error, or the upstream's.
      headers:
        Request-Id: {$ref: ../gateway.yaml#/RequestId}
        Retry-After-Ms: {$ref: ../gateway.yaml#/RetryAfterMs}
        X-Should-Retry: {$ref: ../gateway.yaml#/ShouldRetry}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message, status]
          properties:
            code: {type: integer}
            message: {type: string}
            status: {type: string}
            hint: {type: string, description: What to do about it.}
