v1:
  paths:
    /orders/{id}:
      get:
        operationId: getOrder
        x-hidden: true
        parameters: [{name: id, in: path, required: true, schema: {type: string}}]
        responses: {200: {description: Found}}
    /due: {get: {x-deprecation: {since: 2029-01-01, sunset: 2030-01-01}}}
    /early: {get: {x-deprecation: {since: 2029-01-01, sunset: 2030-01-02}}}
    /hidden: {get: {x-hidden: true}}
    /internal: {get: {x-internal: true}}
