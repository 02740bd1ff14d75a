v1:
  paths:
    /orders:
      get:
        x-deprecation: {since: 2029-01-01, sunset: 2030-01-01}
        responses: {204: {description: Done}}
    /notes: {get: {}}
