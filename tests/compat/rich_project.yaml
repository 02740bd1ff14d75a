# A project that uses most of what a spec can say, in the form of cases/. It states no default.
settings:
  cors_origins: ["https://app.example.com"]
  cors_credentials: true
  max_body_bytes: 500000
  max_nesting: 20
  heartbeat_seconds: 5
  public_origin: https://api.example.com
  typescript_package: shop-client
versions:
  implemented: v2
  policy: {min_deprecation_days: 30, deprecation_header: "true"}
  headers: {api_version: Shop-Version}
  majors:
    v1:
      prefix: /v1
      aliases: [/api]
      released: "2029-01-01"
      error_body: "#/components/schemas/Error"
    v2: {status: draft, prefix: /v2}
  surfaces:
    pages: {prefix: /pages, cors: false, serve_documents: false}
errors:
  http:
    invalid_request: {status: 400, description: Bad.}
    unauthorised: {status: 401, retry: after_reauth, answers: [missing_token, invalid_token]}
    missing: {status: 404}
    busy: {status: 429, retry: after_delay}
    old: {status: 409, retired: true}
  sdk:
    offline: {answers: [connection_failed]}
  stream:
    lost: {description: Lost.}
scopes:
  scopes:
    read: {default: true, description: Read.}
    write: {sensitive: true}
    admin: {retired: true}
mcp: {paths: [/tools], instructions: Use them., lenient: true, max_batch: 10}
protocol:
  description: Live orders.
  type_field: kind
  envelope:
    type: object
    properties: {id: {type: string}, at: {type: integer}, seq: {type: string}}
  inbound:
    hello:
      description: First.
      payload:
        type: object
        properties: {token: {type: string}, after: {type: string}, shop: {type: string}, mode: {type: string}}
    cancel: {scopes: [write], payload: {$ref: "#/$defs/Ref"}}
  outbound:
    ready: {}
    failed: {payload: {type: object, properties: {message: {type: string}, to: {type: string}}}}
    gone: {retired: true}
  $defs:
    Ref: {type: object, required: [order], properties: {order: {type: integer}}}
  socket:
    path: /socket
    security: [{user: [read]}]
    opening: {type: hello, token_field: token}
    error: {type: failed, reply_field: to}
    id_field: id
    time_field: at
    max_frame_bytes: 5000
    subprotocols: {json: shop.json}
    stream:
      operation: watchOrders
      parameters: {shop: shop}
      constants: {mode: live}
      cursor_field: after
      ready: ready
      position_field: seq
