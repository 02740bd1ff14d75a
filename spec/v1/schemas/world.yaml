KindPattern:
  type: string
  minLength: 1
  maxLength: 128
  description: A kind and all below it. `game.event` and `game.event.*` match `game.event.won`.
ContextKind:
  type: object
  required: [kind, mode]
  properties:
    kind: {$ref: "#/KindPattern"}
    mode:
      type: string
      enum: [ambient, trigger]
      description: >-
        A trigger's transient events prompt a message from a salience of 0.5, and an ambient
        kind's never do. A kind declared without a mode does from 0.8.
WorldEvent:
  type: object
  description: >-
    A CloudEvent, which may leave out `specversion`, `id` and `source`. An extension that is null is
    not set.
  required: [type]
  properties:
    specversion: {type: string, enum: ["1.0"], default: "1.0"}
    id: {type: string, minLength: 1, maxLength: 256, description: "Without one, no replay is seen."}
    source: {type: string, minLength: 1, maxLength: 1024, default: app}
    type: {type: string, minLength: 1, maxLength: 128, description: "The kind, as `game.player.hp`."}
    time:
      oneOf: [{type: string, format: date-time}, {type: "null"}]
    data: {description: Any JSON.}
    data_base64:
      type: [string, "null"]
      description: In place of `data`, text or JSON in UTF-8, as base64. Other bytes are refused.
    retained:
      type: [boolean, "null"]
      default: false
      description: True for a current value, which replaces the last of its kind.
    ttl:
      type: [integer, "null"]
      minimum: 0
      description: How many milliseconds it matters for, up to an hour.
    salience:
      description: How much it matters, from 0 to 1. CloudEvents has no fractions, so text will do.
      default: 0.5
      oneOf:
        - {type: number, minimum: 0, maximum: 1}
        - {type: string, pattern: "^(0(\\.[0-9]+)?|1(\\.0+)?)$"}
        - {type: "null"}
    voiceRelevant: {type: [boolean, "null"], default: false, description: Worth saying during a call.}
    voicerelevant:
      type: [boolean, "null"]
      default: false
      description: The same, as CloudEvents spells it.
WorldEvents:
  type: array
  maxItems: 500
  items: {$ref: "#/WorldEvent"}
WorldUpdate:
  type: object
  required: [events]
  properties:
    events: {$ref: "#/WorldEvents"}
    age:
      type: integer
      minimum: 0
      description: How many milliseconds the events waited to be sent. It is taken off each `ttl`.
    order:
      $ref: "#/BatchOrder"
BatchOrder:
  type: object
  description: A retained value is not replaced by one that its sender gave a lower number.
  required: [sender, number]
  properties:
    sender: {type: string, minLength: 1, maxLength: 64, description: New each time an app starts.}
    number: {type: integer, minimum: 0, maximum: 9007199254740991}
Accepted:
  type: object
  required: [ok, accepted, duplicates]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    accepted: {type: integer}
    duplicates: {type: integer, description: How many of those were replays.}
