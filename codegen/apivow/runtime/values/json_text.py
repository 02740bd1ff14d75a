"""Strict JSON: exact numbers, no NaN, only UTF-8, each key once, and bounds on depth and size."""

import math
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from itertools import accumulate, count
from typing import Any

import msgspec

from apivow.common.settings import Settings
from apivow.runtime.errors import Invalid

_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'[]{},"')
_AS_BRACES = bytes.maketrans(b"[", b"{")
_NOT_MARKS = bytes(byte for byte in range(256) if byte not in b"[{:\\")
_BACKSLASH = ord("\\")
_HIGH, _LOW = rb"[89ab][0-9a-f]{2}", rb"[c-f][0-9a-f]{2}"
_LONE_SURROGATE = re.compile(
    rb"\\ud(?:%b(?!\\ud%b)|(?<!\\ud%b\\ud)%b)" % (_HIGH, _LOW, _HIGH, _LOW), re.IGNORECASE
)
_SPACES = b" \t\r\n"
_SPACES_AS_QUOTES = bytes.maketrans(_SPACES, b'"' * len(_SPACES))
VALUES_PER_CONTAINER = 4
_NUMBER = re.compile(r"-?[0-9]+(?P<inexact>(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)")
_LONGEST_NUMBER, _LARGEST_EXPONENT = 1000, 400
_OUT_OF_RANGE = "a number is out of range"
_EXACT_FLOATS = 2**53
_EXACT_DIGITS = 15
_DIGITS_ALIKE = bytes.maketrans(b"123456789E", b"000000000e")
_NUMBERS_ALIKE = bytes.maketrans(b"123456789.E", b"0000000000e")
_LONG_NUMBER = b"0" * _EXACT_DIGITS
_EXPONENT = re.compile(rb"e(?<=0e)0+(?:[,\]}\s]|$)")
_FEW = 1000
_VALUES_PER_HUGE_NUMBER = 20
"""A few characters such as `1e308` stand for hundreds of digits, which are slow to work with."""
# As `write_json` spells them. A string may match too, which costs no more than a second reading.
_WHOLE_FLOATS = (re.compile(rb"\.0(?:[,\]}]|$)"), re.compile(rb"e[+1-9][0-9]+(?:[,\]}]|$)"))


def read_number(text: str) -> int | float | Decimal | None:
    """The number that some text spells, if any, and if it is in range.

    It is a Decimal where a float would change its value or its spelling. `Codec.build` gives it
    the type that its place calls for.
    """
    if len(text) > _LONGEST_NUMBER or not (match := _NUMBER.fullmatch(text)):
        return None
    try:
        return _exact(text) if match["inexact"] else int(text)
    except Invalid:
        return None


def _exact(text: str) -> float | Decimal:
    if abs(number := float(text)) < _EXACT_FLOATS and repr(number) == text:
        return number
    try:
        if math.isfinite(number) and len(text) <= _LONGEST_NUMBER:
            exact = Decimal(text)
            if abs(exact.adjusted()) <= _LARGEST_EXPONENT:
                return exact
    except InvalidOperation:
        pass
    raise Invalid(_OUT_OF_RANGE)


def _plain(text: str) -> float:
    return number if math.isfinite(number := float(text)) else float(_exact(text))


def _exact_if_whole(text: str) -> float | Decimal:
    """Where no Decimal is wanted, a float will do unless it spells another integer."""
    number = _plain(text)
    is_short = len(text) <= _EXACT_DIGITS and abs(number) < _EXACT_FLOATS
    is_kept = not number.is_integer() or (is_short and (number != 0 or "-" not in text))
    return number if is_kept else _exact(text)


