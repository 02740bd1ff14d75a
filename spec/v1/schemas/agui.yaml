# As much of AG-UI 1.0 as the Companion reads and sends.
AguiRun:
  type: object
  description: AG-UI's `RunAgentInput`.
  required: [threadId, runId, messages]
  properties:
    threadId:
      type: string
      minLength: 1
      maxLength: 256
      description: A session's id, or any name, for which a session is opened.
    runId: {type: string, minLength: 1, maxLength: 256}
    messages:
      type: array
      items: {$ref: "#/AguiMessage"}
      description: The session keeps its own history, so only what is new is read.
    tools:
      type: array
      maxItems: 100
      items: {$ref: sessions.yaml#/Tool}
      description: They replace the session's.
    context:
      type: array
      maxItems: 100
      items: {$ref: "#/AguiContext"}
      description: Taken as world state. Needs `worldstate.write`.
    state: {description: "Any JSON, taken as `context` is."}
    resume:
      type: array
      maxItems: 100
      items: {$ref: "#/AguiResume"}
    forwardedProps:
      description: Any JSON, of which only `uiAction` is read.
      oneOf:
        - $ref: "#/AguiProps"
        - {type: array, items: {}}
        - type: [string, number, boolean, "null"]
AguiProps:
  type: object
  properties:
    uiAction:
      $ref: ui.yaml#/UiAction
      description: The run's input, in place of the user's messages. Needs `ui.render`.
AguiMessage:
  type: object
  required: [id, role]
  properties:
    id: {type: string}
    role: {type: string, description: "`user`, `assistant`, `tool`, `system` or `developer`. Others are ignored."}
    content:
      oneOf:
        - type: string
        - type: array
          items: {$ref: "#/AguiPart"}
        - type: object
        - type: "null"
    toolCalls:
      type: array
      items:
        type: object
        required: [id]
        properties:
          id: {type: string}
    toolCallId: {type: string}
    error: {type: string}
AguiPart:
  type: object
  required: [type]
  properties:
    type: {type: string, description: "`text`, or `image` with a `data` source."}
    text: {type: string}
    source:
      type: object
      required: [type, value]
      properties:
        type: {type: string}
        value: {type: string}
        mimeType: {type: string}
AguiContext:
  type: object
  required: [description, value]
  properties:
    description: {type: string}
    value: {type: string}
AguiResume:
  type: object
  required: [interruptId, status]
  properties:
    interruptId: {$ref: ../../common.yaml#/Id, description: A confirmation's id.}
    status: {type: string, enum: [resolved, cancelled]}
    payload: {description: '`{"approved": true}` approves. `false`, or a cancellation, denies.'}
AguiEvent:
  type: object
  description: An AG-UI event. Its other properties are as that protocol gives them.
  required: [type]
  additionalProperties: true
  properties:
    type:
      type: string
      examples: [RUN_STARTED, TEXT_MESSAGE_CONTENT, TOOL_CALL_START, RUN_FINISHED, RUN_ERROR]
