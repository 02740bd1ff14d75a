v1:
  paths:
    /new: {get: {}}
    /undated: {get: {x-deprecation: {since: 2029-01-01}}}
    /dated: {get: {x-deprecation: {since: 2029-01-01, sunset: 2031-02-01}}}
