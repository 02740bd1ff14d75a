v1:
  servers: [{url: "https://b.example.com"}, {url: "https://a.example.com"}]
  paths:
    /orders:
      get:
        responses: {204: {description: Done}}
