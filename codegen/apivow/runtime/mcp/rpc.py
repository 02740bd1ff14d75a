"""JSON-RPC messages, as MCP narrows them."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from apivow.runtime.errors import ApiError


class Code(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    HEADER_MISMATCH = -32020
    UNSUPPORTED_VERSION = -32022
    SERVER_ERROR = -32000


@dataclass
class RpcError(Exception):
    code: int
    message: str
    status: int = 400
    """Of the HTTP response, unless the error is one entry of a batch."""
    data: Any = None
    cause: ApiError | None = None

    def answer(self, id: str | int | None = None) -> dict[str, Any]:
        error = {"code": self.code, "message": self.message}
        error |= {} if self.data is None else {"data": self.data}
        return {"jsonrpc": "2.0", **({} if id is None else {"id": id}), "error": error}


@dataclass(frozen=True)
class Message:
    id: str | int | None
    """None for a notification."""
    method: str
    params: dict[str, Any]

    @property
    def meta(self) -> dict[str, Any]:
        meta = self.params.get("_meta")
        return meta if isinstance(meta, dict) else {}


def id_of(value: Any) -> str | int | None:
    id = value.get("id") if isinstance(value, dict) else None
    return id if type(id) in (str, int) else None


def read_message(value: Any) -> Message | None:
    """None for a client's response: this server asks nothing, so it has no use for one."""
    if not isinstance(value, dict) or value.get("jsonrpc") != "2.0":
        raise RpcError(Code.INVALID_REQUEST, 'A message is an object whose `jsonrpc` is "2.0".')
    if "method" not in value and value.keys() & {"result", "error"}:
        return None
    if not isinstance(value.get("method"), str):
        raise RpcError(Code.INVALID_REQUEST, "`method` must be a string.")
    if "id" in value and id_of(value) is None:
        raise RpcError(Code.INVALID_REQUEST, "`id` must be a string or an integer.")
    if not isinstance(params := {} if value.get("params") is None else value["params"], dict):
        raise RpcError(Code.INVALID_REQUEST, "`params` must be an object.")
    return Message(id_of(value), value["method"], params)
