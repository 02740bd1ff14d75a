v1:
  paths:
    /orders:
      get:
        responses: {204: {description: Done}}
settings: {cors_origins: ["https://a.example.com", "*"], cors_credentials: true}
