Id: {type: string, minLength: 1, maxLength: 128}
Ok: {type: boolean, const: true}
Modality: {type: string, enum: [text, voice, call, files]}
Hello:
  type: object
  properties:
    modalities:
      type: array
      items: {$ref: "#/Modality"}
HelloAck:
  type: object
  required: [ok, session, grantedScopes, modalities, resumeCursor]
  properties:
    ok: {$ref: "#/Ok"}
    session: {$ref: "#/Id"}
    grantedScopes:
      type: array
      items: {type: string, x-extensible-enum-from: scopes}
    modalities:
      type: array
      items: {$ref: "#/Modality"}
    resumeCursor: {type: integer, minimum: 0}
