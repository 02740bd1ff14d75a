versions:
  headers: {api_version: shop-version}
v1: {}
