Input:
  type: object
  required: [text]
  properties:
    text: {type: string, minLength: 1, maxLength: 32000}
    id:
      $ref: ../../common.yaml#/Id
      description: Makes a retry safe. A repeat gets the first answer, or carries on a failed turn.
    stream: {type: boolean, default: false}
    instructions:
      type: string
      maxLength: 8000
      description: For this turn alone. Needs `chat.instructions`.
    images:
      type: array
      maxItems: 4
      items:
        type: string
        pattern: ^data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/]+={0,2}$
      description: Data URLs, of at most 5 MiB each once decoded. Needs `files`.
ToolCall:
  type: object
  required: [id, name, args]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    name: {type: string, description: As the app declared it.}
    args: {type: string, description: "The model's JSON, unparsed."}
ToolResult:
  type: object
  required: [callId]
  properties:
    callId: {$ref: ../../common.yaml#/Id}
    ok: {type: boolean, default: true}
    result: {description: "Any JSON, for the model to read."}
Usage:
  type: object
  description: Sums over the whole turn. Absent from a repeat, or if the provider gives no counts.
  required: [promptTokens, completionTokens, cachedTokens]
  properties:
    promptTokens: {type: integer}
    completionTokens: {type: integer}
    cachedTokens: {type: integer}
    reasoningTokens: {type: integer, description: Part of `completionTokens`.}
    model: {type: string}
Duplicate:
  type: boolean
  default: false
  description: Whether this answers a repeat, which changed nothing.
Replied:
  type: object
  description: The turn is over.
  required: [ok, kind, seq, text, envelope]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    kind: {type: string, const: message}
    seq: {type: integer, description: The message's number in the event log.}
    text: {type: string}
    envelope: {$ref: ../protocol.yaml#/outbound/companion.message}
    usage: {$ref: "#/Usage"}
    confirmations:
      type: array
      items: {$ref: confirmations.yaml#/Confirmation}
      description: The session's actions that were waiting for approval, if any.
    views: {$ref: ui.yaml#/UiViews}
    duplicate: {$ref: "#/Duplicate"}
Paused:
  type: object
  description: The turn waits for a result for each of these calls.
  required: [ok, kind, calls]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    kind: {type: string, const: paused}
    calls:
      type: array
      items: {$ref: "#/ToolCall"}
    text: {type: string, description: What the companion said as it made the calls.}
    views: {$ref: ui.yaml#/UiViews}
    duplicate: {$ref: "#/Duplicate"}
Abandoned:
  type: object
  description: Answers a repeat for a turn that will never have a reply.
  required: [ok, kind]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    kind: {type: string, const: abandoned}
    duplicate: {$ref: "#/Duplicate"}
Forwarded:
  type: object
  description: The tool was called in a voice call, where the companion will answer aloud.
  required: [ok, kind]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    kind: {type: string, const: forwarded}
    duplicate: {$ref: "#/Duplicate"}
Answer:
  x-extensible-union: true
  oneOf:
    - $ref: "#/Replied"
    - $ref: "#/Paused"
    - $ref: "#/Abandoned"
    - $ref: "#/Forwarded"
Delta:
  type: object
  description: A piece of the reply. The text in `done` is the one that counts.
  required: [text]
  properties:
    text: {type: string}
TurnOutcome:
  oneOf:
    - $ref: "#/Answer"
    - $ref: ../../common.yaml#/Error
TurnFrame:
  oneOf:
    - type: object
      required: [event, data]
      properties:
        event: {const: delta}
        data:
          type: string
          contentMediaType: application/json
          contentSchema: {$ref: "#/Delta"}
    - type: object
      required: [event, data]
      properties:
        event: {const: done}
        data:
          type: string
          contentMediaType: application/json
          contentSchema: {$ref: "#/TurnOutcome"}
