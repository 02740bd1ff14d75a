v1:
  paths:
    /new: {get: {}}
    /brief: {get: {x-deprecation: {since: 2030-01-01, sunset: 2030-01-02}}}
    /undated: {get: {x-deprecation: {since: 2029-01-01}}}
    /dated: {get: {x-deprecation: {since: 2029-01-01, sunset: 2031-01-01}}}
versions:
  policy: {min_months_after_successor: 6}
  majors:
    v1: {prefix: /v1}
    v2: {prefix: /v2, released: 2029-12-01}
v2: {}
