v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {}
        responses:
          200:
            description: Done
