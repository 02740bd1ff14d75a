openapi: 3.2.0
info: {title: Weather stations, version: 1.0.0}
paths:
  /stations:
    post:
      operationId: addStation
      tags: [stations]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/Station'}}
      responses: &counted
        '200':
          description: How many things were taken
          content:
            application/json: {schema: {$ref: '#/components/schemas/Receipt'}}
  /albums:
    post:
      operationId: addAlbum
      tags: [stations]
      requestBody: &album
        required: true
        content:
          multipart/form-data: {schema: {$ref: '#/components/schemas/Album'}}
      responses: *counted
  /archives:
    post:
      operationId: addArchive
      tags: [stations]
      x-max-body-bytes: 1000000000
      requestBody: *album
      responses: *counted
  /reports:
    post:
      operationId: checkReport
      tags: [stations]
      x-mcp: true
      requestBody:
        required: true
        content: &report
          application/json: {schema: {$ref: '#/components/schemas/Report'}}
      responses:
        '200': {description: The report, content: *report}
  /events:
    get:
      operationId: watchReadings
      tags: [stations]
      parameters:
        - &count {name: count, in: query, required: true, schema: {type: integer, minimum: 0}}
      responses:
        '200':
          description: Each reading as it is taken
          content:
            text/event-stream: {schema: {$ref: '#/components/schemas/Reading'}}
  /readings:
    get:
      operationId: exportReadings
      tags: [stations]
      parameters: [*count, {name: blocks, in: query, schema: {type: boolean}}]
      responses:
        '200':
          description: The readings
          content: &lines
            application/jsonl: {itemSchema: {$ref: '#/components/schemas/Reading'}}
    post:
      operationId: importReadings
      tags: [stations]
      requestBody: {required: true, content: *lines}
      responses: *counted
components:
  schemas:
    Station:
      type: object
      required: [name, code, height, latitude, is_public, opened_on, sensors]
      properties:
        name: {type: string, minLength: 1, maxLength: 80}
        code: {type: string, pattern: '^[A-Z]{4}$'}
        height: {type: integer, minimum: -500}
        latitude: {type: number, minimum: -90, maximum: 90}
        is_public: {type: boolean}
        opened_on: {type: string, format: date}
        sensors: {type: array, items: {type: string, maxLength: 40}}
    Album:
      type: object
      required: [title, year, photos]
      properties:
        title: {type: string, minLength: 1, maxLength: 80}
        year: {type: integer, minimum: 1900}
        photos: {type: array, items: {type: string, format: binary}}
    Reading:
      type: object
      required: [sensor, value, moment]
      properties:
        sensor: {type: string, pattern: '^[a-z]+-[0-9]+$'}
        value: {type: number, minimum: -100}
        moment: {type: string, format: date-time}
    Report:
      type: object
      required: [readings]
      properties:
        readings: {type: array, items: {$ref: '#/components/schemas/Reading'}}
    Receipt:
      type: object
      required: [count]
      properties:
        count: {type: integer, minimum: 0}
