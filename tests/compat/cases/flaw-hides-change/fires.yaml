v1:
  components:
    schemas:
      Order: {properties: {item: {$ref: '#/components/schemas/Gone'}}, required: [item]}
