v1:
  paths:
    /orders:
      post:
        operationId: order
        parameters:
          - {name: limit, in: query, schema: {type: integer, default: 20}}
        requestBody:
          content:
            application/json:
              schema: {properties: {rush: {type: boolean, default: false}, size: {type: integer, default: big}}}
        responses:
          200:
            description: Done
            content:
              application/json:
                schema: {properties: {page: {type: integer, default: 2}}}
