DocumentRequest:
  type: object
  required: [title, text]
  properties:
    title: {type: string, minLength: 1, maxLength: 200}
    text: {type: string, minLength: 1, maxLength: 1000000}
Document:
  type: object
  required: [id, title, characters, createdAt]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    title: {type: string}
    characters: {type: integer, description: The length of its text.}
    createdAt: {$ref: ../../common.yaml#/Timestamp}
Passage:
  type: object
  required: [documentId, title, text]
  properties:
    documentId: {$ref: ../../common.yaml#/Id}
    title: {type: string, description: The document's.}
    text: {type: string}
StoredDocument:
  type: object
  required: [ok, document]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    document: {$ref: "#/Document"}
DocumentText:
  type: object
  required: [ok, document, text]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    document: {$ref: "#/Document"}
    text: {type: string}
DocumentList:
  type: object
  required: [ok, documents, passages]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    documents:
      type: array
      items: {$ref: "#/Document"}
      description: Newest first. In a search, those that hold the passages.
    passages:
      type: array
      items: {$ref: "#/Passage"}
      description: What a search found, best match first. Empty without `q`.
