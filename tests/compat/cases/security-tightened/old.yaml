v1:
  paths:
    /open: {get: {}}
    /orders: {get: {security: [{token: [read]}]}}
  components:
    securitySchemes:
      token: {type: http, scheme: bearer}
      admin: {type: http, scheme: bearer}
protocol:
  inbound:
    say: {scopes: [read]}
