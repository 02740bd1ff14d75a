# The JSON Schema of each of apivow's own files, and of its keys on an operation.
# `apivow generate` writes them to generated/editor/.
apivow:
  $schema: https://json-schema.org/draft/2020-12/schema
  title: apivow.yaml
  description: What the gate fails on, warns of and ignores.
  type: object
  properties:
    severity:
      description: By a rule's id, by a category (wire, sdk or policy), or for `undecided`.
      type: object
      additionalProperties:
        enum: [error, warning, info, ignore]
    ignore_paths:
      description: Paths as the document writes them, where * stands for any text.
      type: array
      items: {type: string, pattern: ^/}
    fail_on:
      description: The least severity that fails.
      enum: [error, warning, info]
      default: error
  additionalProperties: false

errors:
  $schema: https://json-schema.org/draft/2020-12/schema
  title: errors.yaml
  description: A vocabulary of codes under each key. Codes are only ever added.
  type: object
  propertyNames:
    pattern: ^[a-z][a-z0-9_]*$
    not: {const: scopes}
  properties:
    http:
      type: [object, 'null']
      propertyNames: {pattern: '^[!-~]+$'}
      additionalProperties:
        type: object
        properties:
          status: &status
            description: The HTTP status that it is sent with.
            type: integer
            minimum: 400
            maximum: 599
          retry: &retry
            description: Whether a client should try again.
            enum: [never, after_delay, with_backoff, after_reauth]
            default: never
          description:
            description: What it means, for readers.
            type: string
          retired: &retired
            description: No longer used. The name stays taken.
            type: boolean
            default: false
          answers:
            description: The framework's own failures that carry this code. A code named after one needs
              no entry.
            type: array
            items:
              enum: [invalid_request, missing_token, invalid_token, missing_scope, not_found, method_not_allowed,
                retired, payload_too_large, unsupported_media_type, internal_error, not_implemented]
        additionalProperties: false
        required: [status]
    sdk:
      type: [object, 'null']
      propertyNames: {pattern: '^[!-~]+$'}
      additionalProperties:
        type: [object, 'null']
        properties:
          status: *status
          retry: *retry
          description:
            description: What it means, for readers.
            type: string
          retired: *retired
          answers:
            description: The SDKs' own failures that carry this code. A code named after one needs no
              entry.
            type: array
            items:
              enum: [connection_failed, request_timeout, aborted, invalid_response, stream_interrupted,
                stream_unauthorized]
        additionalProperties: false
  additionalProperties:
    type: [object, 'null']
    propertyNames: {pattern: '^[!-~]+$'}
    additionalProperties:
      type: [object, 'null']
      properties:
        status: *status
        retry: *retry
        description:
          description: What it means, for readers.
          type: string
        retired: *retired
      additionalProperties: false

mcp:
  $schema: https://json-schema.org/draft/2020-12/schema
  title: mcp.yaml
  type: object
  properties:
    paths:
      description: The endpoint's full paths. No major's prefix is added.
      type: array
      minItems: 1
      uniqueItems: true
      items: {type: string, pattern: '^(/[A-Za-z0-9._~-]+)+$'}
      default: [/mcp]
    major:
      description: 'The major whose operations are the tools. Default: the oldest that is not retired.'
      type: string
      pattern: ^v[0-9]+$
    instructions:
      description: Tells a model how to use the tools.
      type: string
    lenient:
      description: Take ping, batches and absent headers in both eras, against the MCP specification.
      type: boolean
      default: false
    max_batch:
      description: The most messages in one batch.
      type: integer
      minimum: 1
      default: 100
  additionalProperties: false

