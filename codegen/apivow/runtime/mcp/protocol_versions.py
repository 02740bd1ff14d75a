"""Whether a message is of a legacy or a modern revision, and keeps that revision's rules."""

import re
from base64 import b64decode
from dataclasses import dataclass

from apivow.runtime.mcp.rpc import Code, Message, RpcError
from apivow.runtime.requests.request import Request

LEGACY_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_VERSIONS = ("2026-07-28",)
_BATCHING_VERSIONS = LEGACY_VERSIONS[:2]
_VERSION = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
_VERSION_HEADER = "MCP-Protocol-Version"
_NAMING_PARAMS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


@dataclass(frozen=True)
class ProtocolVersions:
    is_lenient: bool
    has_modern: bool

    def check_batch(self, req: Request) -> None:
        version = req.get_header(_VERSION_HEADER)
        if not self.is_lenient and version not in (None, *_BATCHING_VERSIONS):
            raise RpcError(Code.INVALID_REQUEST, "This revision of MCP has no batches.")

    def is_modern(self, message: Message, req: Request, *, is_batched: bool) -> bool:
        """Raises RpcError for a message that its revision refuses."""
        is_modern = self._claims_modern(message, req)
        if is_batched and not self.is_lenient and (is_modern or message.method == "initialize"):
            raise RpcError(Code.INVALID_REQUEST, "This message cannot be part of a batch.")
        version = message.meta.get(_VERSION) if is_modern else None
        if is_modern and message.id is not None and not isinstance(version, str):
            raise RpcError(Code.INVALID_PARAMS, f"`_meta` must have `{_VERSION}`, as a string.")
        if self.has_modern and not is_batched:
            self._check_headers(message, version, req)
        if version is not None and version not in MODERN_VERSIONS:
            data = {"supported": MODERN_VERSIONS, "requested": str(version)}
            raise RpcError(Code.UNSUPPORTED_VERSION, "Unsupported protocol version.", data=data)
        has_capabilities = isinstance(message.meta.get(_CAPABILITIES), dict)
        if is_modern and message.id is not None and not has_capabilities:
            raise RpcError(
                Code.INVALID_PARAMS, f"`_meta` must have `{_CAPABILITIES}`, as an object."
            )
        if not (is_modern or self.is_lenient):
            _check_legacy_version(message, req)
        return is_modern

    def _claims_modern(self, message: Message, req: Request) -> bool:
        if not self.has_modern:
            return False
        if self.is_lenient or _VERSION in message.meta:
            return _VERSION in message.meta
        is_announced = req.get_header(_VERSION_HEADER) in MODERN_VERSIONS
        return is_announced or message.method == "server/discover"

    def _check_headers(self, message: Message, version: object, req: Request) -> None:
        """A gateway may route or allow by these, so one that is sent must always be true."""
        are_required = version is not None and message.id is not None and not self.is_lenient
        expected = {
            _VERSION_HEADER: version,
            "Mcp-Method": message.method,
            "Mcp-Name": message.params.get(_NAMING_PARAMS.get(message.method, "")),
        }
        for header, value in expected.items():
            if not isinstance(value, str):
                continue
            if (sent := req.get_header(header)) is None:
                if are_required:
                    raise RpcError(Code.HEADER_MISMATCH, f"The {header} header is required.")
            elif (_decoded(sent.strip()) if header == "Mcp-Name" else sent.strip()) != value:
                raise RpcError(
                    Code.HEADER_MISMATCH, f"The {header} header does not match the body."
                )


def _check_legacy_version(message: Message, req: Request) -> None:
    is_opening = message.method in ("initialize", "server/discover")
    if not is_opening and req.get_header(_VERSION_HEADER) not in (None, *LEGACY_VERSIONS):
        known = ", ".join(LEGACY_VERSIONS)
        raise RpcError(Code.INVALID_REQUEST, f"{_VERSION_HEADER} must be one of {known}.")


def _decoded(header: str) -> str | None:
    if not (match := re.fullmatch(r"=\?base64\?(.*)\?=", header)):
        return header
    try:
        return b64decode(match[1], validate=True).decode()
    except ValueError:
        return None
