Greeting:
  description: A hello, with what a socket needs beside it.
  allOf:
    - $ref: sessions.yaml#/Hello
    - properties:
        token:
          type: string
          maxLength: 1024
          description: For a client that cannot send `Authorization`, such as a browser.
        cursor:
          $ref: sessions.yaml#/Cursor
          description: Send the events after this one. Left out, all that are kept.
        events:
          type: boolean
          description: Whether to send the session's events. Left out, yes if the token may.
Ack:
  type: object
  required: [replyTo]
  properties:
    replyTo: {$ref: ../../common.yaml#/Id, description: The envelope that it answers.}
    answer: {$ref: turns.yaml#/Answer, description: "For an input, an action or a tool result."}
    duplicate: {type: boolean, description: "For a world event: whether it was a replay."}
    friend: {$ref: representatives.yaml#/Person, description: "For a pairing: the new friend."}
TurnDelta:
  type: object
  required: [replyTo, text]
  properties:
    replyTo: {$ref: ../../common.yaml#/Id, description: The envelope of the input.}
    text: {type: string}