operation:
  $schema: https://json-schema.org/draft/2020-12/schema
  title: apivow's keys on an OpenAPI operation
  type: object
  properties:
    x-errors:
      description: The codes of errors.yaml's http vocabulary that the handler may raise.
      type: array
      items: {type: string}
    x-deprecation: &x-deprecation
      type: object
      properties:
        since:
          description: The day it was announced.
          type: string
          format: date
          pattern: ^(19[7-9]|[2-9][0-9]{2})[0-9]-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$
        sunset:
          description: The day from which it may be retired.
          type: string
          format: date
          pattern: ^(19[7-9]|[2-9][0-9]{2})[0-9]-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$
        link:
          description: Where the migration note is.
          type: string
          pattern: ^[!#-;=?-~]+$
      additionalProperties: false
      required: [since]
    x-retired:
      description: 'Past its sunset: it answers 410, has no handler, and is not published.'
      type: boolean
    x-meaning-changed-in:
      description: The majors in which it came to mean something else. No bridge crosses one.
      type: array
      items: {type: string, pattern: '^v[0-9]+$'}
    x-internal:
      description: Served, but neither published nor gated.
      type: boolean
    x-preview:
      description: Published as a preview, which may change or go without notice. It is not gated.
      type: boolean
    x-hidden:
      description: Served and gated, but not published.
      type: boolean
    x-failure-statuses:
      description: The statuses of the framework's own failures, in place of their usual ones.
      type: object
      properties:
        invalid_request: &client-error {type: integer, minimum: 400, maximum: 499}
        payload_too_large: *client-error
        unsupported_media_type: *client-error
        missing_token: &denial {enum: [401, 403]}
        invalid_token: *denial
        missing_scope: *denial
      additionalProperties: false
    x-max-body-bytes:
      description: In place of the project's limit. Above 64 MiB, a binary body is a file on disk.
      type: integer
      minimum: 1
    x-pass-through:
      description: In a surface, its handler gets the body as bytes and may relay another's answer.
      type: boolean
    x-serves:
      description: The generated document that answers, in place of a handler.
      enum: [openapi.json, asyncapi.json, protocol.proto, reference.html]
    x-mcp:
      description: Makes the operation an MCP tool.
      type: [boolean, object]
      properties:
        name:
          description: 'Default: the operationId.'
          type: string
          pattern: ^[A-Za-z0-9_.-]{1,128}$
        description:
          description: 'For a model. Default: the operation''s summary and description.'
          type: string
        omit:
          description: Optional arguments that the tool does not take.
          type: array
          uniqueItems: true
          items: {type: string}
      additionalProperties: false
    x-sdk-name:
      description: 'Its name in SDKs: the method, after resources to any depth, as in `a.b.list`.'
      type: string
      pattern: ^([A-Za-z][A-Za-z0-9_]*\.)*[A-Za-z][A-Za-z0-9_]*$
    x-pagination:
      description: How SDKs walk its pages. A path has dots between the names of properties.
      type: object
      properties:
        items:
          description: The path to the response's list. Leave it out where the body is the list.
          type: string
        cursor:
          description: The request's parameter, or its body's property, that takes a cursor.
          type: string
        next:
          description: The path to the next page's cursor in the response.
          type: string
        item_id:
          description: The path, in a page's last item, to the next page's cursor.
          type: string
        offset:
          description: The request's parameter or property that says how many items to skip.
          type: string
        page:
          description: The request's parameter or property that takes a page's number.
          type: string
        first_page:
          description: The number of the first page.
          enum: [0, 1]
          default: 1
        next_link:
          description: The path to the next page's URL in the response.
          type: string
        link_header:
          description: The next page's URL is in the response's Link header, as `rel="next"`.
          const: true
        has_more:
          description: The path to the response's flag that is false on the last page.
          type: string
        total:
          description: The path to the number of items on all pages, with `offset`.
          type: string
        total_pages:
          description: The path to the number of pages, with `page`.
          type: string
      additionalProperties: false
    x-sdk-timeout:
      description: The seconds that SDKs wait for it, in place of 60.
      type: number
      exclusiveMinimum: 0
    x-idempotency:
      description: Whether it is safe to repeat, or where the id is that makes it so.
      type: [boolean, object]
      properties:
        header:
          description: The header that carries the id.
          type: string
          pattern: ^[A-Za-z0-9_-]+$
        field:
          description: The body's property, such as `id` or `events.*.id`.
          type: string
          minLength: 1
      additionalProperties: false
      maxProperties: 1
    x-stream:
      description: How SDKs tell the end of its event stream, and how they resume it.
      type: object
      properties:
        resume:
          description: 'The server goes on after the event that Last-Event-ID names. Default: whether
            that header, a cursor parameter or a reconnect event is declared.'
          type: boolean
        cursor_parameter:
          description: A query parameter that takes the last event id too.
          type: string
        reconnect_event:
          description: The event that asks for a new connection. Callers never see it.
          type: string
        cursor_field:
          description: That event's property with the id to go on from.
          type: string
        end_events:
          description: The last event is one of these. A close before it is a cut.
          type: array
          items: {type: string}
        end_data:
          description: Data that marks the end, such as `[DONE]`. A close before it is a cut.
          type: string
        endless:
          description: Every close is a cut.
          type: boolean
          default: false
      additionalProperties: false

overlay:
  $schema: https://json-schema.org/draft/2020-12/schema
  title: overlay.yaml
  description: An OpenAPI Overlay, 1.0 or 1.1, which is applied to the document beside it.
  type: object
  required: [overlay, actions]
  properties:
    overlay: {type: string, pattern: '^1\.[01]\.\d+$'}
    info: {type: object}
    extends:
      description: The document beside this file.
      type: string
    actions:
      description: Each is applied to the result of those before it.
      type: array
      items:
        type: object
        required: [target]
        properties:
          target:
            description: A JSONPath (RFC 9535), which must match something.
            type: string
          description: {type: string}
          update:
            description: Merged into an object, added to an array, or put in place of a scalar.
          copy:
            description: The JSONPath of one value, which is used as `update` would be.
            type: string
          remove: {type: boolean}
        patternProperties: {^x-: true}
        additionalProperties: false
  patternProperties: {^x-: true}
  additionalProperties: false

protobuf:
  $schema: https://json-schema.org/draft/2020-12/schema
  title: protobuf.yaml
  description: The number of each field, by protobuf message.
  type: object
  additionalProperties:
    type: object
    additionalProperties: {type: integer, minimum: 1, maximum: 18998}

protocol:
  $schema: https://json-schema.org/draft/2020-12/schema
  title: protocol.yaml
  type: object
  properties:
    description:
      description: What it means, for readers.
      type: string
    envelope:
      description: A JSON Schema for what every message has beside its type and payload.
      type: object
    type_field:
      description: The envelope's property that names the message type.
      type: string
      default: type
    payload_field:
      description: The envelope's property that holds the payload.
      type: string
      default: payload
    inbound:
      description: From the client, by type.
      type: [object, 'null']
      propertyNames: {pattern: '^[!-~]+$'}
      additionalProperties: &additionalProperties
        type: [object, 'null']
        properties:
          description:
            description: What it means, for readers.
            type: string
          payload:
            description: A JSON Schema. Leave it out for a message with no payload.
            type: [object, boolean]
          scopes:
            description: What a token needs to send or receive it.
            type: array
            items: {type: string}
          retired: *retired
        additionalProperties: false
    outbound:
      description: From the server, by type.
      type: [object, 'null']
      propertyNames: {pattern: '^[!-~]+$'}
      additionalProperties: *additionalProperties
    $defs:
      description: Schemas that payloads share.
      type: object
    socket:
      description: Serves the messages over WebSocket.
      type: object
      properties:
        path:
          description: After the major's prefix, and after each alias.
          type: string
          pattern: ^/[^?#{}\s]*$
        security:
          description: As in OpenAPI. Left out, the document's own.
          type: array
          items:
            type: object
            additionalProperties:
              type: array
              items: {type: string}
        opening:
          description: The message that a client must send first.
          type: object
          properties:
            type:
              description: An inbound type.
              type: string
            token_field:
              description: Its payload's property for a token, from a client that cannot set headers.
              type: string
          required: [type]
          additionalProperties: false
        error:
          description: The message that reports a failure. Without one, a failure closes the socket.
          type: object
          properties:
            type:
              description: An outbound type.
              type: string
            reply_field:
              description: Its payload's property for the id of the message at fault.
              type: string
          required: [type]
          additionalProperties: false
        id_field:
          description: The envelope's property that identifies a message.
          type: string
        time_field:
          description: 'The envelope''s property for when it was sent: Unix milliseconds, or a date-time.'
          type: string
        max_frame_bytes:
          description: The largest inbound message.
          type: integer
          minimum: 1
          default: 1048576
        subprotocols:
          description: The WebSocket subprotocol of each format. With none, a socket speaks JSON.
          type: object
          properties:
            json:
              description: For JSON text frames.
              type: string
              pattern: ^[A-Za-z0-9._+~-]+$
            protobuf:
              description: Turns protobuf on.
              type: string
              pattern: ^[A-Za-z0-9._+~-]+$
          additionalProperties: false
        stream:
          description: Lets SDKs take an operation's event stream over the socket.
          type: object
          properties:
            operation:
              description: Its operationId.
              type: string
            event:
              description: The name of the events that hold envelopes.
              type: string
              default: message
            parameters:
              description: Each parameter's property in the opening message's payload.
              type: object
              additionalProperties: {type: string}
            constants:
              description: More of that payload.
              type: object
            cursor_field:
              description: That payload's property for the id of the last event received.
              type: string
            ready:
              description: The outbound type that answers the opening message.
              type: string
            position_field:
              description: The envelope's property that holds an event's id. Other messages are no events.
              type: string
          required: [operation, cursor_field, ready, position_field]
          additionalProperties: false
      required: [path]
      additionalProperties: false
  additionalProperties: false

scopes:
  $schema: https://json-schema.org/draft/2020-12/schema
  title: scopes.yaml
  type: object
  properties:
    scopes:
      description: Scopes are only ever added.
      type: [object, 'null']
      propertyNames: {pattern: '^[!#-\[\]-~]+$'}
      additionalProperties:
        type: [object, 'null']
        properties:
          description:
            description: What it means, for readers.
            type: string
          sensitive:
            description: Granted only when asked for by name.
            type: boolean
            default: false
          default:
            description: Granted when no scopes are asked for.
            type: boolean
            default: false
          retired: *retired
        additionalProperties: false
  additionalProperties: false

settings:
  $schema: https://json-schema.org/draft/2020-12/schema
  title: '[tool.apivow]'
  type: object
  properties:
    cors_origins:
      description: The origins whose pages may call the API, or "*".
      type: array
      items:
        type: string
        pattern: ^(\*|[a-z][a-z0-9+.-]*://[^/\s]+)$
    cors_credentials:
      description: Whether those origins, if named, may send cookies.
      type: boolean
    max_body_bytes:
      description: The largest request body.
      type: integer
      minimum: 1
    max_body_values:
      description: The most values in a request's JSON. A quarter of them may be objects or arrays.
      type: integer
      minimum: 4
    max_pattern_seconds:
      description: The CPU time that one value may spend on patterns that backtrack.
      type: number
      exclusiveMinimum: 0
    max_threads:
      description: How many calls may run `def` code at once.
      type: integer
      minimum: 1
    max_nesting:
      description: The deepest nesting in a request.
      type: integer
      minimum: 1
      maximum: 100
    heartbeat_seconds:
      description: The longest silence on an event stream.
      type: number
      exclusiveMinimum: 0
    max_body_bytes_in_flight:
      description: The most that one worker holds of all request bodies together.
      type: integer
      minimum: 1
    max_spooled_bytes:
      description: The most that one worker keeps on disk of all large uploads together.
      type: integer
      minimum: 1
    max_header_bytes:
      description: The largest size of a request's URL and headers together.
      type: integer
      minimum: 1
    max_headers:
      description: The most headers in a request.
      type: integer
      minimum: 1
    max_connections:
      description: The most connections to one worker.
      type: integer
      minimum: 1
    header_seconds:
      description: How long a client has to send a request's headers.
      type: number
      exclusiveMinimum: 0
    body_seconds:
      description: How far a request body may fall behind min_body_bytes_per_second.
      type: number
      exclusiveMinimum: 0
    min_body_bytes_per_second:
      description: The slowest that a request body may arrive.
      type: number
      exclusiveMinimum: 0
    idle_seconds:
      description: How long a connection is kept between requests.
      type: number
      exclusiveMinimum: 0
    response_seconds:
      description: How long a client may leave a finished response unread.
      type: number
      exclusiveMinimum: 0
    shutdown_seconds:
      description: How long open requests have to finish when the server stops.
      type: number
      minimum: 0
    public_origin:
      description: Where clients reach the service, such as https://api.example.com.
      type: string
      pattern: ^https?://[^/\s]+$
    mcp_modern:
      description: Whether the MCP endpoint speaks the stateless revision, 2026-07-28.
      type: boolean
    python_sdk:
      description: Whether to generate the Python SDK.
      type: boolean
      default: true
    python_package:
      description: The Python SDK's name. It is imported with _ for each -.
      type: string
      pattern: ^[a-z][a-z0-9]*([-_][a-z0-9]+)*$
    python_additions:
      description: A folder whose subfolder for each major holds modules to add to its Python SDK.
      type: string
      minLength: 1
    typescript_additions:
      description: The same, for the TypeScript SDK.
      type: string
      minLength: 1
    typescript_sdk:
      description: Whether to generate the TypeScript SDK.
      type: boolean
      default: true
    typescript_package:
      description: The TypeScript SDK's name.
      type: string
      pattern: ^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*$
    reauthenticate_seconds:
      description: How often an open socket's or stream's credentials are checked again.
      type: number
      exclusiveMinimum: 0
    opening_seconds:
      description: How long a socket may take to send its opening message.
      type: number
      exclusiveMinimum: 0
    send_seconds:
      description: How long a socket's client may leave a message unread before it is dropped.
      type: number
      exclusiveMinimum: 0
    max_backlog_bytes:
      description: The most that may wait to be sent on one socket.
      type: integer
      minimum: 1
  additionalProperties: false

versions:
  $schema: https://json-schema.org/draft/2020-12/schema
  title: versions.yaml
  type: object
  properties:
    implemented:
      description: 'The major that handlers/ is written against. Default: the lowest.'
      type: string
    policy:
      type: object
      properties:
        deprecation_header:
          description: 'The Deprecation header''s value: the date, as in RFC 9745, or `true`.'
          enum: [date, 'true', true]
          default: date
        min_deprecation_days:
          description: The least notice before a sunset.
          type: integer
          minimum: 0
          default: 90
        min_months_after_successor:
          description: How long a major stays once its successor is released.
          type: integer
          minimum: 0
          default: 0
        min_minors_after_successor:
          description: How many minor versions of its successor a major stays for.
          type: integer
          minimum: 0
          default: 0
        max_backdating_days:
          description: How far in the past a new `since` or `released` may lie.
          type: integer
          minimum: 0
          default: 1
      additionalProperties: false
    headers:
      type: object
      properties:
        api_version:
          description: The response header that carries info.version.
          type: string
          pattern: ^[A-Za-z0-9-]+$
          default: Api-Version
        server_version:
          description: The response header that carries the software's release.
          type: string
          pattern: ^[A-Za-z0-9-]+$
          default: Server-Version
        quota:
          description: Declares this name with -Limit, -Remaining and -Reset on each operation that can
            answer 429.
          type: string
          pattern: ^[A-Za-z0-9-]+$
      additionalProperties: false
    surfaces:
      description: What is served outside the REST major, each from spec/NAME/openapi.yaml.
      type: object
      propertyNames: {pattern: '^[a-z][a-z0-9_]*$'}
      additionalProperties: {$ref: '#/properties/majors/additionalProperties'}
    majors:
      type: object
      propertyNames: {pattern: '^v[0-9]+$'}
      additionalProperties:
        type: [object, 'null']
        properties:
          status:
            description: Moves one way. A draft is not gated.
            enum: [draft, stable, deprecated, retired]
            default: stable
          prefix:
            description: 'What comes before each path. Default: the path of the document''s first server.'
            type: [string, 'null']
            pattern: ^(/[^/?#{}\s]+)*/?$
          aliases:
            description: Other prefixes that serve this major.
            type: array
            items:
              type: [string, 'null']
              pattern: ^(/[^/?#{}\s]+)*/?$
          sdk:
            description: 'Whether it gets SDKs. Default: true for a major, and false for a surface.'
            type: boolean
          cors:
            description: False withholds it from other origins, whatever `cors_origins` says.
            type: boolean
            default: true
          released:
            description: The day it was released. The major before it counts its months from here.
            type: string
            format: date
            pattern: ^(19[7-9]|[2-9][0-9]{2})[0-9]-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$
          deprecation: *x-deprecation
          error_body:
            description: 'The body of errors that declare none: a pointer to a schema under components
              or to a response, or `problem` for RFC 9457. Default: the one that is declared most.'
            type: string
            pattern: ^(problem|#/.+)$
          serve_documents:
            description: Serve openapi.json, asyncapi.json and reference.html beside the major's paths.
            type: boolean
            default: true
        additionalProperties: false
    waivers:
      description: Breaks that the gate lets through, once the waiver itself is merged.
      type: array
      items:
        type: object
        properties:
          rule:
            description: The finding's rule.
            type: string
            pattern: \S
          subject:
            description: The finding's subject.
            type: string
            pattern: \S
          change:
            description: The rest of the finding's message. It ties the waiver to that one change.
            type: string
            pattern: \S
          expires:
            description: The last day on which it excuses anything.
            type: string
            format: date
            pattern: ^[1-9]
          reason:
            description: Why no client is harmed. It shows in the report.
            type: string
            pattern: \S
          major:
            description: 'Default: every major and surface.'
            type: string
            pattern: \S
        additionalProperties: false
        required: [rule, subject, reason]
  additionalProperties: false
