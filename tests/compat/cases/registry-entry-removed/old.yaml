versions:
  majors: {v1: {status: draft}}
v1:
  paths:
    /orders: {get: {x-errors: [busy]}}
errors:
  http:
    busy: {status: 429, retry: after_delay}
    not_found: {status: 404}
  stream:
    lost: {}
scopes:
  scopes:
    read: {default: true}
    spend: {sensitive: true}
    write: {}
protocol:
  inbound:
    say: {payload: {type: string, maxLength: 3}}
  outbound:
    mood: {payload: {enum: [calm, glad]}}
