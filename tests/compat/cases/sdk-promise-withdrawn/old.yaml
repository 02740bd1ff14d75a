v1:
  paths:
    /orders:
      post:
        x-idempotency: {header: Request-Id}
        responses: {204: {description: Done}}
