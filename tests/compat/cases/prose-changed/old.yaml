v1:
  paths:
    /orders:
      get:
        summary: One
        description: Two
        responses: {204: {description: Done}}
