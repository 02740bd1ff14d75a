v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {properties: {text: {type: string}}}
        responses:
          200:
            description: Done
  components:
    schemas:
      Unused: {type: string}
