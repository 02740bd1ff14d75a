"""A small service with tools, and messages for it."""

from apivow.runtime import Principal

MODERN = "2026-07-28"
VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
SPEC = """
paths:
  /books/{book}/notes:
    parameters: [{name: book, in: path, required: true, schema: {type: string}}]
    get:
      operationId: findNotes
      tags: [notes]
      summary: Find notes.
      x-mcp: true
      security: [key: [read]]
      parameters:
        - {name: limit, in: query, schema: {type: integer, maximum: 9, default: 3}}
        - {name: book, in: header, schema: {type: string, format: date}}
      responses:
        200:
          description: The notes
          content:
            text/event-stream: {schema: {type: string}}
            application/json: {schema: {type: array, items: {type: string}}}
    post:
      operationId: addNote
      tags: [notes]
      x-mcp: {name: add, description: Add a note., omit: [stream]}
      x-errors: [rate_limited, book_full]
      x-max-body-bytes: 100
      security: [key: [write]]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Note'}}}
      responses:
        201:
          description: The note
          content: {application/json: {schema: {$ref: '#/components/schemas/Note'}}}
        409:
          description: Refused
          content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    delete: {tags: [notes], responses: {204: {description: Not a tool}}}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  schemas:
    Note:
      required: [id, text]
      properties:
        id: {type: integer, readOnly: true, minimum: 1}
        text: {type: string, minLength: 1}
        stream: {type: boolean}
        replies: {type: array, items: {$ref: '#/components/schemas/Note'}}
    Error:
      required: [error]
      properties:
        error: {type: string}
        code: {type: string}
        retryAfterSec: {type: integer}
        hint: {type: string}
"""
ERRORS = (
    "http: {rate_limited: {status: 429}, book_full: {status: 409}, invalid_token: {status: 401}}"
)
TOKENS = {"all": {"read", "write"}, "reader": {"read"}}


class Notes:
    def __init__(self, project, mcp="{}"):
        self.generated = project.spec(SPEC, errors=ERRORS, mcp=mcp).generate()
        self.added, self.authenticated = [], []

    def app(self, **options):
        return self.generated.app(self._handle, {"key": self._authenticate}, **options)

    async def _authenticate(self, token, request):
        self.authenticated.append(request.path)
        return Principal(subject=token, scopes=TOKENS[token]) if token in TOKENS else None

    def _handle(self, request, context):
        if context.operation == "findNotes":
            assert context.prefers("text/event-stream", "application/json") == "application/json"
            return [repr(value) for value in vars(request).values()]
        errors, text = self.generated.module("errors"), request.body.text
        raised = {
            "limited": errors.RateLimited("Slow down.", retry_after=7, hint="Wait."),
            "full": errors.BookFull("No room."),
            "expired": errors.InvalidToken(),
            "bug": RuntimeError("a private detail"),
        }
        if text in raised:
            raise raised[text]
        self.added.append(text)
        return self.generated.models.Note(id=0 if text == "broken" else 1, text=text)


def message(method, id=1, *, modern=False, **params):
    meta = {"_meta": {VERSION: MODERN, CAPABILITIES: {}}} if modern else {}
    identity = {} if id is None else {"id": id}
    return {"jsonrpc": "2.0", **identity, "method": method, "params": meta | params}


def tool_call(name, /, **arguments):
    return message("tools/call", name=name, arguments=arguments)


def adding(text, id=1, **options):
    return message("tools/call", id, name="add", arguments={"book": "b", "text": text}, **options)


def post(client, sent, headers=None, *, token="all", path="/mcp", **options):
    """With the headers that a modern message needs. A header given as None is left out."""
    usual = {"Authorization": token and f"Bearer {token}"}
    if isinstance(sent, dict) and (version := sent.get("params", {}).get("_meta", {}).get(VERSION)):
        name = sent["params"].get("name")
        usual |= {"MCP-Protocol-Version": version, "Mcp-Method": sent["method"], "Mcp-Name": name}
    headers = {name: value for name, value in (usual | (headers or {})).items() if value}
    return client.post(path, json=sent, headers=headers, **options)
