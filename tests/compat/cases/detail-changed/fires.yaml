v1:
  paths:
    /orders:
      get:
        x-sdk-timeout: 30
        responses: {204: {description: Done}}
