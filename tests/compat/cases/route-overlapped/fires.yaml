v1:
  paths:
    /users/me: {get: {}}
    /users/{name}:
      get:
        parameters: [{name: name, in: path, required: true, schema: {type: string}}]
        responses: {204: {description: Done}}
