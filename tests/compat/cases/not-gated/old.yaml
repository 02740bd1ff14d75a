v1:
  paths:
    /orders:
      get:
        x-internal: true
        responses: {200: {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}}
  components: {schemas: {Order: {type: object}}}
