v1:
  paths:
    /orders:
      post:
        operationId: order
        x-mcp: true
        requestBody:
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        responses:
          200:
            description: Done
            content:
              application/json:
                schema: {$ref: "#/components/schemas/Order"}
  components:
    schemas:
      Order:
        required: [id]
        additionalProperties: false
        properties:
          id: {type: string}
          note: {type: string, x-deprecation: {since: 2029-01-01, sunset: 2030-01-02}}
