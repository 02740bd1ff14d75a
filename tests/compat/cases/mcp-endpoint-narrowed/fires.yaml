mcp: {paths: [/tools], max_batch: 5}
v1:
  paths:
    /orders: {get: {tags: [orders], operationId: list, x-mcp: true}}
