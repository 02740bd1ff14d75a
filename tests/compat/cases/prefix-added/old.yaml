versions:
  majors:
    v1: {prefix: /api/v1}
v1:
  paths:
    /orders: {get: {operationId: list, tags: [orders]}}
