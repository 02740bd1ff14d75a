Namespace:
  type: string
  enum: [app, core]
  description: "`app` is this app's own. `core` is shared by all the user's apps."
FactKind:
  type: string
  enum: [identity, preference, other]
  description: A representative may tell visitors the core facts of the first two kinds.
FactRequest:
  type: object
  required: [text]
  properties:
    text: {type: string, minLength: 1, maxLength: 2000}
    namespace: {$ref: "#/Namespace", default: app}
    kind:
      $ref: "#/FactKind"
      description: Left out, a new fact is `other`, and one that is stored already keeps its kind.
Fact:
  type: object
  required: [id, text, namespace, kind, createdAt]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    text: {type: string}
    namespace: {$ref: "#/Namespace"}
    kind: {$ref: "#/FactKind"}
    createdAt: {$ref: ../../common.yaml#/Timestamp}
FactList:
  type: object
  required: [ok, facts]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    facts:
      type: array
      items: {$ref: "#/Fact"}
