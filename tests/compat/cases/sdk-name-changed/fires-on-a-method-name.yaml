v1:
  paths:
    /orders:
      post:
        operationId: order
        x-sdk-name: buy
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
      Unused: {type: string}
