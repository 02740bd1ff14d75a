Visitor:
  type: object
  description: Someone to whom the companion speaks for its owner.
  required: [id]
  properties:
    id:
      $ref: ../../common.yaml#/Id
      description: Chosen by the app's server, and the same on every visit. It keys the notes.
    name: {type: string, maxLength: 200, description: What the companion calls the visitor.}
VisitorNote:
  type: object
  required: [id, app, visitor, text, createdAt]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    app: {type: string, description: The app in which the visit took place.}
    visitor: {$ref: "#/Visitor"}
    text: {type: string}
    createdAt: {$ref: ../../common.yaml#/Timestamp}
VisitorNoteList:
  type: object
  required: [ok, notes]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    notes:
      type: array
      items: {$ref: "#/VisitorNote"}
Person:
  type: object
  description: A user of this server. A name is unique only within its platform.
  required: [id, name, platform]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    name: {type: string}
    platform: {type: string, description: "The name of the user's template, or `first-party`."}
ProofRequest:
  type: object
  required: [owner]
  properties:
    owner:
      $ref: ../../common.yaml#/Id
      description: Whom the caller agrees to befriend. It is `owner` in the visitor session's `hello.ack`.
Proof:
  type: object
  required: [ok, proof, owner, expiresAt]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    proof: {type: string, description: "It works once, for this owner, and gives no other access."}
    owner: {$ref: "#/Person"}
    expiresAt: {$ref: ../../common.yaml#/Timestamp}
PairRequest:
  type: object
  required: [proof]
  properties:
    proof: {type: string, minLength: 1, maxLength: 1024}
Paired:
  type: object
  required: [ok, friend]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    friend: {$ref: "#/Person"}
FriendList:
  type: object
  required: [ok, friends]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    friends:
      type: array
      items: {$ref: "#/Person"}
