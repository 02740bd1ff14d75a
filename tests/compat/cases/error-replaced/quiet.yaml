v1:
  paths:
    /orders:
      get:
        responses: {404: {description: Missing}, 204: {description: Done}}
errors:
  http: {missing: {status: 404}, gone: {status: 410}}
