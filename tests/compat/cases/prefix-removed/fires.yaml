versions:
  majors:
    v1: {prefix: /api/v1, aliases: []}
v1:
  paths:
    /orders: {get: {operationId: list, tags: [orders]}}
