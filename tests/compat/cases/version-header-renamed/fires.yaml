versions:
  headers: {api_version: Version}
v1: {}
