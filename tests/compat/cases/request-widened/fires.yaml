v1:
  paths:
    /orders:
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
          quantity: {type: integer, maximum: 2000}
          note: {type: [string, "null"]}
