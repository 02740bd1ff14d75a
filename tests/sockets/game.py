"""A project with a socket, in which nothing is named as the Companion names it."""

DOCUMENT = """
security: [{bearer: []}, {cookie: []}, {key: []}]
paths:
  /ticks:
    get:
      operationId: ticks
      responses:
        "200": {description: ok, content: {text/event-stream: {schema: {type: string}}}}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    cookie: {type: apiKey, in: cookie, name: sid}
    key: {type: apiKey, in: query, name: key}
"""
PROTOCOL = """
socket:
  path: /live
  opening: {type: join, token_field: ticket}
  error: {type: oops, reply_field: about}
  id_field: id
  time_field: at
  max_frame_bytes: 20000
  subprotocols: {json: game.json, protobuf: game.pb}
envelope:
  required: [id]
  properties:
    id: {type: string, minLength: 1}
    at: {type: string, format: date-time}
inbound:
  join: {payload: {properties: {ticket: {type: string}}}}
  move: {scopes: [play], payload: {type: string}}
  echo: {payload: {$ref: "#/$defs/Thing"}}
  unwritten:
  old: {retired: true}
outbound:
  said: {payload: {type: string}}
  echoed: {payload: {$ref: "#/$defs/Thing"}}
  secret: {scopes: [secrets]}
  oops:
    payload:
      required: [message]
      properties: {code: {type: string}, message: {type: string}, about: {type: string}}
$defs:
  Thing:
    description: "A thing.\\n}\\rmessage X {} */ \\\\"
    additionalProperties: true
    properties:
      name: {type: [string, "null"], maxLength: 8}
      count: {type: integer}
      size: {type: number}
      flag: {type: boolean}
      data: {}
      tags: {type: array, items: {type: [string, "null"]}}
      grid: {type: array, items: {type: array, items: {type: integer}}}
      scores: {type: object, additionalProperties: {type: integer}}
      either: {oneOf: [{type: string}, {type: number}, {$ref: "#/$defs/Thing"}]}
      child: {$ref: "#/$defs/Thing"}
      parts: {type: array, items: {$ref: "#/$defs/Thing"}}
      json_fields: {type: integer}
      userId: {type: integer}
      user_id: {type: integer}
      +1: {type: integer}
      message: {type: integer}
      名前: {type: integer}
"""


def write_game(project, protocol=PROTOCOL):
    versions = "majors: {v1: {prefix: /v1, aliases: [/latest]}}"
    return project.spec(DOCUMENT, versions=versions, **{"v1/protocol": protocol})
