openapi: 3.2.0
info:
  title: Companion API
  version: 1.0.0
  description: Embed an AI companion that chats, remembers, and follows what happens in your app.
servers:
  - url: /api/v1
security:
  - token: []
paths:
  /version:
    get:
      operationId: getVersion
      tags: [service]
      summary: Read the software's release.
      security: []
      responses:
        "200":
          description: The release.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Version"}
  /ping:
    get:
      operationId: ping
      tags: [service]
      summary: Check that the process is alive.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Done"}
  /health:
    get:
      operationId: getHealth
      tags: [service]
      summary: Check that the service can reach its database.
      security: []
      x-errors: [unavailable]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        # The error body is declared once. apivow gives it to every other refusal.
        "503": {$ref: "#/components/responses/Error"}
  /features:
    get:
      operationId: getFeatures
      x-hidden: true
      tags: [service]
      summary: Read which optional parts are configured.
      security: []
      responses:
        "200":
          description: Whether each part has its settings. No provider is asked whether it is up.
          content:
            application/json:
              schema: {$ref: schemas/features.yaml#/Features}
  /companion/openapi.json:
    get:
      operationId: getOpenapi
      tags: [service]
      summary: Read this document.
      security: []
      x-serves: openapi.json
      responses:
        "200":
          description: The OpenAPI document.
          content:
            application/json:
              schema: {type: object}
  /companion/keys:
    get:
      operationId: listKeys
      tags: [keys]
      summary: List the user's live keys.
      x-errors: [forbidden, unavailable]
      responses:
        "200":
          description: The keys, oldest first.
          content:
            application/json:
              schema: {$ref: schemas/keys.yaml#/KeyList}
    post:
      operationId: createKey
      tags: [keys]
      summary: Make a key for an app.
      description: >-
        It can be no wider than the caller's token, and cannot manage keys itself. A user may have 1,000.
      x-errors: [forbidden, missing_scope, rate_limited, unavailable]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/keys.yaml#/KeyRequest}
      responses:
        "200":
          description: The key, and its token.
          content:
            application/json:
              schema: {$ref: schemas/keys.yaml#/NewKey}
          links:
            revoke: {operationId: revokeKey, parameters: {keyId: $response.body#/key/id}}
  /companion/keys/{keyId}:
    delete:
      operationId: revokeKey
      tags: [keys]
      summary: Revoke a key, and the keys that it made.
      x-errors: [forbidden, not_found, unavailable]
      parameters:
        - {name: keyId, in: path, required: true, schema: {$ref: ../common.yaml#/Id}}
        - name: keepKeys
          in: query
          description: Keep the keys that it made, which pass to the caller's token.
          schema: {type: boolean, default: false}
      responses:
        "200": {$ref: "#/components/responses/Done"}
  /companion/session:
    post:
      operationId: openSession
      x-mcp: {name: open_session, omit: [tools, handles]}
      x-sdk-name: create
      tags: [sessions]
      summary: Open a session, or resume one.
      x-errors: [session_not_found, missing_scope, invalid_request, rate_limited, unavailable]
      requestBody:
        content:
          application/json:
            schema: {$ref: schemas/sessions.yaml#/Hello}
      responses:
        "200":
          description: The session.
          content:
            application/json:
              schema: {$ref: schemas/sessions.yaml#/HelloAck}
          links:
            input: {operationId: sendInput, parameters: {sessionId: $response.body#/session}}
            context: {operationId: sendContext, parameters: {sessionId: $response.body#/session}}
            events: {operationId: getEvents, parameters: {sessionId: $response.body#/session}}
            pending: {operationId: listConfirmations, parameters: {sessionId: $response.body#/session}}
            call: {operationId: startCall, parameters: {sessionId: $response.body#/session}}
            end: {operationId: endSession, parameters: {sessionId: $response.body#/session}}
  /companion/session/{sessionId}/end:
    parameters:
      - $ref: "#/components/parameters/SessionId"
    post:
      operationId: endSession
      tags: [sessions]
      summary: End the call, give up a paused turn, and remember the conversation.
      description: The session can be used again afterwards.
      x-errors: [session_not_found, missing_scope, rate_limited, unavailable]
      requestBody:
        content:
          application/json:
            schema: {$ref: schemas/sessions.yaml#/Goodbye}
      responses:
        "200":
          description: What ending it did.
          content:
            application/json:
              schema: {$ref: schemas/sessions.yaml#/Ended}
  /companion/session/{sessionId}/input:
    parameters:
      - $ref: "#/components/parameters/SessionId"
    post:
      operationId: sendInput
      x-mcp: {name: chat, omit: [stream]}
      x-sdk-name: send
      x-sdk-timeout: 310
      x-idempotency: {field: id}
      x-stream: {end_events: [done]}
      tags: [turns]
      summary: Say something to the companion.
      description: If another turn of the session is running, this one waits for it.
      security:
        - token: [chat]
      x-errors:
        - session_not_found
        - invalid_request
        - turn_pending
        - forbidden
        - rate_limited
        - quota_exhausted
        - unavailable
      x-max-body-bytes: 31457280
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/turns.yaml#/Input}
      responses:
        "200":
          description: The answer. With `stream`, `delta` frames and then `done`.
          content:
            application/json:
              schema: {$ref: schemas/turns.yaml#/Answer}
            text/event-stream:
              itemSchema: {$ref: schemas/turns.yaml#/TurnFrame}
          links:
            result:
              operationId: sendToolResult
              parameters: {sessionId: $request.path.sessionId}
              requestBody: {callId: $response.body#/calls/0/id}
            deny:
              operationId: resolveConfirmation
              parameters: {sessionId: $request.path.sessionId}
              requestBody: {id: $response.body#/confirmations/0/id, decision: deny}
  /companion/session/{sessionId}/tool-result:
    parameters:
      - $ref: "#/components/parameters/SessionId"
    post:
      operationId: sendToolResult
      x-sdk-timeout: 310
      x-idempotency: true
      tags: [turns]
      summary: Answer a tool call.
      description: The turn resumes once every call has a result. A repeat is safe.
      security:
        - token: [chat]
      x-errors:
        [session_not_found, no_pending_tools, unknown_call, rate_limited, quota_exhausted, unavailable]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/turns.yaml#/ToolResult}
      responses:
        "200":
          description: The resumed turn's answer, or the calls that still wait.
          content:
            application/json:
              schema: {$ref: schemas/turns.yaml#/Answer}
  /companion/session/{sessionId}/ui-action:
    parameters:
      - $ref: "#/components/parameters/SessionId"
    post:
      operationId: sendUiAction
      x-sdk-timeout: 310
      x-idempotency: {field: id}
      x-stream: {end_events: [done]}
      tags: [turns]
      summary: Say that the user pressed a button or sent a form.
      description: It starts a turn, as an input does.
      security:
        - token: [chat, ui.render]
      x-errors:
        - session_not_found
        - not_found
        - invalid_request
        - turn_pending
        - forbidden
        - rate_limited
        - quota_exhausted
        - unavailable
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/ui.yaml#/UiAction}
      responses:
        "200":
          description: The answer. With `stream`, `delta` frames and then `done`.
          content:
            application/json:
              schema: {$ref: schemas/turns.yaml#/Answer}
            text/event-stream:
              itemSchema: {$ref: schemas/turns.yaml#/TurnFrame}
  /companion/session/{sessionId}/context:
    parameters:
      - $ref: "#/components/parameters/SessionId"
    post:
      operationId: sendContext
      x-mcp:
        name: update_world_state
        omit:
          [ce-type, ce-id, ce-source, ce-retained, ce-ttl, ce-salience, ce-voicerelevant,
           webhook-id, webhook-timestamp, webhook-signature]
      x-sdk-name: send
      x-idempotency: {field: events.*.id}
      tags: [world]
      summary: Say what is happening in the app.
      description: >-
        With a `ce-specversion` header, the request is one CloudEvent in binary mode. Its attributes
        are the `ce-` headers, and its body is the data, as JSON or text under any media type but
        CloudEvents' own. As `application/octet-stream`, it needs only `ce-type`.
        A key made with `signed` must sign the body as Standard Webhooks do, in the `webhook-`
        headers, and cannot use binary mode or MCP.
      security:
        - token: [worldstate.write]
      x-errors:
        [session_not_found, invalid_request, invalid_signature, forbidden, rate_limited, unavailable]
      parameters:
        - {name: ce-type, in: header, schema: {type: string, minLength: 1, maxLength: 128}}
        - {name: ce-id, in: header, schema: {type: string, minLength: 1, maxLength: 256}}
        - name: ce-source
          in: header
          schema: {type: string, minLength: 1, maxLength: 1024, default: app}
        - {name: ce-retained, in: header, schema: {type: boolean}}
        - {name: ce-ttl, in: header, schema: {type: integer, minimum: 0}}
        - {name: ce-salience, in: header, schema: {type: number, minimum: 0, maximum: 1}}
        - {name: ce-voicerelevant, in: header, schema: {type: boolean}}
        - {name: webhook-id, in: header, schema: {type: string}}
        - {name: webhook-timestamp, in: header, schema: {type: string}}
        - {name: webhook-signature, in: header, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/world.yaml#/WorldUpdate}
          application/cloudevents+json:
            schema: {$ref: schemas/world.yaml#/WorldEvent}
          application/cloudevents-batch+json:
            schema: {$ref: schemas/world.yaml#/WorldEvents}
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200":
          description: The events are stored.
          content:
            application/json:
              schema: {$ref: schemas/world.yaml#/Accepted}
  /companion/session/{sessionId}/events:
    parameters:
      - $ref: "#/components/parameters/SessionId"
    get:
      operationId: getEvents
      x-sdk-name: list
      x-stream: {reconnect_event: reconnect, cursor_field: cursor, endless: true}
      tags: [events]
      summary: Follow the session's events.
      description: A stream, or a long poll if `Accept` favours JSON.
      security:
        - token: [events.subscribe]
      x-errors: [session_not_found, invalid_request, unavailable]
      parameters:
        - name: cursor
          in: query
          description: Events after this one. Left out, all that are kept.
          schema: {$ref: schemas/sessions.yaml#/Cursor}
        - name: Last-Event-ID
          in: header
          description: Overrides `cursor`.
          schema: {$ref: schemas/sessions.yaml#/Cursor}
        - name: wait
          in: query
          description: The seconds that a stream stays open (55), or that a long poll waits (25).
          schema: {type: number, minimum: 0, maximum: 300}
      responses:
        "200":
          description: The events, in order. A stream closes with `reconnect`.
          content:
            application/json:
              schema: {$ref: schemas/sessions.yaml#/EventPage}
            text/event-stream:
              itemSchema: {$ref: schemas/sessions.yaml#/EventFrame}
  /companion/session/{sessionId}/confirm:
    parameters:
      - $ref: "#/components/parameters/SessionId"
    get:
      operationId: listConfirmations
      tags: [confirmations]
      summary: List the actions that wait for approval.
      x-errors: [session_not_found, missing_scope, unavailable]
      responses:
        "200":
          description: The actions, oldest first.
          content:
            application/json:
              schema: {$ref: schemas/confirmations.yaml#/ConfirmationList}
    post:
      operationId: resolveConfirmation
      x-sdk-timeout: 65
      tags: [confirmations]
      summary: Approve or deny an action.
      description: Only a platform session's token can approve. Any token can deny.
      x-errors:
        [session_not_found, missing_scope, confirm_not_found, confirm_resolved, forbidden, unavailable]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/confirmations.yaml#/Decision}
      responses:
        "200":
          description: What happened.
          content:
            application/json:
              schema: {$ref: schemas/confirmations.yaml#/Resolution}
  /companion/session/{sessionId}/call:
    parameters:
      - $ref: "#/components/parameters/SessionId"
    post:
      operationId: startCall
      tags: [calls]
      summary: Start a voice call, in place of any earlier one.
      description: It counts as one turn. Its window lasts until `/end`, or for 20 minutes.
      security:
        - token: [call]
      x-errors: [session_not_found, forbidden, rate_limited, quota_exhausted, unavailable]
      responses:
        "200":
          description: The credential with which to reach the provider.
          content:
            application/json:
              schema: {$ref: schemas/calls.yaml#/CallGrant}
          links:
            connect:
              operationId: connectCall
              parameters: {sessionId: $request.path.sessionId}
              requestBody: {callGen: $response.body#/callGen, sdp: v=0}
  /companion/session/{sessionId}/call/connect:
    parameters:
      - $ref: "#/components/parameters/SessionId"
    post:
      operationId: connectCall
      tags: [calls]
      summary: Connect an OpenAI Realtime call through the server, once.
      description: The server then sends the call its context, and offers it the session's tools.
      security:
        - token: [call]
      x-errors: [session_not_found, forbidden, invalid_request, rate_limited, unavailable]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/calls.yaml#/CallOffer}
      responses:
        "200":
          description: The audio now flows between the client and the provider.
          content:
            application/json:
              schema: {$ref: schemas/calls.yaml#/CallAnswer}
  /companion/agui:
    post:
      operationId: runAgent
      tags: [agui]
      summary: Take a turn as an AG-UI 1.0 run.
      security:
        - token: [chat]
      x-errors:
        - session_not_found
        - not_found
        - invalid_request
        - missing_scope
        - forbidden
        - payload_too_large
        - turn_pending
        - rate_limited
        - quota_exhausted
        - unavailable
      x-max-body-bytes: 31457280
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/agui.yaml#/AguiRun}
      responses:
        "200":
          description: "`RUN_STARTED`, the turn, and then `RUN_FINISHED` or `RUN_ERROR`."
          content:
            text/event-stream:
              schema: {$ref: schemas/agui.yaml#/AguiEvent}
  /tts:
    post:
      operationId: speak
      x-sdk-timeout: 130
      tags: [speech]
      summary: Turn text into speech.
      description: It counts as one turn.
      security:
        - token: [voice]
      x-errors: [forbidden, invalid_request, rate_limited, quota_exhausted, unavailable]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/speech.yaml#/SpeechRequest}
      responses:
        "200":
          description: The speech, in the format asked for.
          content:
            audio/*:
              schema: {$ref: schemas/speech.yaml#/Audio}
  /stt:
    post:
      operationId: transcribe
      x-sdk-timeout: 130
      tags: [speech]
      summary: Turn speech into text.
      description: It counts as one turn.
      security:
        - token: [voice]
      x-errors: [forbidden, invalid_request, rate_limited, quota_exhausted, unavailable]
      x-max-body-bytes: 26214400
      parameters:
        - name: language
          in: query
          description: The ISO 639 code of what is spoken, if it is known.
          schema: {type: string, pattern: "^[a-z]{2,3}$"}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {$ref: schemas/speech.yaml#/Recording}
          audio/*:
            schema: {$ref: schemas/speech.yaml#/Audio}
      responses:
        "200":
          description: What was said.
          content:
            application/json:
              schema: {$ref: schemas/speech.yaml#/Transcript}
  /companion/inbox:
    get:
      operationId: getInbox
      tags: [inbox]
      summary: Read the messages that other users sent.
      security:
        - token: [social.message]
      x-errors: [unavailable]
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Offset"
      responses:
        "200":
          description: The messages, newest first.
          content:
            application/json:
              schema: {$ref: schemas/confirmations.yaml#/Inbox}
  /companion/session/{sessionId}/pair:
    parameters:
      - $ref: "#/components/parameters/SessionId"
    post:
      operationId: pairVisitor
      x-mcp: {name: pair_visitor}
      x-sdk-name: pair
      tags: [friends]
      summary: Make the session's visitor a friend of its owner.
      description: The visitor gets the proof from `POST /companion/friends/proofs`.
      security:
        - token: ["represent:pair"]
      x-errors: [session_not_found, forbidden, invalid_request, unavailable]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/representatives.yaml#/PairRequest}
      responses:
        "200":
          description: The new friend.
          content:
            application/json:
              schema: {$ref: schemas/representatives.yaml#/Paired}
  /companion/friends/proofs:
    post:
      operationId: createProof
      x-sdk-name: prove
      tags: [friends]
      summary: Agree, as a visitor, to become an owner's friend.
      description: The proof works once, within five minutes.
      security:
        - token: [social.message]
      x-errors: [not_found, invalid_request, rate_limited, unavailable]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/representatives.yaml#/ProofRequest}
      responses:
        "200":
          description: The proof, to hand to the owner's app.
          content:
            application/json:
              schema: {$ref: schemas/representatives.yaml#/Proof}
  /companion/friends:
    get:
      operationId: listFriends
      x-mcp: {name: list_friends}
      x-sdk-name: list
      tags: [friends]
      summary: List the user's friends.
      security:
        - token: [social.message]
        - token: ["represent:pair"]
      x-errors: [unavailable]
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Offset"
      responses:
        "200":
          description: The friends, newest first.
          content:
            application/json:
              schema: {$ref: schemas/representatives.yaml#/FriendList}
  /companion/friends/{friendId}:
    delete:
      operationId: endFriendship
      x-sdk-name: end
      tags: [friends]
      summary: End a friendship, for both sides.
      description: Messages between the two that wait for approval are withdrawn.
      security:
        - token: [social.message]
        - token: ["represent:pair"]
      x-errors: [not_found, unavailable]
      parameters:
        - {name: friendId, in: path, required: true, schema: {$ref: ../common.yaml#/Id}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
  /companion/visitor-notes:
    get:
      operationId: listVisitorNotes
      x-sdk-name: notes
      tags: [visitors]
      summary: Read what the representative remembers of visitors.
      description: An app's token reaches that app's notes, and the user's own token all of them.
      security:
        - token: ["represent:remember"]
      x-errors: [unavailable]
      parameters:
        - name: visitor
          in: query
          description: A visitor's id. Left out, every visitor.
          schema: {$ref: ../common.yaml#/Id}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Offset"
      responses:
        "200":
          description: The notes, newest first.
          content:
            application/json:
              schema: {$ref: schemas/representatives.yaml#/VisitorNoteList}
    delete:
      operationId: forgetVisitor
      x-sdk-name: forget
      tags: [visitors]
      summary: Delete all the notes on one visitor.
      security:
        - token: ["represent:remember"]
      x-errors: [unavailable]
      parameters:
        - {name: visitor, in: query, required: true, schema: {$ref: ../common.yaml#/Id}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
  /companion/visitor-notes/{noteId}:
    delete:
      operationId: deleteVisitorNote
      x-sdk-name: deleteNote
      tags: [visitors]
      summary: Delete a note on a visitor.
      security:
        - token: ["represent:remember"]
      x-errors: [not_found, unavailable]
      parameters:
        - {name: noteId, in: path, required: true, schema: {$ref: ../common.yaml#/Id}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
  /companion/wallet:
    get:
      operationId: getWallet
      x-mcp: {name: get_wallet}
      tags: [wallet]
      summary: Read the wallet's balance, its address and its recent entries.
      description: Amounts are whole minor units, such as cents.
      security:
        - token: [wallet.read]
      x-errors: [unavailable]
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Offset"
      responses:
        "200":
          description: The wallet.
          content:
            application/json:
              schema: {$ref: schemas/wallet.yaml#/Wallet}
  /companion/knowledge:
    get:
      operationId: searchKnowledge
      x-mcp: {name: search_knowledge}
      x-sdk-name: search
      tags: [knowledge]
      summary: List the user's documents, or search their passages.
      security:
        - token: ["memory.read:core"]
      x-errors: [unavailable]
      parameters:
        - name: q
          in: query
          description: Words to look for. With it, `limit` and `offset` count passages.
          schema: {type: string, maxLength: 2000, default: ""}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Offset"
      responses:
        "200":
          description: The documents, and any passages found.
          content:
            application/json:
              schema: {$ref: schemas/knowledge.yaml#/DocumentList}
    post:
      operationId: addDocument
      x-mcp: {name: add_document}
      x-sdk-name: add
      x-sdk-timeout: 310
      x-idempotency: true
      tags: [knowledge]
      summary: Add a document to the user's knowledge.
      description: The same title and text twice are stored once.
      security:
        - token: ["memory.write:core"]
      x-errors: [invalid_request, forbidden, rate_limited, unavailable]
      # Room for the longest text, with every character written as JSON's longest escape.
      x-max-body-bytes: 12582912
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/knowledge.yaml#/DocumentRequest}
      responses:
        "200":
          description: The stored document.
          content:
            application/json:
              schema: {$ref: schemas/knowledge.yaml#/StoredDocument}
          links:
            read: {operationId: getDocument, parameters: {documentId: $response.body#/document/id}}
            delete: {operationId: deleteDocument, parameters: {documentId: $response.body#/document/id}}
  /companion/knowledge/{documentId}:
    parameters:
      - {name: documentId, in: path, required: true, schema: {$ref: ../common.yaml#/Id}}
    get:
      operationId: getDocument
      x-sdk-name: get
      tags: [knowledge]
      summary: Read a document back.
      security:
        - token: ["memory.read:core"]
      x-errors: [not_found, unavailable]
      responses:
        "200":
          description: The document, and its text as it was sent.
          content:
            application/json:
              schema: {$ref: schemas/knowledge.yaml#/DocumentText}
    delete:
      operationId: deleteDocument
      x-mcp: {name: delete_document}
      x-sdk-name: delete
      x-sdk-timeout: 310
      tags: [knowledge]
      summary: Delete a document.
      security:
        - token: ["memory.write:core"]
      x-errors: [not_found, unavailable]
      responses:
        "200": {$ref: "#/components/responses/Done"}
  /companion/memory:
    get:
      operationId: searchMemory
      x-mcp: {name: recall}
      tags: [memory]
      summary: Search what the companion remembers.
      security:
        - token: ["memory.read:app"]
        - token: ["memory.read:core"]
      x-errors: [unavailable]
      parameters:
        - name: q
          in: query
          description: Words to look for. Left out, every fact matches.
          schema: {type: string, maxLength: 2000, default: ""}
        - name: namespace
          in: query
          description: Left out, each one that the token can read.
          schema: {$ref: schemas/memory.yaml#/Namespace}
        - name: kind
          in: query
          description: Left out, every kind.
          schema: {$ref: schemas/memory.yaml#/FactKind}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Offset"
      responses:
        "200":
          description: The facts, best match first and then newest first.
          content:
            application/json:
              schema: {$ref: schemas/memory.yaml#/FactList}
    post:
      operationId: remember
      x-mcp: true
      tags: [memory]
      summary: Store a fact.
      description: The same text twice is stored once.
      security:
        - token: ["memory.write:app"]
        - token: ["memory.write:core"]
      x-errors: [forbidden, rate_limited, unavailable]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/memory.yaml#/FactRequest}
      responses:
        "200":
          description: The stored fact.
          content:
            application/json:
              schema: {$ref: schemas/memory.yaml#/FactList}
          links:
            forget: {operationId: forget, parameters: {factId: $response.body#/facts/0/id}}
  /companion/memory/{factId}:
    delete:
      operationId: forget
      x-mcp: true
      tags: [memory]
      summary: Delete a fact.
      security:
        - token: ["memory.write:app"]
        - token: ["memory.write:core"]
      x-errors: [not_found, unavailable]
      parameters:
        - {name: factId, in: path, required: true, schema: {$ref: ../common.yaml#/Id}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: |
        A token that starts with `pchy_`. There are four ways to get one.

        - Whoever runs the server makes a user's own token with `python -m handlers key`.
        - With that token, `POST /companion/keys` makes a key for an app.
        - An app asks a user for one by OAuth's code flow, which
          `/.well-known/oauth-authorization-server` describes.
        - A platform gets one for a user of its own from `POST /v1/sessions`, with a template's
          secret key.
  parameters:
    SessionId:
      name: sessionId
      in: path
      required: true
      schema: {$ref: ../common.yaml#/Id}
      example: sess_18f66d2ce5f8491b69e21083519a78295317
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 100}}
    Offset:
      name: offset
      in: query
      schema: {type: integer, minimum: 0, maximum: 1000000000, default: 0}
  responses:
    Done:
      description: It is done.
      content:
        application/json:
          schema: {$ref: ../common.yaml#/Done}
    Error:
      description: The request failed.
      content:
        application/json:
          schema: {$ref: ../common.yaml#/Error}
  schemas:
    Version:
      type: object
      required: [ok, server_version]
      properties:
        ok: {$ref: ../common.yaml#/Ok}
        server_version: {type: string}
