v1:
  paths:
    /orders:
      post:
        rateLimit: 5
        requestBody: {content: {multipart/mixed: {prefixEncoding: [{contentType: text/plain}]}}}
        responses: {204: {description: Done}}
