v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Note"}
        responses:
          200:
            description: Done
  components:
    schemas:
      Note: {properties: {text: {type: string}}}
      Spare: {type: string}
