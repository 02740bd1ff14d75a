v1:
  paths:
    /orders:
      post:
        x-idempotency: true
        responses: {204: {description: Done}}
