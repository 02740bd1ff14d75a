# yaml-language-server: $schema=../generated/editor/versions.json
implemented: v1
policy:
  min_deprecation_days: 90
  min_months_after_successor: 6
  min_minors_after_successor: 2
headers:
  api_version: X-Pouchy-Api-Version
  server_version: Companion-Server-Version
  quota: X-RateLimit
majors:
  v1:
    status: stable
    prefix: /api/v1
    aliases: [/api]
    error_body: "#/components/schemas/Error"
surfaces:
  platform:
    status: stable
    prefix: /v1
    error_body: "#/components/schemas/Error"
  oauth:
    status: stable
    prefix: /oauth
    error_body: "#/components/schemas/Error"
  discovery:
    status: stable
    prefix: /.well-known
    error_body: "#/components/schemas/Error"
  openai:
    status: stable
    prefix: /openai/v1
    error_body: "#/components/schemas/Error"
  anthropic:
    status: stable
    prefix: /anthropic/v1
    error_body: "#/components/schemas/Error"
  gemini:
    status: stable
    prefix: /gemini/v1beta
    aliases: [/gemini/v1]
    error_body: "#/components/schemas/Error"
  pages:
    status: stable
    prefix: ""
    cors: false
    error_body: "#/components/schemas/Error"
