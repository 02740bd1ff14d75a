openapi: 3.2.0
info: {title: Library, version: 1.0.0}
security: [{card: [read]}]
paths:
  /books:
    get:
      operationId: listBooks
      tags: [books]
      parameters:
        - name: order
          in: query
          schema: {type: string, enum: [oldest, newest], default: oldest}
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
  /books/{bookId}/loan:
    post:
      operationId: lendBook
      tags: [books]
      security: [{card: [write]}]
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
      responses:
        "201":
          description: The loan.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Loan"}
  /count:
    get:
      operationId: countBooks
      tags: [books]
      security: []
      responses:
        "200":
          description: How many books there are.
          content:
            application/json:
              schema: {type: integer}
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
                  event: {const: arrived}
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
                properties:
                  event: {const: lent}
                  data:
                    contentMediaType: application/json
                    contentSchema: {$ref: "#/components/schemas/Loan"}
components:
  securitySchemes:
    card: {type: http, scheme: bearer}
  schemas:
    Book:
      type: object
      required: [id, name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string, minLength: 1, maxLength: 200}
    Loan:
      type: object
      required: [bookId, reader]
      properties:
        bookId: {type: integer}
        reader: {type: string}
