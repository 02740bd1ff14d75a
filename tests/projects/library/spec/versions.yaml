implemented: v2
majors:
  v1: {prefix: /api/v1, aliases: [/api]}
  v2: {prefix: /api/v2}
