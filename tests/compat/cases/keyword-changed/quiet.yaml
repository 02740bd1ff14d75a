v1:
  paths:
    /orders:
      post:
        operationId: order
        requestBody:
          content:
            application/json:
              schema: {type: string, maxWords: 9, title: Note}
        responses:
          200:
            description: Done
            content:
              application/json:
                schema: {type: string}
