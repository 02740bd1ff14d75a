versions:
  waivers:
    - {rule: operation-removed, subject: GET /orders, reason: Nobody calls it}
v1:
  paths: {}
errors:
  stream: {lost: {}}
