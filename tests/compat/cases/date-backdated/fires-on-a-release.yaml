v1:
  paths:
    /new: {get: {}}
    /undated: {get: {x-deprecation: {since: 2029-01-01}}}
    /dated: {get: {x-deprecation: {since: 2029-01-01, sunset: 2031-01-01}}}
versions:
  majors:
    v1: {prefix: /v1}
    v2: {prefix: /v2, released: 2029-01-01}
v2: {}
