# yaml-language-server: $schema=../generated/editor/mcp.json
paths: [/mcp, /mcp/v1, /api/v1/companion/mcp, /api/companion/mcp]
lenient: true
max_batch: 100
instructions: >-
  Call open_session once, and pass its `session` as `sessionId` to chat and update_world_state.
  The memory tools need no session.
