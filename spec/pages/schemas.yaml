Csrf: {type: string, description: Given by the page that makes the request.}
WebAuthn: {type: object, additionalProperties: true}
Intent:
  type: object
  required: [csrf]
  properties:
    csrf: {$ref: "#/Csrf"}
Consent:
  type: object
  required: [csrf, decision]
  properties:
    csrf: {$ref: "#/Csrf"}
    decision: {type: string, enum: [allow, deny]}
    scope: {$ref: ../common.yaml#/AskedScopes}
LinkSignIn:
  type: object
  required: [code]
  properties:
    code: {type: string, description: "The link, or just its code."}
    next: {type: string, default: /account, description: A page of this site. Any other is ignored.}
PasskeySignIn:
  type: object
  required: [credential]
  properties:
    credential: {$ref: "#/WebAuthn"}
NewPasskey:
  type: object
  required: [csrf, credential]
  properties:
    csrf: {$ref: "#/Csrf"}
    credential: {$ref: "#/WebAuthn"}
KeyForm:
  type: object
  required: [csrf]
  properties:
    csrf: {$ref: "#/Csrf"}
    name: {type: string, maxLength: 100, default: ""}
    scope: {$ref: ../common.yaml#/AskedScopes}
Verdict:
  type: object
  required: [csrf, decision]
  properties:
    csrf: {$ref: "#/Csrf"}
    decision: {type: string, enum: [approve, deny]}
    assertion: {$ref: "#/WebAuthn"}
Outcome:
  type: object
  required: [ok, status, outcome]
  properties:
    ok: {$ref: ../common.yaml#/Ok}
    status: {type: string, enum: [done, failed, denied]}
    outcome: {type: string}
