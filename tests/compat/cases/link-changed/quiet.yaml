v1:
  paths:
    /orders:
      get:
        operationId: list
        responses: {200: {description: Done, links: {again: {$ref: "#/components/links/Again"}}}}
  components: {links: {Again: {operationId: list}}}
