v1:
  paths:
    /orders:
      get:
        x-internal: true
        responses: {200: {description: Done, content: {application/json: {schema: {type: object}}}}}
  components: {schemas: {Order: {type: object}}}
