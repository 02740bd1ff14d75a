versions:
  headers: {api_version: Shop-Version}
v1: {}
