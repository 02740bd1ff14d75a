v1:
  paths:
    /orders:
      get:
        responses: {204: {description: Done}}
settings: {}
