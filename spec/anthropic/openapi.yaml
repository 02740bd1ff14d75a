openapi: 3.2.0
info:
  title: Companion model gateway for Anthropic
  version: 1.0.0
  description: Passes calls of Anthropic's API through to the operator's upstream. Each is one turn.
security:
  - anthropicKey: [gateway]
  - token: [gateway]
x-errors: [rate_limited, quota_exhausted, unavailable, invalid_token]
x-max-body-bytes: 67108864
x-error-values:
  error.type:
    401: authentication_error
    402: billing_error
    403: permission_error
    404: not_found_error
    413: request_too_large
    429: rate_limit_error
    4XX: invalid_request_error
    5XX: api_error
paths:
  /messages:
    post:
      operationId: createMessage
      tags: [gateway]
      summary: Create a message.
      x-pass-through: true
      parameters:
        - {name: anthropic-version, in: header, schema: {type: string}, example: "2023-06-01"}
        - {name: anthropic-beta, in: header, schema: {type: string}}
      requestBody: {$ref: ../gateway.yaml#/Request}
      responses:
        "200": {$ref: ../gateway.yaml#/AnswerOrStream}
        default: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
    anthropicKey: {type: apiKey, in: header, name: x-api-key, description: A Companion token.}
    token: {type: http, scheme: bearer}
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
      required: [type, error]
      properties:
        type: {type: string, const: error}
        error:
          type: object
          required: [type, message]
          properties:
            type: {type: string}
            message: {type: string}
            hint: {type: string, description: What to do about it.}
        request_id: {type: [string, "null"]}
