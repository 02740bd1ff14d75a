v1:
  paths:
    /new: {get: {x-deprecation: {since: 2029-12-30}}}
    /undated: {get: {x-deprecation: {since: 2029-01-01}}}
    /dated: {get: {x-deprecation: {since: 2029-01-01, sunset: 2031-01-01}}}
versions:
  majors:
    v1: {prefix: /v1}
    v2: {prefix: /v2, status: draft}
v2: {}
