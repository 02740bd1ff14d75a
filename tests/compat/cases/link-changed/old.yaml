v1:
  paths:
    /orders:
      get:
        operationId: list
        responses: {200: {description: Done, links: {again: {operationId: list}}}}
  components: {links: {Again: {operationId: list}}}
