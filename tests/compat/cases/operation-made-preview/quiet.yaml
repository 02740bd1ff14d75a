v1:
  paths:
    /orders: {get: {x-mcp: {name: orders}}}
    /changed:
      get:
        x-preview: true
        x-mcp: {name: changed}
        parameters: [{name: page, in: query, required: true, schema: {type: integer}}]
    /ready: {get: {}}
    /new: {get: {x-preview: true}}
