v1:
  openapi: 3.0.3
  paths:
    /orders:
      parameters:
        - {name: limit, in: query, schema: {type: integer, maximum: 100}}
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        responses:
          200:
            description: Done
  components:
    schemas:
      Order:
        type: object
        required: [quantity]
        properties:
          quantity: {type: integer, maximum: 1000}
          note: {type: string, nullable: true}
          pet: {$ref: "#/components/schemas/Pet"}
      Cat:
        required: [kind]
        properties: {kind: {const: cat}, lives: {type: integer, maximum: 9}}
      Dog:
        required: [kind]
        properties: {kind: {const: dog}}
      Pet:
        oneOf: [{$ref: "#/components/schemas/Cat"}, {$ref: "#/components/schemas/Dog"}]
