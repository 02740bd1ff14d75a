"""MCP over Streamable HTTP: `transport` for HTTP, `protocol_versions` for each revision's rules,
`server` for the methods, and `tools` for the way to an operation."""
