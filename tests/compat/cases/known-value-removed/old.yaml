v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Colour"}
        responses:
          200:
            description: Done
  components:
    schemas:
      Colour: {type: string, x-extensible-enum: [red, blue]}
