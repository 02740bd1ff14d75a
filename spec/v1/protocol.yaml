# yaml-language-server: $schema=../../generated/editor/protocol.json
description: The messages of a session. A receiver ignores a type that it does not know.
socket:
  path: /companion/socket
  opening: {type: hello, token_field: token}
  error: {type: control.error, reply_field: replyTo}
  id_field: id
  time_field: ts
  subprotocols: {json: companion.v1.json, protobuf: companion.v1.protobuf}
  stream:
    operation: getEvents
    parameters: {sessionId: session, cursor: cursor}
    constants: {events: true}
    cursor_field: cursor
    ready: hello.ack
    position_field: seq
envelope:
  required: [v, id, ts]
  properties:
    v: {type: integer, const: 1, description: The protocol's version.}
    id: {$ref: ../common.yaml#/Id, description: Chosen by the sender.}
    session: {$ref: ../common.yaml#/Id}
    seq: {type: integer, minimum: 1, description: Its number in the session's event log.}
    ts: {type: integer, description: Unix time in milliseconds. Never a cursor.}
inbound:
  hello:
    description: Opens a session, or resumes one.
    payload: {$ref: schemas/socket.yaml#/Greeting}
  control.ping:
    description: Asks for a `control.ack`, to see that the socket is alive.
  input.text:
    description: Starts a turn.
    scopes: [chat]
    payload: {$ref: schemas/turns.yaml#/Input}
  tool.result:
    description: Answers a `companion.tool_call`.
    scopes: [chat]
    payload: {$ref: schemas/turns.yaml#/ToolResult}
  ui.action:
    description: Says that the user pressed a button or sent a form of a `companion.ui`. Starts a turn.
    scopes: [chat, ui.render]
    payload: {$ref: schemas/ui.yaml#/UiAction}
  context.event:
    description: Says what is happening in the app.
    scopes: [worldstate.write]
    payload: {$ref: schemas/world.yaml#/WorldEvent}
  control.start_call:
    description: Opens a call's window, as `/call` does. Only `/call` gives out a credential.
    scopes: [call]
  control.pair:
    description: Makes the session's visitor the owner's friend, as `/pair` does.
    scopes: [represent:pair]
    payload: {$ref: schemas/representatives.yaml#/PairRequest}
outbound:
  hello.ack:
    description: Answers `hello`.
    payload: {$ref: schemas/sessions.yaml#/HelloAck}
  control.ack:
    description: On the socket, answers a message that succeeded. It is not in the event log.
    payload: {$ref: schemas/socket.yaml#/Ack}
  control.ping:
    description: On the socket, a heartbeat every 15 seconds. It is not in the event log.
  companion.delta:
    description: On the socket, a piece of the reply to an input with `stream`. It is not logged.
    payload: {$ref: schemas/socket.yaml#/TurnDelta}
  companion.message:
    description: What the companion says.
    payload:
      type: object
      required: [text]
      properties:
        text: {type: string}
        replyTo: {$ref: ../common.yaml#/Id, description: The input that it answers.}
        trigger: {type: string, description: The kind of world event that prompted it.}
        refused:
          type: boolean
          description: The model or its provider declined, and `text` says so. The exchange is forgotten.
  companion.tool_call:
    description: Asks the app to run a tool that it declared.
    payload: {$ref: schemas/turns.yaml#/ToolCall}
  companion.ui:
    description: An interface for the app to draw. Only a token with `ui.render` is sent it.
    payload: {$ref: schemas/ui.yaml#/UiView}
  data.activity:
    description: The companion used data. Only a token with `data.activity` is sent it.
    payload: {$ref: schemas/activity.yaml#/DataActivity}
  companion.confirm_request:
    description: A sensitive action waits for approval.
    payload: {$ref: schemas/confirmations.yaml#/Confirmation}
  companion.confirm_result:
    description: A sensitive action was run or denied.
    payload: {$ref: schemas/confirmations.yaml#/Resolution}
  control.call_ready:
    description: A voice call can begin.
    payload: {$ref: schemas/calls.yaml#/CallReady}
  control.call_context:
    description: News that the server cannot send into the call itself, for the client to relay.
    payload: {$ref: schemas/calls.yaml#/CallContext}
  control.error:
    description: Something failed after its request was accepted, or the socket refused a message.
    payload:
      type: object
      required: [code, message]
      properties:
        code: {type: string, x-extensible-enum-from: stream}
        message: {type: string}
        replyTo: {$ref: ../common.yaml#/Id, description: The input or envelope that failed.}
        status: {type: integer, description: "For a refusal, the status that REST would give."}
        field: {type: string, description: The property at fault.}
        retryAfterSec: {type: integer}
        hint: {type: string, description: What to do about it.}
