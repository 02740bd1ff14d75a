v1:
  paths:
    /users/me: {get: {}}
    /users/{name}:
      get:
        parameters: [{name: name, in: path, required: true, schema: {type: string, x-extensible-enum: [me]}}]
        responses: {204: {description: Done}}
