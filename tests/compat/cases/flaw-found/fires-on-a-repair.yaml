v1:
  components:
    schemas:
      Order: {properties: {item: {}}}
