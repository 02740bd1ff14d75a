v1:
  paths:
    /orders:
      get:
        responses: {200: {description: Done}}
