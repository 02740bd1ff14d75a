versions:
  headers: {api_version: Version, quota: Quota}
v1: {}
