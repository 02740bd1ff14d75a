v1:
  paths:
    /orders:
      get:
        security: [{user: []}]
        responses: {204: {description: Done}}
  components:
    securitySchemes:
      user:
        type: oauth2
        flows: {password: {tokenUrl: "https://example.com/token", scopes: {write: Write}}}
