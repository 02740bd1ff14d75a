# Schemas that the REST major and the surfaces share.
Id: {type: string, minLength: 1, maxLength: 128}
Ok: {type: boolean, const: true}
Timestamp: {type: integer, description: Unix time in milliseconds.}
Modality: {type: string, enum: [text, voice, call, files]}
Modalities:
  type: array
  items: {$ref: "#/Modality"}
AskedScopes:
  type: array
  items: {type: string, x-enum-from: scopes}
GrantedScopes:
  type: array
  items: {type: string, x-extensible-enum-from: scopes}
Done:
  type: object
  required: [ok]
  properties:
    ok: {$ref: "#/Ok"}
Error:
  type: object
  required: [ok, error]
  properties:
    ok: {type: boolean, const: false}
    error: {type: string, description: "What went wrong, for people."}
    code:
      type: string
      x-extensible-enum-from: http
      description: Absent if no registered code applies.
    field: {type: string, description: The parameter or property at fault.}
    retryAfterSec: {type: integer}
    hint: {type: string, description: What to do about it.}
