v1:
  paths:
    /orders:
      get:
        responses: {204: {description: Done}}
  components:
    schemas:
      Error: {properties: {message: {type: string}, detail: {type: string}}}
versions:
  majors: {v1: {error_body: "#/components/schemas/Error"}}
