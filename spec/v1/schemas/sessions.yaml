Cursor:
  type: integer
  minimum: 0
  description: The number of the last event received, or 0.
Hello:
  type: object
  description: When a session is resumed, what is left out stays as it was.
  properties:
    session: {$ref: ../../common.yaml#/Id, description: The session to resume.}
    modalities: {$ref: ../../common.yaml#/Modalities}
    tools:
      type: array
      maxItems: 100
      items: {$ref: "#/Tool"}
      description: What the companion may ask the app to do. Of two with one name, the last counts.
    handles:
      type: array
      maxItems: 100
      items: {type: string, maxLength: 256}
      description: Stored as a hint. It declares no tool.
    contextKinds:
      type: array
      maxItems: 200
      items:
        oneOf:
          - $ref: world.yaml#/KindPattern
          - $ref: world.yaml#/ContextKind
      description: The kinds of world state that the app sends. The last one that matches counts.
    visitor:
      $ref: representatives.yaml#/Visitor
      description: >-
        Opens a session in which the companion speaks for its owner. It needs `represent`. The
        session stays this visitor's for good.
Tool:
  type: object
  required: [name]
  properties:
    name: {type: string, minLength: 1, maxLength: 256}
    description: {type: string, maxLength: 8000, default: ""}
    parameters: {type: object, description: A JSON Schema for the arguments.}
HelloAck:
  type: object
  required: [ok, session, grantedScopes, modalities, resumeCursor, pendingToolCalls]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    session: {$ref: ../../common.yaml#/Id}
    grantedScopes: {$ref: ../../common.yaml#/GrantedScopes}
    modalities: {$ref: ../../common.yaml#/Modalities}
    resumeCursor: {$ref: "#/Cursor", description: The number of the session's newest event.}
    pendingToolCalls:
      type: array
      items: {$ref: turns.yaml#/ToolCall}
    visitor: {$ref: representatives.yaml#/Visitor, description: Present in a visitor's session.}
    owner:
      $ref: ../../common.yaml#/Id
      description: In a visitor's session, the id of its owner, which a proof for pairing names.
Goodbye:
  type: object
  properties:
    callGen:
      type: [integer, "null"]
      description: >-
        The call to end. Null ends none. Left out, whichever is live ends. With the number of an
        earlier call than the last, nothing is ended or given up.
    transcript:
      type: array
      maxItems: 5000
      items: {$ref: "#/Utterance"}
      description: >-
        What to draw memories from, in place of the session's own log. If the session has had a
        call, it is taken as what was said aloud, and the log is read too.
Utterance:
  type: object
  required: [role, text]
  properties:
    role: {type: string, enum: [user, assistant]}
    text: {type: string, maxLength: 32000}
Ended:
  type: object
  required: [ok, abandoned, remembered]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    abandoned: {type: boolean, description: Whether a paused turn was given up.}
    remembered:
      type: integer
      description: The facts stored so far. If the model is slow or down, the rest follow later.
EventPage:
  type: object
  required: [ok, events, cursor]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    events:
      type: array
      items: {$ref: ../protocol.yaml#/outbound}
    cursor: {$ref: "#/Cursor"}
Reconnect:
  type: object
  required: [cursor]
  properties:
    cursor: {$ref: "#/Cursor"}
    code:
      type: string
      x-extensible-enum-from: http
      description: Why the stream closed early, if it did.
EventFrame:
  oneOf:
    - type: object
      required: [event, id, data]
      properties:
        event: {const: message}
        id: {type: string, description: The event's number.}
        data:
          type: string
          contentMediaType: application/json
          contentSchema: {$ref: ../protocol.yaml#/outbound}
    - type: object
      required: [event, data]
      properties:
        event: {const: reconnect}
        data:
          type: string
          contentMediaType: application/json
          contentSchema: {$ref: "#/Reconnect"}
