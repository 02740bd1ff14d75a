socket: {path: /live, subprotocols: {protobuf: stations.pb}}
inbound:
  report: {payload: {$ref: 'openapi.yaml#/components/schemas/Report'}}
outbound:
  checked: {payload: {$ref: 'openapi.yaml#/components/schemas/Report'}}