def _decoder(read: Callable[[str], float | Decimal], max_values: int) -> Callable[[bytes], Any]:
    most, huge = max(max_values // _VALUES_PER_HUGE_NUMBER, _FEW), count(1)

    def counted(text: str) -> float | Decimal:
        has_exponent = "e" in text or "E" in text
        if has_exponent and abs(float(text)) >= _EXACT_FLOATS and next(huge) > most:
            raise Invalid(f"it has more than the limit of {most:,} huge numbers with an exponent")
        return read(text)

    return msgspec.json.Decoder(float_hook=counted).decode


def _plain_decoder(data: bytes, max_values: int) -> Callable[[bytes], Any]:
    """msgspec's own takes two hundred times longer over a number near the largest float."""
    has_room = len(data) > _FEW * len(huge := b"0e000")
    is_slow = has_room and data.translate(_DIGITS_ALIKE, b"+").count(huge) > _FEW
    return _decoder(_plain, max_values) if is_slow else _decode


_decode = msgspec.json.Decoder().decode
_decode_raw = msgspec.json.Decoder(msgspec.Raw).decode
write_json = msgspec.json.Encoder(decimal_format="number").encode


def read_json(data: bytes, max_nesting: int, max_values: int = Settings.max_body_values) -> Any:
    return _read(_plain_decoder(data, max_values), data, max_nesting, max_values)[0]


def check_syntax(data: bytes) -> None:
    """Builds nothing, so it takes any number, a repeated key and half a surrogate pair."""
    if _BACKSLASH in data:  # msgspec would refuse the half.
        data = data.replace(rb"\ud", rb"\u0").replace(rb"\uD", rb"\u0")
    _check_well_formed(data)


def _check_well_formed(data: bytes) -> None:
    try:
        _decode_raw(data)
    except msgspec.DecodeError as error:
        raise Invalid(str(error)) from None
    except RecursionError:
        raise Invalid("it nests too deeply") from None


def read_exact_json(
    data: bytes,
    max_nesting: int,
    max_values: int = Settings.max_body_values,
    *,
    has_decimals: bool = True,
) -> Any:
    """Its numbers are as `read_number` gives them, less the spelling that only a Decimal keeps."""
    decode = _decoder(_exact if has_decimals else _exact_if_whole, max_values)
    return _read(decode, data, max_nesting, max_values)[0]


def parse_json(data: bytes, max_nesting: int, max_values: int) -> Any:
    """Half of `read_json`. Its keys may be repeated, and a small one may nest too deeply."""
    return _parse(_plain_decoder(data, max_values), data, max_nesting, max_values)


def check_parsed(value: Any, data: bytes, max_nesting: int, max_values: int) -> bool:
    """The other half. Gives whether each float that is whole is surely the number that was sent."""
    written = _rewritten(value, data, max_nesting, max_values)
    return not may_hold_whole_floats(written) or _has_only_short_numbers(data)


def has_at_most(keys: int, data: bytes) -> bool:
    """False where unsure. A key's colon follows a quote or a space, unlike most in strings."""
    return data.count(b":") <= keys or data.translate(_SPACES_AS_QUOTES).count(b'":') <= keys


def _has_only_short_numbers(data: bytes) -> bool:
    """Then `_exact_if_whole` would keep every float. A string may look like a long number."""
    outline = data.translate(_NUMBERS_ALIKE, b"+-")
    return not (_LONG_NUMBER in outline or _EXPONENT.search(outline) or b"-0.0" in data)


def read_message_json(data: bytes, max_nesting: int, max_values: int) -> Any:
    """As `read_exact_json`, and quicker if each number is spelled as its float would be."""
    value, written = _read(_plain_decoder(data, max_values), data, max_nesting, max_values)
    is_alike = data.translate(None, _SPACES) == written.translate(None, _SPACES)
    if is_alike and not may_hold_whole_floats(written):
        return value
    del value
    return read_exact_json(data, max_nesting, max_values)


def as_array(texts: list[bytes]) -> bytes:
    """Raises Invalid unless each is one whole value, so that none reaches into the next."""
    for text in texts:
        _check_well_formed(text)
    return b"[%b]" % b",".join(texts)


def may_hold_whole_floats(written: bytes) -> bool:
    return bool(_WHOLE_FLOATS[0].search(written) or _WHOLE_FLOATS[1].search(written))


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(function, item) for item in value]
    return function(value)


def too_deep(max_nesting: int) -> Invalid:
    return Invalid(f"it nests deeper than the limit of {max_nesting} levels")


def _read(decode: Any, data: bytes, max_nesting: int, max_values: int) -> tuple[Any, bytes]:
    value = _parse(decode, data, max_nesting, max_values)
    return value, _rewritten(value, data, max_nesting, max_values)


def _parse(decode: Any, data: bytes, max_nesting: int, max_values: int) -> Any:
    if len(data) * VALUES_PER_CONTAINER > max_values:
        _check_size(data, max_nesting, max_values)
    try:
        return decode(data.removeprefix(BOM_UTF8))
    except RecursionError:
        raise too_deep(max_nesting) from None
    except msgspec.DecodeError as error:
        raise _malformed(data, error) from None


def _rewritten(value: Any, data: bytes, max_nesting: int, max_values: int) -> bytes:
    marks = data.translate(_AS_BRACES, _NOT_MARKS)
    is_unchecked = len(data) * VALUES_PER_CONTAINER <= max_values
    if is_unchecked and marks.count(b"{") > max_nesting:
        _check_size(data, max_nesting, max_values)
    # The parser keeps the last of a repeated key, so writing the value again gives fewer colons.
    written = write_json(value)
    colons = marks.count(b":") + (_escaped_colons(data) if _BACKSLASH in marks else 0)
    if colons > written.count(b":"):
        raise Invalid("an object has the same key twice")
    return written


def _malformed(data: bytes, error: msgspec.DecodeError) -> Invalid:
    """msgspec says that the data is truncated if it ends soon after half a surrogate pair."""
    if half := _LONE_SURROGATE.search(data.replace(b"\\\\", b"__")):
        escape = f"`{half[0].decode()}` (byte {half.start()})"
        return Invalid(f"the escape {escape} is only half of a surrogate pair")
    # Its words for such a number end in a path that names no key.
    return Invalid(_OUT_OF_RANGE if "out of range" in str(error) else str(error))


def _escaped_colons(data: bytes) -> int:
    escapes = data.replace(b"\\\\", b"")
    return escapes.count(b"\\u003a") + escapes.count(b"\\u003A")


def _check_size(data: bytes, max_nesting: int, max_values: int) -> None:
    """Goes by the punctuation outside strings, so nothing is allocated for each value."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in data else data
    structure = unescaped.translate(_STEPS, _NOT_STRUCTURE)
    too_many = Invalid(f"it has more than the limit of {max_values:,} values")
    if structure.count(b'"') > 4 * max_values:  # A value and its key have four at most.
        raise too_many
    if b'"' in (structure := structure.replace(b'""', b"")):
        # As text, since joining bytes takes eighty of them for each piece.
        structure = "".join(structure.decode("latin-1").split('"')[::2]).encode("latin-1")
    if structure.count(b",") >= max_values:
        raise too_many
    steps = structure.replace(b",", b"")
    if steps.count(1) > (most := max_values // VALUES_PER_CONTAINER):
        raise Invalid(f"it has more than the limit of {most:,} objects and arrays")
    if max_nesting + 1 in accumulate(memoryview(steps[: 2 * most + 1]).cast("b")):
        raise too_deep(max_nesting)
