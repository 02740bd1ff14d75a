versions:
  waivers:
    - {rule: operation-removed, subject: GET /orders, reason: Nobody calls it}
    - {rule: registry-entry-removed, subject: stream.lost, reason: Never sent}
v1:
  paths: {/orders: {get: {summary: Lists orders}}}
errors:
  stream: {lost: {}}
