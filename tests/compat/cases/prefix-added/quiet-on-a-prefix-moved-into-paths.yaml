versions:
  majors:
    v1: {prefix: /api}
v1:
  paths:
    /v1/orders: {get: {operationId: list, tags: [orders]}}
