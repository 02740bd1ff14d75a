KeyRequest:
  type: object
  properties:
    name: {type: string, maxLength: 100, default: ""}
    scopes:
      $ref: ../../common.yaml#/AskedScopes
      description: Left out, the default scopes that the caller has.
    modalities:
      $ref: ../../common.yaml#/Modalities
      description: Left out, the caller's.
    expiresInSec: {type: integer, minimum: 1, maximum: 315360000}
    app:
      $ref: ../../common.yaml#/Id
      description: An earlier key's `app`, to take over its sessions and memory.
    signed:
      type: boolean
      default: false
      description: Whether it gets a `signingSecret`, without which it cannot send world state.
Key:
  type: object
  required: [id, name, app, scopes, modalities, createdAt]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    name: {type: string}
    app: {type: string, description: Keys with the same app share sessions and app memory.}
    scopes: {$ref: ../../common.yaml#/GrantedScopes}
    modalities: {$ref: ../../common.yaml#/Modalities}
    suffix: {type: string, description: The token's last four characters. Older keys have none.}
    madeBy:
      $ref: ../../common.yaml#/Id
      description: The `id` of the token that made this key, and with which it is revoked.
    signed: {type: boolean, default: false, description: Whether its world state must be signed.}
    createdAt: {$ref: ../../common.yaml#/Timestamp}
    expiresAt: {$ref: ../../common.yaml#/Timestamp}
KeyList:
  type: object
  required: [ok, keys]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    keys:
      type: array
      items: {$ref: "#/Key"}
NewKey:
  type: object
  required: [ok, token, key]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    token: {type: string, description: Shown this once.}
    signingSecret: {type: string, description: For a signed key. Shown this once.}
    key: {$ref: "#/Key"}
