v1:
  paths:
    /orders:
      get:
        responses: {403: {description: Hidden}, 204: {description: Done}}
errors:
  http: {missing: {status: 404}, gone: {status: 410}}
