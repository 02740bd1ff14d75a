v1:
  paths:
    /orders:
      get:
        x-errors: [missing]
        responses: {204: {description: Done}}
errors:
  http: {missing: {status: 404}, gone: {status: 410}}
