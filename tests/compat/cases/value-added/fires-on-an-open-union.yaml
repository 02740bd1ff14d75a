v1:
  paths:
    /orders:
      post:
        operationId: order
        responses:
          200:
            description: Done
            content:
              application/json:
                schema: {properties: {colour: {$ref: "#/components/schemas/Colour"}, pet: {$ref: "#/components/schemas/Pet"}, code: {x-enum-from: http}}}
  components:
    schemas:
      Colour: {type: string, x-extensible-enum: [red, blue]}
      Cat:
        required: [kind]
        properties: {kind: {const: cat}, lives: {type: integer, maximum: 9}}
      Dog:
        required: [kind]
        properties: {kind: {const: dog}}
      Pet:
        x-extensible-union: true
        oneOf: [{$ref: "#/components/schemas/Cat"}, {$ref: "#/components/schemas/Dog"}, {required: [kind], properties: {kind: {const: eel}}}]
errors:
  http:
    busy: {status: 429, retry: after_delay}
    not_found: {status: 404}
  stream:
    lost: {}
