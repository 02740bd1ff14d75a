v1:
  paths:
    /orders:
      post:
        operationId: order
        x-max-body-bytes: 1000
        requestBody:
          content:
            application/json:
              schema: {}
        responses:
          200:
            description: Done
