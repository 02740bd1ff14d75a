v1:
  servers: [{url: "https://{region}.example.com", variables: {region: {default: us, enum: [us, eu]}}}]
  paths:
    /orders:
      get:
        responses: {204: {description: Done}}
