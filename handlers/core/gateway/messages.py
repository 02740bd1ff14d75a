"""A call and its answer, and which of their headers and parameters may cross."""

from collections.abc import AsyncIterable, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from handlers.core.access import tokens
from handlers.core.gateway.providers import Provider

# Each carries a credential, names who pays, or makes Google read the request as another.
_WITHHELD_PARAMETERS = frozenset(
    (
        *("key", "api-key", "api_key", "access_token", "bearer_token", "oauth_token"),
        *("userproject", "quotauser", "httpheaders", "httpmethod"),
    )
)
PASSED_ANSWER_HEADERS = (
    *("content-type", "request-id", "retry-after", "retry-after-ms", "x-should-retry"),
    *("anthropic-version", "openai-version", "openai-model", "openai-processing-ms"),
)
"""The others may set cookies, or tell of the operator's organisation and its rate limits."""


@dataclass(frozen=True, repr=False)
class Call:
    provider: Provider
    method: str
    path: str
    """From the provider's base URL."""
    query: str
    headers: Mapping[str, str]
    """By name in lower case."""
    body: bytes

    def passed_headers(self) -> dict[str, str]:
        names = self.provider.passed_headers
        return {name: self.headers[name] for name in names if name in self.headers}

    def passed_parameters(self) -> list[str]:
        """Each as it was written."""
        return [pair for pair in self.query.split("&") if pair and not _is_withheld(pair)]


@dataclass(frozen=True, repr=False)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes | AsyncIterable[bytes]


def _is_withheld(pair: str) -> bool:
    # Some servers split a query at semicolons too.
    names = (unquote(part.partition("=")[0]).lower().lstrip("$") for part in pair.split(";"))
    return not _WITHHELD_PARAMETERS.isdisjoint(names) or tokens.PREFIX in unquote(pair)
