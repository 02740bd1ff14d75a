v1:
  paths:
    /orders:
      get:
        responses: {204: {description: Done}}
settings: {cors_origins: ["https://b.example.com"], cors_credentials: true}
