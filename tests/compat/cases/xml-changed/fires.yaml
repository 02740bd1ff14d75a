v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/xml:
              schema: {properties: {id: {type: string, xml: {attribute: false}}}}
        responses:
          200:
            description: Done
            content:
              application/json:
                schema: {properties: {id: {type: string, xml: {attribute: true}}}}
