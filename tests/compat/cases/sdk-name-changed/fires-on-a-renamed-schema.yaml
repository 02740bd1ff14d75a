v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Memo"}
        responses:
          200:
            description: Done
  components:
    schemas:
      Memo: {properties: {text: {type: string}}}
      Unused: {type: string}
