v1:
  paths:
    /open: {get: {}}
    /orders: {get: {security: [{user: [read]}]}}
  components:
    securitySchemes:
      user: {type: http, scheme: bearer}
      admin: {type: http, scheme: bearer}
protocol:
  inbound:
    say: {scopes: [read]}
