"""A service with something deprecated in every place, and calls that leave an access log."""

import logging

from apivow.runtime import Principal

SPEC = """
paths:
  /notes:
    get:
      operationId: listNotes
      x-mcp: true
      parameters:
        - {name: page, in: query, deprecated: true, schema: {type: integer, default: 1}}
        - name: sort
          in: query
          deprecated: true
          schema: {type: array, items: {type: string}, default: [id]}
        - name: filter
          in: query
          style: deepObject
          schema: {type: object, properties: {"a,b": {type: string, deprecated: true}}}
      responses: &done {204: {description: Done.}}
    post:
      operationId: addNote
      x-mcp: true
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/Note'}}}
      responses: *done
  /old: {get: {operationId: old, deprecated: true, responses: *done}}
  /plain: {get: {operationId: plain, responses: *done}}
security: [key: []]
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  schemas:
    Note:
      type: object
      properties:
        text: {type: string}
        inkColour:
          type: string
          default: red
          x-deprecation: {since: 2020-01-01, sunset: 2021-01-01}
        replies: {type: array, items: {$ref: '#/components/schemas/Note'}}
        pins:
          type: object
          additionalProperties:
            oneOf: [$ref: '#/components/schemas/Link', $ref: '#/components/schemas/Image']
    Link:
      type: object
      required: [kind]
      properties: {kind: {const: link}, size: {type: [integer, "null"], deprecated: true}}
    Image:
      type: object
      required: [kind]
      properties: {kind: {const: image}, size: {type: integer}}
"""


async def _by_name(token, _request):
    return Principal(subject=token)


class Notes:
    def __init__(self, project):
        self.generated = project.spec(SPEC, mcp="{}").generate()
        self.client = self.generated.client(lambda *_: None, {"key": _by_name})

    def call(self, method, url, by="billing", **options):
        """The access records."""
        records, log = [], logging.getLogger("apivow.access")
        log.setLevel(logging.INFO)
        log.addFilter(records.append)
        try:
            headers = {"Authorization": f"Bearer {by}"} if by else {}
            self.client.simulate_request(method, url, headers=headers, **options)
        finally:
            log.removeFilter(records.append)
            log.setLevel(logging.NOTSET)
        return records
