v1:
  paths:
    /orders:
      get:
        responses: {204: {description: Done}}
settings: {cors_origins: ["*"], cors_credentials: true}
