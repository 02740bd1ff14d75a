versions:
  policy: {min_months_after_successor: 6}
  surfaces:
    oauth: {prefix: /oauth, deprecation: {since: 2029-01-01, sunset: 2030-01-01}}
  majors:
    v1: {prefix: /v1, status: stable}
    v2: {prefix: /v2, status: draft}
v1:
  info: {title: Shop, version: 1.10.0}
  paths: {/orders: {get: {}}}
v2:
  info: {title: Shop, version: 2.0.0}
  paths: {/carts: {get: {}}}
oauth:
  paths: {/token: {post: {}}}
