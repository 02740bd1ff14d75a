versions:
  headers: {api_version: shop-version, quota: quota}
v1: {}
