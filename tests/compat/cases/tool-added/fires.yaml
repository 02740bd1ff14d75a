v1:
  paths:
    /orders: {get: {tags: [orders], operationId: list, x-mcp: true}}
