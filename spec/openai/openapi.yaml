openapi: 3.2.0
info:
  title: Companion model gateway for OpenAI
  version: 1.0.0
  description: Passes calls of OpenAI's API through to the operator's upstream. Each is one turn.
security:
  - token: [gateway]
x-errors: [rate_limited, quota_exhausted, unavailable, invalid_token]
x-max-body-bytes: 67108864
x-error-values:
  error.type:
    401: authentication_error
    402: insufficient_quota
    403: permission_error
    429: rate_limit_error
    4XX: invalid_request_error
    5XX: server_error
paths:
  /chat/completions:
    post:
      operationId: createChatCompletion
      tags: [gateway]
      summary: Complete a chat.
      x-pass-through: true
      requestBody: {$ref: ../gateway.yaml#/Request}
      responses:
        "200": {$ref: ../gateway.yaml#/AnswerOrStream}
        default: {$ref: "#/components/responses/Failure"}
  /models:
    get:
      operationId: listModels
      tags: [gateway]
      summary: List the upstream's models.
      x-pass-through: true
      responses:
        "200": {$ref: ../gateway.yaml#/Answer}
        default: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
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
      required: [error]
      properties:
        error:
          type: object
          required: [message, type, param, code]
          properties:
            message: {type: string}
            type: {type: string}
            param: {type: [string, "null"], default: null}
            code: {type: [string, "null"], default: null}
            hint: {type: string, description: What to do about it.}
