v1:
  paths:
    /orders:
      get:
        deprecated: false
        summary: One
        description: Two
        responses: {204: {description: Done}}
