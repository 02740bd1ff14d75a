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
      get:
        responses:
          200:
            description: An order
            content:
              application/json:
                schema:
                  required: []
                  additionalProperties: false
                  properties:
                    state: {enum: [open, paid]}
  webhooks:
    shipped:
      post:
        requestBody:
          content:
            application/json:
              schema: {properties: {parcels: {type: integer, maximum: 5}}}
        responses: {200: {description: Taken}, 202: {description: Queued}}
protocol:
  inbound:
    say: {payload: {type: string, maxLength: 3}}
  outbound:
    mood: {payload: {enum: [calm, glad]}}
