DataActivity:
  type: object
  description: It never holds an argument, a query or a result.
  required: [capability, outcome]
  properties:
    capability:
      type: string
      description: "`memory.search`, `knowledge.search`, or `skill:` and the name of a skill."
    outcome: {type: string, x-extensible-enum: [ok, failed]}
    durationMs: {type: integer, minimum: 0, description: Absent if the server stopped meanwhile.}
