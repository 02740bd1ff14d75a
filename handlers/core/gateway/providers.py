"""All that differs between the providers."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    name: str
    versions: tuple[str, ...]
    """A call's path starts with one, so it is left out if the operator's URL ends in it."""
    key_header: str
    key_prefix: str
    passed_headers: tuple[str, ...]
    """Of a request. No other goes upstream, since any might name an account or a project."""
    last_event: re.Pattern[bytes]
    """What marks the last event of a whole stream."""

    def setting(self, part: str) -> str:
        return f"COMPANION_GATEWAY_{self.name}_{part}".upper()


_USUAL_HEADERS = ("accept", "content-type", "user-agent")

OPENAI = Provider(
    name="openai",
    versions=(),  # Compatible servers each have their own, in the URL.
    key_header="authorization",
    key_prefix="Bearer ",
    passed_headers=(*_USUAL_HEADERS, "openai-beta", "openai-version"),
    last_event=re.compile(rb"\ndata: ?\[DONE\]"),
)
ANTHROPIC = Provider(
    name="anthropic",
    versions=("v1",),
    key_header="x-api-key",
    key_prefix="",
    passed_headers=(*_USUAL_HEADERS, "anthropic-version", "anthropic-beta"),
    last_event=re.compile(rb"\nevent: ?message_stop"),
)
GEMINI = Provider(
    name="gemini",
    versions=("v1", "v1beta"),
    key_header="x-goog-api-key",
    key_prefix="",
    passed_headers=(*_USUAL_HEADERS, "api-revision", "x-goog-api-client", "x-server-timeout"),
    last_event=re.compile(rb'"(?:finish|block)Reason": ?"'),
)
