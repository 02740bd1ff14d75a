versions:
  majors:
    v1: {prefix: /api/v1, aliases: [/api]}
v1:
  paths:
    /orders: {get: {operationId: list, tags: [orders]}}
