Confirmation:
  type: object
  description: A sensitive action that waits for approval.
  required: [id, session, action, summary, args, expiresAt]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    session: {$ref: ../../common.yaml#/Id}
    action: {type: string}
    summary: {type: string, description: "What would happen, for the user to read."}
    args: {type: object}
    expiresAt: {$ref: ../../common.yaml#/Timestamp}
ConfirmationList:
  type: object
  required: [ok, pending]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    pending:
      type: array
      items: {$ref: "#/Confirmation"}
Decision:
  type: object
  required: [id, decision]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    decision: {type: string, enum: [approve, deny]}
Resolution:
  type: object
  required: [ok, id, status, outcome]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    id: {$ref: ../../common.yaml#/Id}
    status:
      type: string
      enum: [done, failed, denied]
    outcome: {type: string, description: "What happened, for the user to read."}
Note:
  type: object
  description: A message from another user.
  required: [id, sender, text, createdAt]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    sender: {type: string}
    platform: {type: string, description: "The sender's platform, if it is not the user's own."}
    text: {type: string}
    createdAt: {$ref: ../../common.yaml#/Timestamp}
Inbox:
  type: object
  required: [ok, messages]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    messages:
      type: array
      items: {$ref: "#/Note"}
