# What the three surfaces of the model gateway share.
Request:
  required: true
  description: The provider's own request. It reaches the upstream byte for byte.
  content:
    application/json:
      schema: {$ref: "#/ProviderObject"}
Answer:
  description: The upstream's answer, byte for byte.
  headers: &headers
    Request-Id: {$ref: "#/RequestId"}
  content:
    application/json:
      schema: {$ref: "#/ProviderObject"}
AnswerOrStream:
  description: The upstream's answer, byte for byte. It is events if the request has `stream`.
  headers: *headers
  content:
    application/json:
      schema: {$ref: "#/ProviderObject"}
    text/event-stream:
      schema: {type: string}
ProviderObject:
  type: object
  description: The provider documents its properties, and the upstream judges them.
  additionalProperties: true
RequestId:
  description: The upstream's own id for the request, if it sends this header.
  schema: {type: string}
ShouldRetry:
  description: "`true` or `false`. The providers' clients obey it, whatever the status."
  schema: {type: string}
RetryAfterMs:
  description: The upstream's `Retry-After`, in milliseconds.
  schema: {type: string}
