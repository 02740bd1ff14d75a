# protobuf field numbers. `apivow generate` adds new ones; never change or remove one.
Inbound:
  v: 1
  id: 2
  session: 3
  seq: 4
  ts: 5
  type=hello: 6
  type=control.ping: 7
  type=input.text: 8
  type=tool.result: 9
  type=context.event: 10
  type=control.start_call: 11
  type=ui.action: 12
  type=control.pair: 13
Greeting:
  session: 1
  modalities: 2
  tools: 3
  handles: 4
  contextKinds: 5
  token: 6
  cursor: 7
  events: 8
  visitor: 9
Input:
  text: 1
  id: 2
  stream: 3
  instructions: 4
  images: 5
ToolResult:
  callId: 1
  ok: 2
  result: 3
WorldEvent:
  specversion: 1
  id: 2
  source: 3
  type: 4
  time: 5
  data: 6
  retained: 7
  ttl: 8
  salience: 9
  voiceRelevant: 10
  voicerelevant: 11
  data_base64: 12
Tool:
  name: 1
  description: 2
  parameters: 3
Greeting_ContextKinds:
  string: 1
  object: 2
WorldEvent_Salience:
  string: 1
  number: 2
ContextKind:
  kind: 1
  mode: 2
Outbound:
  v: 1
  id: 2
  session: 3
  seq: 4
  ts: 5
  type=hello.ack: 6
  type=control.ack: 7
  type=control.ping: 8
  type=companion.delta: 9
  type=companion.message: 10
  type=companion.tool_call: 11
  type=companion.confirm_request: 12
  type=companion.confirm_result: 13
  type=control.error: 14
  type=control.call_ready: 15
  type=control.call_context: 16
  type=companion.ui: 17
  type=data.activity: 18
HelloAck:
  ok: 1
  session: 2
  grantedScopes: 3
  modalities: 4
  resumeCursor: 5
  pendingToolCalls: 6
  visitor: 7
  owner: 8
Ack:
  replyTo: 1
  answer: 2
  duplicate: 3
  friend: 4
TurnDelta:
  replyTo: 1
  text: 2
CompanionMessagePayload:
  text: 1
  replyTo: 2
  trigger: 3
  refused: 4
ToolCall:
  id: 1
  name: 2
  args: 3
Confirmation:
  id: 1
  session: 2
  action: 3
  summary: 4
  args: 5
  expiresAt: 6
Resolution:
  ok: 1
  id: 2
  status: 3
  outcome: 4
ControlErrorPayload:
  code: 1
  message: 2
  replyTo: 3
  status: 4
  field: 5
  retryAfterSec: 6
  hint: 7
Answer:
  ok: 1
  kind: 2
  seq: 3
  text: 4
  envelope: 5
  usage: 6
  confirmations: 7
  duplicate: 8
  calls: 9
  views: 10
CompanionMessageMessage:
  v: 1
  id: 2
  session: 3
  seq: 4
  ts: 5
  type: 6
  payload: 7
Usage:
  promptTokens: 1
  completionTokens: 2
  cachedTokens: 3
  reasoningTokens: 4
  model: 5
CallReady:
  provider: 1
  callGen: 2
  expiresAt: 3
  agentId: 4
  model: 5
CallContext:
  callGen: 1
  text: 2
  frames: 3
UiAction:
  view: 1
  action: 2
  values: 3
  id: 4
  stream: 5
UiAction_Values:
  string: 1
  boolean: 2
  number: 3
UiView:
  id: 1
  tree: 2
  replyTo: 3
DataActivity:
  capability: 1
  outcome: 2
  durationMs: 3
UiTree:
  title: 1
  nodes: 2
UiNode:
  type: 1
  text: 2
  items: 3
  ordered: 4
  columns: 5
  rows: 6
  label: 7
  action: 8
  fields: 9
UiField:
  type: 1
  name: 2
  label: 3
  required: 4
  options: 5
Visitor:
  id: 1
  name: 2
PairRequest:
  proof: 1
Person:
  id: 1
  name: 2
  platform: 3
