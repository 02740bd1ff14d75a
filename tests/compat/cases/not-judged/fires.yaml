v1:
  paths:
    /orders:
      post:
        requestBody: {content: {multipart/mixed: {prefixEncoding: [{contentType: text/csv}]}}}
        responses: {204: {description: Done}}
