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
            content:
              application/json:
                schema: {$ref: "#/components/schemas/Order"}
  components:
    schemas:
      Order:
        type: object
        required: [quantity]
        properties:
          quantity: {type: integer, maximum: 1000}
          note: {type: [string, "null"]}
