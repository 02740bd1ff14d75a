v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {type: string}
        responses:
          200:
            description: Done
            content:
              application/json:
                schema: {type: string, format: unix-time}
