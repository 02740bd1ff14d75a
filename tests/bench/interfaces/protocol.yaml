socket: {path: /live}
inbound:
  report: {payload: {$ref: 'openapi.yaml#/components/schemas/Report'}}
outbound:
  checked: {payload: {$ref: 'openapi.yaml#/components/schemas/Report'}}
