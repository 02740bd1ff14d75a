v1:
  paths:
    /orders/{id}:
      get:
        operationId: getOrder
        parameters: [{name: id, in: path, required: true, schema: {type: string}}]
        responses: {200: {description: Found}}
    /due: {get: {x-deprecation: {since: 2029-01-01, sunset: 2030-01-01}}}
    /early: {get: {x-deprecation: {since: 2029-01-01, sunset: 2030-01-02}}}
    /hidden: {get: {x-internal: true}}
    /internal: {get: {x-internal: true}}
