implemented: v1
majors:
  v1: {prefix: /api/v1, aliases: [/api]}