v1:
  openapi: 3.2.0
  info: {title: Shop, version: 1.2.0, description: A shop., contact: {name: Support}}
  servers:
    - url: https://{region}.example.com/v1
      description: Live.
      variables: {region: {default: us, enum: [us, eu]}}
    - url: https://sandbox.example.com/v1
  tags: [{name: orders, description: Orders.}]
  security: [{user: [read]}, {key: []}]
  paths:
    /orders:
      summary: Orders.
      get:
        operationId: listOrders
        tags: [orders, reports]
        x-mcp: {name: orders, description: Lists., omit: [ids]}
        x-sdk-timeout: 5
        parameters:
          - $ref: "#/components/parameters/Limit"
          - {name: q, in: query, allowEmptyValue: true, allowReserved: true, schema: {type: string}}
          - {name: ids, in: query, style: pipeDelimited, schema: {type: array, items: {type: integer}}}
          - name: near
            in: query
            deprecated: true
            content: {application/json: {schema: {type: object, properties: {x: {type: number}}}}}
          - {name: Accept, in: header, schema: {type: string}}
          - {name: session, in: cookie, schema: {type: string}}
        responses:
          "200":
            description: Found.
            headers: {Total: {required: true, schema: {type: integer}}}
            content:
              application/json:
                schema: {type: array, items: {$ref: "#/components/schemas/Order"}}
              application/jsonl: {itemSchema: {$ref: "#/components/schemas/Order"}}
      post:
        operationId: createOrder
        tags: [orders]
        security: [{user: [write]}]
        x-errors: [busy]
        x-idempotency: {header: Request-Id}
        x-max-body-bytes: 1000
        requestBody: {$ref: "#/components/requestBodies/Order"}
        responses:
          "201":
            description: Made.
            content:
              application/vnd.shop+json; version=1: {schema: {$ref: "#/components/schemas/Order"}}
            links: {read: {operationId: getOrder, parameters: {id: $response.body#/id}}}
          "202": {description: Later.}
          "422": {$ref: "#/components/responses/Refused"}
        callbacks:
          paid:
            "{$request.body#/hook}":
              post:
                requestBody: {content: {application/json: {schema: {type: object}}}}
                responses: {"204": {description: Taken.}}
    /orders/{id}:
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      get:
        operationId: getOrder
        x-sdk-name: orders.read
        x-errors: [missing]
        responses:
          "200":
            description: Found.
            content:
              application/json: {schema: {$ref: "#/components/schemas/Order"}, example: {id: 1}}
      delete:
        operationId: dropOrder
        x-deprecation: {since: "2029-06-01", sunset: "2031-01-01", link: "https://example.com/why"}
        responses: {"204": {description: Gone.}}
    /photos:
      servers: [{url: "https://files.example.com/v1"}]
      put:
        operationId: putPhoto
        x-hidden: true
        requestBody:
          content:
            multipart/form-data:
              schema:
                type: object
                properties:
                  file: {type: string, format: binary}
                  labels: {type: array, items: {type: string}}
              encoding:
                file: {contentType: "image/png, image/jpeg", headers: {Sum: {schema: {type: string}}}}
                labels: {explode: false}
        responses: {"204": {description: Kept.}}
    /events:
      get:
        operationId: watchOrders
        x-stream: {cursor_parameter: after, end_events: [done]}
        parameters:
          - {name: after, in: query, schema: {type: string}}
          - {name: shop, in: query, schema: {type: string}}
        responses:
          "200":
            description: Events.
            content:
              text/event-stream:
                itemSchema:
                  type: object
                  required: [data]
                  properties:
                    id: {type: string, maxLength: 20}
                    event: {enum: [message, done]}
                    data: {contentSchema: {$ref: "#/components/schemas/Order"}}
    /debug:
      post:
        x-internal: true
        requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Debug"}}}}
        responses: {"204": {description: Done.}}
    /spec:
      get:
        x-serves: openapi.json
        security: []
        responses: {"200": {description: It., headers: {Age: {schema: {type: integer}}}}}
  webhooks:
    shipped:
      post:
        operationId: shipped
        requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
        responses: {"202": {description: Taken.}}
  components:
    securitySchemes:
      key: {type: apiKey, in: header, name: Api-Key}
      spare: {type: http, scheme: basic}
      user:
        type: oauth2
        flows:
          clientCredentials: {tokenUrl: "https://example.com/token", scopes: {read: "", write: ""}}
    parameters:
      Limit: {name: limit, in: query, schema: {type: integer, maximum: 50, default: 10}}
    requestBodies:
      Order:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
    responses:
      Refused:
        description: Refused.
        content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}
    schemas:
      Order:
        description: An order.
        type: object
        required: [id]
        properties:
          id: {type: integer, readOnly: true}
          hook: {type: string, format: uri}
          state: {type: string, x-extensible-enum: [open, paid]}
          size: {enum: [s, m], default: s}
      Error:
        type: object
        properties:
          text: {type: string, x-error-role: message}
          code: {type: string, x-extensible-enum-from: http}
      Debug: {type: object, properties: {level: {type: integer}}}
      Unused: {type: object, properties: {name: {type: string}}}
v2:
  paths:
    /notes: {get: {operationId: listNotes, responses: {"204": {description: None.}}}}
pages:
  paths:
    /home:
      get:
        responses: {"200": {description: Home., content: {text/html: {schema: {type: string}}}}}
