openapi: 3.0.3
info: {title: Orders, version: 1.0.0}
security: [{token: []}]
paths:
  /shipments:
    get:
      operationId: listShipments
      tags: [shops]
      responses:
        '200':
          description: The latest shipments
          content:
            application/json:
              schema: {type: array, items: {$ref: '#/components/schemas/Shipment'}}
  /shipments/{shipmentId}:
    get:
      operationId: getShipment
      tags: [shops]
      parameters:
        - {name: shipmentId, in: path, required: true, schema: {type: string, format: uuid}}
      responses:
        '200':
          description: The shipment
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Shipment'}
  /shops/{shopId}/orders:
    post:
      operationId: createOrder
      tags: [shops]
      parameters:
        - {name: shopId, in: path, required: true, schema: {type: integer, minimum: 1}}
        - {name: dryRun, in: query, schema: {type: boolean}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Order'}
      responses:
        '200':
          description: The order
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
  /events:
    post:
      operationId: recordEvents
      tags: [shops]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Batch'}
      responses:
        '200':
          description: How many were recorded
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Receipt'}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    Shipment:
      type: object
      required: [id, carrier, parcels, sent_at, due_on]
      properties:
        id: {type: string, format: uuid}
        carrier: {type: string, minLength: 1, maxLength: 40}
        parcels: {type: integer, minimum: 1}
        sent_at: {type: string, format: date-time}
        due_on: {type: string, format: date}
    Line:
      type: object
      required: [sku, quantity, price]
      properties:
        sku: {type: string, pattern: '^[A-Z]{3}-[0-9]{4}$'}
        quantity: {type: integer, minimum: 1, maximum: 999}
        price: {type: number, minimum: 0}
        note: {type: string, maxLength: 200}
    Order:
      type: object
      required: [customer, currency, lines]
      properties:
        customer: {type: string, minLength: 1, maxLength: 80}
        currency: {type: string, enum: [EUR, USD, JPY]}
        lines: {type: array, minItems: 1, maxItems: 100, items: {$ref: '#/components/schemas/Line'}}
    Viewed:
      type: object
      required: [kind, page, seconds]
      properties:
        kind: {type: string, enum: [viewed]}
        page: {type: string, maxLength: 200}
        seconds: {type: number, minimum: 0}
    Added:
      type: object
      required: [kind, sku, quantity]
      properties:
        kind: {type: string, enum: [added]}
        sku: {type: string, pattern: '^[A-Z]{3}-[0-9]{4}$'}
        quantity: {type: integer, minimum: 1, maximum: 999}
    Searched:
      type: object
      required: [kind, words, hits]
      properties:
        kind: {type: string, enum: [searched]}
        words: {type: string, minLength: 1, maxLength: 100}
        hits: {type: integer, minimum: 0}
    Event:
      oneOf:
        - $ref: '#/components/schemas/Viewed'
        - $ref: '#/components/schemas/Added'
        - $ref: '#/components/schemas/Searched'
      discriminator:
        propertyName: kind
        mapping:
          viewed: '#/components/schemas/Viewed'
          added: '#/components/schemas/Added'
          searched: '#/components/schemas/Searched'
    Batch:
      type: object
      required: [events]
      properties:
        events: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/Event'}}
    Receipt:
      type: object
      required: [recorded]
      properties:
        recorded: {type: integer, minimum: 0}
