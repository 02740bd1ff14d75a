v1:
  paths:
    /orders:
      post:
        callbacks:
          paid: {"{$request.body#/url}": {post: {}}}
          sent: {"{$request.body#/url}": {post: {}}}
        responses: {204: {description: Done}}
