v1:
  paths:
    /orders:
      get:
        summary: Two
        description: One
        responses: {204: {description: Done}}
