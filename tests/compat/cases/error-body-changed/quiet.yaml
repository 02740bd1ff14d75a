v1:
  paths:
    /orders:
      get:
        responses: {409: {description: Taken, content: {application/json: {schema: {properties: {msg: {type: string}}}}}}, 204: {description: Done}}
  components:
    schemas:
      Error: {properties: {detail: {type: string}}}
versions:
  majors: {v1: {error_body: "#/components/schemas/Error"}}
