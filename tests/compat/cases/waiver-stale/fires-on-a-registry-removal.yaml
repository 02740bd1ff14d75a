versions:
  waivers:
    - {rule: registry-entry-removed, subject: stream.lost, reason: Never sent}
v1:
  paths: {/orders: {get: {}}}
errors:
  stream: {}
