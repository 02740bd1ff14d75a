v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {type: string, maxWords: 5}
        responses:
          200:
            description: Done
            content:
              application/json:
                schema: {type: string}
