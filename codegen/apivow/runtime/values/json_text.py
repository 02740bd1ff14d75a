"""Strict JSON: exact integers, no NaN, only UTF-8, and a bound on nesting."""

from codecs import BOM_UTF8
from itertools import accumulate
from typing import Any

import msgspec

from apivow.runtime.errors import Invalid

_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'[]{}"')

_decode = msgspec.json.Decoder().decode
write_json = msgspec.json.Encoder().encode


def read_json(data: bytes, max_nesting: int) -> Any:
    if data.count(b"{") + data.count(b"[") > max_nesting and _nests_past(data, max_nesting):
        raise too_deep(max_nesting)
    try:
        return _decode(data.removeprefix(BOM_UTF8))
    except msgspec.DecodeError as error:
        raise Invalid(str(error)) from None


def too_deep(max_nesting: int) -> Invalid:
    return Invalid(f"it nests deeper than the limit of {max_nesting} levels")


def _nests_past(data: bytes, limit: int) -> bool:
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    outside_strings = unescaped.translate(_STEPS, _NOT_STRUCTURE).split(b'"')[::2]
    return limit + 1 in accumulate(memoryview(b"".join(outside_strings)).cast("b"))
