v1:
  paths:
    /orders:
      post:
        operationId: order
        x-mcp: true
        parameters: [{name: dry, in: query, schema: {type: boolean}, x-deprecation: {since: 2029-01-01, sunset: 2030-01-01}}]
        requestBody:
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        responses:
          200:
            description: Done
            headers: {Cost: {required: true, schema: {type: integer}, x-deprecation: {since: 2029-01-01, sunset: 2030-01-01}}}
            content:
              application/json:
                schema: {$ref: "#/components/schemas/Order"}
  components:
    schemas:
      Order:
        required: [id, total]
        additionalProperties: false
        properties:
          id: {type: string}
          coupon: {$ref: "#/components/schemas/Coupon", x-deprecation: {since: 2029-01-01, sunset: 2030-01-01}}
          total: {type: integer, readOnly: true, x-deprecation: {since: 2029-01-01, sunset: 2030-01-01}}
          note: {type: string, x-deprecation: {since: 2029-01-01, sunset: 2030-01-02}}
      Coupon: {properties: {code: {type: string}}}
