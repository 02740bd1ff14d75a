# yaml-language-server: $schema=../generated/editor/versions.json
implemented: v1
policy:
  min_deprecation_days: 90
  min_months_after_successor: 6
  min_minors_after_successor: 2
headers:
  api_version: X-Pouchy-Api-Version
  server_version: Companion-Server-Version
majors:
  v1:
    status: stable
    prefix: /api/v1
    aliases: [/api]
surfaces:
  platform:
    status: stable
    prefix: /v1
  oauth:
    status: stable
    prefix: /oauth
  discovery:
    status: stable
    prefix: /.well-known
  pages:
    status: stable
    prefix: ""
    cors: false
