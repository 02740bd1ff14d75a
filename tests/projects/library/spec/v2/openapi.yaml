openapi: 3.2.0
info: {title: Library, version: 2.0.0}
security: [{card: [read]}]
paths:
  /books:
    get:
      operationId: listBooks
      tags: [books]
      parameters:
        - name: order
          in: query
          schema: {type: string, enum: [oldest, newest], default: newest}
      responses:
        "200":
          description: The books.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Book"}}
    post:
      operationId: addBook
      tags: [books]
      security: [{card: [write]}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Book"}
      responses:
        "201":
          description: The new book.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Book"}
          links:
            lend: {operationId: lendBook, parameters: {bookId: $response.body#/id}}
  /loans/{bookId}:
    post:
      operationId: lendBook
      tags: [books]
      security: [{card: [lend]}]
      x-errors: [no_such_book, on_loan]
      parameters:
        - {name: bookId, in: path, required: true, schema: {type: integer, minimum: 1}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [reader]
              properties:
                reader: {type: string, minLength: 1}
                days: {type: integer, minimum: 1, maximum: 60, default: 21}
      responses:
        "201":
          description: The loan.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Loan"}
  /arrivals:
    get:
      operationId: watchArrivals
      tags: [books]
      responses:
        "200":
          description: Every book so far, and then the end.
          content:
            text/event-stream:
              itemSchema:
                properties:
                  event: {const: shelved}
                  data:
                    contentMediaType: application/json
                    contentSchema: {$ref: "#/components/schemas/Book"}
  /loans:
    get:
      operationId: watchLoans
      tags: [books]
      responses:
        "200":
          description: Every loan so far. It never ends.
          content:
            text/event-stream:
              itemSchema:
                oneOf:
                  - properties:
                      event: {const: lent}
                      data:
                        contentMediaType: application/json
                        contentSchema: {$ref: "#/components/schemas/Loan"}
                  - properties:
                      event: {const: notice}
                      data:
                        contentMediaType: application/json
                        contentSchema: {$ref: "#/components/schemas/Notice"}
components:
  securitySchemes:
    card: {type: http, scheme: bearer}
  schemas:
    Book:
      type: object
      required: [id, title]
      properties:
        id: {type: integer, readOnly: true}
        title: {type: string, minLength: 1, maxLength: 200}
    Loan:
      type: object
      required: [bookId, reader, days]
      properties:
        bookId: {type: integer}
        reader: {type: string}
        days: {type: integer}
    Notice:
      type: object
      required: [code]
      properties:
        code: {type: string, x-extensible-enum-from: stream}
