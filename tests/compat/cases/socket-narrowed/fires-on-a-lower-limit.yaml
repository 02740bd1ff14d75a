versions:
  majors:
    v1: {status: stable}
v1:
  paths: {}
  components:
    securitySchemes:
      key: {type: http, scheme: bearer}
protocol:
  socket:
    path: /live
    subprotocols: {protobuf: shop.pb}
    max_frame_bytes: 1000
  inbound:
    say:
      payload: {$ref: '#/$defs/Words'}
  $defs:
    Words:
      required: [tags]
      properties:
        count: {type: integer}
        tags:
          type: array
          items: {type: string}
protobuf:
  Inbound: {type=say: 1}
  Words: {count: 1, tags: 2}
