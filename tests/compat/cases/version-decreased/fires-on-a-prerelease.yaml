versions:
  policy: {min_deprecation_days: 90}
  majors:
    v1: {prefix: /v1, status: stable}
    v2: {prefix: /v2, status: stable}
v1:
  info: {title: Shop, version: 1.10.0-rc.1}
  paths: {/orders: {get: {}}}
v2:
  info: {title: Shop, version: 2023-08-16}
  paths: {/carts: {get: {}}}
