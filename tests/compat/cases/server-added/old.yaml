v1:
  servers: [{url: "https://a.example.com"}, {url: "https://b.example.com"}]
  paths:
    /orders:
      get:
        responses: {204: {description: Done}}
