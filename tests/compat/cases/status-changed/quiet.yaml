v1:
  paths:
    /orders:
      post:
        operationId: order
        responses:
          200:
            description: Done
  webhooks:
    shipped:
      post:
        requestBody:
          content:
            application/json:
              schema: {properties: {parcels: {type: integer, maximum: 5}}}
        responses: {200: {description: Taken}, 202: {description: Queued}}
