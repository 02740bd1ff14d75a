v1:
  paths:
    /orders:
      post:
        x-idempotency: {header: Call-Id}
        responses: {204: {description: Done}}
