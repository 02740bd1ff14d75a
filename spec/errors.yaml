# yaml-language-server: $schema=../generated/editor/errors.json
# Codes are only ever added.
http:
  missing_token:
    status: 401
    description: The request has no bearer token.
  invalid_token:
    status: 401
    retry: after_reauth
    description: The token is unknown, revoked or expired.
  missing_scope:
    status: 403
    description: The token lacks a scope that this needs.
  invalid_request:
    status: 400
    description: The request does not fit the contract.
  session_not_found:
    status: 404
    description: This token has no session with this id. Open one first.
  turn_pending:
    status: 409
    description: A turn is waiting for tool results. Send them, or end the session.
  no_pending_tools:
    status: 409
    description: No tool call is waiting for a result.
  unknown_call:
    status: 404
    description: The paused turn made no tool call with this id.
  payload_too_large:
    status: 413
    description: The body or an image is over its limit.
  rate_limited:
    status: 429
    retry: after_delay
    description: The burst ceiling or the daily budget is reached.
  forbidden:
    status: 403
    description: This kind of token may not do this.
  unavailable:
    status: 503
    retry: with_backoff
    description: The database or a provider is down, or is not configured.
  confirm_not_found:
    status: 404
    description: The confirmation is unknown or has expired.
  confirm_resolved:
    status: 409
    description: The confirmation was already approved or denied.
  step_up_required:
    status: 401
    description: The action needs a passkey assertion.
  step_up_failed:
    status: 401
    description: The passkey assertion did not verify.
  quota_exhausted:
    status: 402
    description: The monthly allowance is spent. It renews on the 1st, UTC.
  invalid_signature:
    status: 401
    description: The key must sign its world state, and the signature is missing, wrong or stale.
  not_found:
    status: 404
    description: Nothing that this token can see has this id.

# Carried by `control.error` on the event stream and the socket.
stream:
  agent_error:
    description: A turn failed after its input was accepted.
  call_mint_failed:
    description: The voice provider gave no credential for the call.
  # The socket's refusals.
  missing_token: {description: As the HTTP code of this name.}
  invalid_token: {description: As the HTTP code of this name.}
  missing_scope: {description: As the HTTP code of this name.}
  invalid_request: {description: As the HTTP code of this name.}
  session_not_found: {description: As the HTTP code of this name.}
  turn_pending: {description: As the HTTP code of this name.}
  no_pending_tools: {description: As the HTTP code of this name.}
  unknown_call: {description: As the HTTP code of this name.}
  payload_too_large: {description: As the HTTP code of this name.}
  rate_limited: {description: As the HTTP code of this name.}
  forbidden: {description: As the HTTP code of this name.}
  unavailable: {description: As the HTTP code of this name.}
  quota_exhausted: {description: As the HTTP code of this name.}
  not_found: {description: As the HTTP code of this name.}
  retired: {description: The socket's major has been retired.}
  internal_error: {description: The server could not handle the message.}

# The `error` of an answer or a redirect from /oauth.
oauth:
  invalid_request:
    description: A parameter is missing, repeated or malformed.
  invalid_client:
    description: The client is unknown, or its secret is wrong.
  invalid_grant:
    description: The code or refresh token is wrong, spent, expired or another client's.
  invalid_scope:
    description: A scope is unknown, or was not granted.
  invalid_target:
    description: A resource is not this server's, or was not granted.
  unauthorized_client:
    description: The client did not register this grant type.
  unsupported_grant_type:
    description: Only codes and refresh tokens are exchanged.
  unsupported_response_type:
    description: Only a code is given.
  access_denied:
    description: The user refused.
  invalid_redirect_uri:
    description: A redirect URI cannot be registered.
  invalid_client_metadata:
    description: Some other part of a registration is not valid.
  temporarily_unavailable:
    description: A limit is reached, or the server cannot answer for now.
  server_error:
    description: The server failed.

# Reserved for clients to raise. The server never sends these.
sdk:
  reply_timeout:
    description: No reply came within the time allowed.
  needs_event_stream:
    description: The turn paused for tools, and no event stream is open to finish it.
  not_connected:
    description: The client was used before it opened a session.
  missing_option:
    description: A required client option is not set.
  not_representative:
    description: A visitor can be paired only in a representative session.
  aborted:
    description: The caller cancelled the request.
  queued_offline:
    description: The client is offline and has queued the request.
  request_timeout:
    description: The response headers did not arrive in time.
  stream_unauthorized:
    description: The event stream refused the token for good.
  call_unsupported:
    description: This platform cannot hold a voice call.
  call_connect_failed:
    description: The connection to the voice provider failed.
  call_dependency_missing:
    description: The voice provider's client library is not installed.
