Namespace:
  type: string
  enum: [app, core]
  description: "`app` is this app's own. `core` is shared by all the user's apps."
FactRequest:
  type: object
  required: [text]
  properties:
    text: {type: string, minLength: 1, maxLength: 2000}
    namespace: {$ref: "#/Namespace", default: app}
Fact:
  type: object
  required: [id, text, namespace, createdAt]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    text: {type: string}
    namespace: {$ref: "#/Namespace"}
    createdAt: {$ref: ../../common.yaml#/Timestamp}
FactList:
  type: object
  required: [ok, facts]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    facts:
      type: array
      items: {$ref: "#/Fact"}
