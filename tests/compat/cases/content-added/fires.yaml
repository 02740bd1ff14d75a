v1:
  paths:
    /events:
      get:
        responses:
          200:
            description: A stream
            content:
              text/event-stream:
                itemSchema:
                  oneOf:
                    - properties:
                        event: {const: tick}
                        data: {contentSchema: {properties: {count: {type: integer}}}}
                    - properties: {event: {const: done}, data: {type: string}}
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            text/plain: {}
            application/json:
              schema: {type: object}
        responses:
          200:
            description: Done
