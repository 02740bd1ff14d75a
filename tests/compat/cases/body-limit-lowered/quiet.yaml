v1:
  paths:
    /orders:
      post:
        operationId: order
        x-max-body-bytes: 30000000
        requestBody:
          content:
            application/json:
              schema: {}
        responses:
          200:
            description: Done
