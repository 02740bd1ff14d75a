# Instant UI. The model's tool is made from UiTree, so it reads these descriptions too.
UiName:
  type: string
  pattern: ^[A-Za-z][A-Za-z0-9_.-]{0,63}$
  description: An identifier, such as `buy_potion`, which the user does not see.
UiLabel: {type: string, minLength: 1, maxLength: 200}
UiText:
  type: object
  description: A paragraph.
  required: [type, text]
  properties:
    type: {type: string, const: text}
    text: {type: string, minLength: 1, maxLength: 2000}
UiList:
  type: object
  description: A list of lines.
  required: [type, items]
  properties:
    type: {type: string, const: list}
    items:
      type: array
      minItems: 1
      maxItems: 50
      items: {type: string, maxLength: 500}
    ordered: {type: boolean, description: Whether the lines are numbered.}
UiTable:
  type: object
  description: A table. Each row has one cell for each column.
  required: [type, columns, rows]
  properties:
    type: {type: string, const: table}
    columns:
      type: array
      minItems: 1
      maxItems: 10
      items: {type: string, maxLength: 200}
    rows:
      type: array
      maxItems: 50
      items:
        type: array
        maxItems: 10
        items: {type: string, maxLength: 500}
UiButton:
  type: object
  description: A button. No other button or form of the tree has its `action`.
  required: [type, label, action]
  properties:
    type: {type: string, const: button}
    label: {$ref: "#/UiLabel"}
    action: {$ref: "#/UiName"}
UiForm:
  type: object
  description: Fields with different names, and a button, which has the `label`, that sends them.
  required: [type, label, action, fields]
  properties:
    type: {type: string, const: form}
    label: {$ref: "#/UiLabel"}
    action: {$ref: "#/UiName"}
    fields:
      type: array
      minItems: 1
      maxItems: 12
      items: {$ref: "#/UiField"}
UiTextField:
  type: object
  description: Its value is text of up to 2,000 characters. A required one cannot be empty.
  required: [type, name, label]
  properties:
    type: {type: string, const: text}
    name: {$ref: "#/UiName"}
    label: {$ref: "#/UiLabel"}
    required: {type: boolean}
UiNumberField:
  type: object
  description: Its value is a number.
  required: [type, name, label]
  properties:
    type: {type: string, const: number}
    name: {$ref: "#/UiName"}
    label: {$ref: "#/UiLabel"}
    required: {type: boolean}
UiCheckboxField:
  type: object
  description: Its value is true or false. A required one must be true.
  required: [type, name, label]
  properties:
    type: {type: string, const: checkbox}
    name: {$ref: "#/UiName"}
    label: {$ref: "#/UiLabel"}
    required: {type: boolean}
UiSelectField:
  type: object
  description: Its value is one of its options.
  required: [type, name, label, options]
  properties:
    type: {type: string, const: select}
    name: {$ref: "#/UiName"}
    label: {$ref: "#/UiLabel"}
    required: {type: boolean}
    options:
      type: array
      minItems: 1
      maxItems: 50
      items: {$ref: "#/UiLabel"}
UiField:
  x-extensible-union: true
  oneOf:
    - $ref: "#/UiTextField"
    - $ref: "#/UiNumberField"
    - $ref: "#/UiCheckboxField"
    - $ref: "#/UiSelectField"
UiNode:
  x-extensible-union: true
  oneOf:
    - $ref: "#/UiText"
    - $ref: "#/UiList"
    - $ref: "#/UiTable"
    - $ref: "#/UiButton"
    - $ref: "#/UiForm"
UiTree:
  type: object
  description: Every string is shown as plain text, never as HTML, Markdown or a link.
  required: [nodes]
  properties:
    title: {type: string, maxLength: 200}
    nodes:
      type: array
      description: From top to bottom.
      minItems: 1
      maxItems: 30
      items: {$ref: "#/UiNode"}
UiView:
  type: object
  description: An interface that the companion drew.
  required: [id, tree]
  properties:
    id: {$ref: ../../common.yaml#/Id}
    tree: {$ref: "#/UiTree"}
    replyTo: {$ref: ../../common.yaml#/Id, description: The input whose turn drew it.}
UiViews:
  type: array
  description: What the turn has drawn so far, if anything. Only a token with `ui.render` gets it.
  items: {$ref: "#/UiView"}
UiAction:
  type: object
  required: [view, action]
  properties:
    view: {$ref: ../../common.yaml#/Id, description: The `id` of a view that this session drew.}
    action: {$ref: "#/UiName", description: The `action` of one of its buttons or forms.}
    values:
      type: object
      description: For a form, the values by the fields' names. Leave out a field that is blank.
      maxProperties: 12
      additionalProperties:
        oneOf:
          - {type: string, maxLength: 2000}
          - {type: number}
          - {type: boolean}
    id:
      $ref: ../../common.yaml#/Id
      description: Makes a retry safe, as an input's does. Inputs and actions share their ids.
    stream: {type: boolean, default: false}
