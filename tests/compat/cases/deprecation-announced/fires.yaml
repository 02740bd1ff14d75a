v1:
  paths:
    /new: {get: {x-deprecation: {since: 2030-01-01, sunset: 2031-01-01}}}
    /undated: {get: {x-deprecation: {since: 2029-01-01}}}
    /dated: {get: {x-deprecation: {since: 2029-01-01, sunset: 2031-01-01}}}
