# yaml-language-server: $schema=../../generated/editor/protocol.json
description: The messages of a session. A receiver ignores a type that it does not know.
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
    payload: {$ref: schemas/sessions.yaml#/Hello}
  input.text:
    description: Starts a turn.
    scopes: [chat]
    payload: {$ref: schemas/turns.yaml#/Input}
  tool.result:
    description: Answers a `companion.tool_call`.
    scopes: [chat]
    payload: {$ref: schemas/turns.yaml#/ToolResult}
  context.event:
    description: Says what is happening in the app.
    scopes: [worldstate.write]
    payload: {$ref: schemas/world.yaml#/WorldEvent}
  control.start_call:
    description: Opens a call's window, as `/call` does. Only `/call` gives out a credential.
    scopes: [call]
outbound:
  hello.ack:
    description: Answers `hello`.
    payload: {$ref: schemas/sessions.yaml#/HelloAck}
  companion.message:
    description: What the companion says.
    payload:
      type: object
      required: [text]
      properties:
        text: {type: string}
        replyTo: {$ref: ../common.yaml#/Id, description: The input that it answers.}
        trigger: {type: string, description: The kind of world event that prompted it.}
  companion.tool_call:
    description: Asks the app to run a tool that it declared.
    payload: {$ref: schemas/turns.yaml#/ToolCall}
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
    description: Something failed after its request was accepted.
    payload:
      type: object
      required: [code, message]
      properties:
        code: {type: string, x-extensible-enum-from: stream}
        message: {type: string}
        replyTo: {$ref: ../common.yaml#/Id, description: The input whose turn failed.}
