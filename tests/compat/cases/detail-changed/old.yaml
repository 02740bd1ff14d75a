v1:
  paths:
    /orders:
      get:
        x-sdk-timeout: 60
        responses: {204: {description: Done}}
