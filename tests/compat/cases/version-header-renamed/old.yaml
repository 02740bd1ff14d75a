versions:
  headers: {api_version: Shop-Version, quota: Quota}
v1: {}
