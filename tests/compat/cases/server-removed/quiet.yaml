v1:
  servers: [{url: "https://US.example.com:443/"}, {url: "https://eu.example.com"}]
  paths:
    /orders:
      get:
        responses: {204: {description: Done}}
