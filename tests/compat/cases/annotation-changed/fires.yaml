v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {type: string, x-owner: shop, format: slug}
        responses:
          200:
            description: Done
            content:
              application/json:
                schema: {type: string}
