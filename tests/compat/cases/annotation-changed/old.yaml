v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {type: string, x-owner: shop}
        responses:
          200:
            description: Done
            content:
              application/json:
                schema: {type: string}
