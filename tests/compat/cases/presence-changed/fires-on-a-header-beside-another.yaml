v1:
  paths:
    /orders:
      post:
        operationId: order
        parameters:
          - {name: tags, in: query, schema: {type: array, items: {type: string}}}
          - {name: page, in: query, schema: {type: integer}}
          - {name: Shop, in: header, required: true, schema: {type: string}}
          - {name: Trace, in: header, required: true, schema: {type: string}}
        responses:
          200:
            description: Done
            headers:
              Left: {required: true, schema: {type: integer}}
