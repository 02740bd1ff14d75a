# yaml-language-server: $schema=../../generated/editor/protocol.json
description: The messages of a session. A receiver ignores a type that it does not know.
envelope:
  required: [v, id, ts]
  properties:
    v: {type: integer, const: 1, description: The protocol's version.}
    id: {$ref: "schemas.yaml#/Id", description: Chosen by the sender. A repeat is not applied again.}
    session: {$ref: "schemas.yaml#/Id"}
    ts: {type: integer, description: Unix time in milliseconds. Never a cursor.}
inbound:
  hello:
    description: Opens a session, or resumes one.
    payload: {$ref: "schemas.yaml#/Hello"}
outbound:
  hello.ack:
    description: Answers `hello`.
    payload: {$ref: "schemas.yaml#/HelloAck"}
  control.error:
    description: Something failed after its request was accepted.
    payload:
      type: object
      required: [code, message]
      properties:
        code: {type: string, x-extensible-enum-from: stream}
        message: {type: string}
