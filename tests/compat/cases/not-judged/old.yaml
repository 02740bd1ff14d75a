v1:
  paths:
    /orders:
      post:
        requestBody: {content: {multipart/mixed: {prefixEncoding: [{contentType: text/plain}]}}}
        responses: {204: {description: Done}}
