"""Keeps the operator's key out of what an upstream answers."""

import re
from collections.abc import AsyncIterable, AsyncIterator
from functools import cached_property
from urllib.parse import unquote_to_bytes

from handlers.core.gateway.messages import Call

_PIECE_LENGTH = 8
_MASKED_LENGTH = 4
_SHORTEST_SECRET = 16
"""A shorter key is a placeholder, such as `ollama`, which a model may well say."""
_LONGEST_HOLD = 64 * 1024
_LOOK_BACK = 1024
# Only at the top of an event, where no model writes.
_ERROR_OPENING = re.compile(rb'\n(?:data: ?|[\[,])?\{[^{]*?"error"\s*:\s*[{"]')
_JSON_ESCAPE = re.compile(rb"\\u00([0-7][0-9a-f])|\\(/)")


class KeyQuoted(Exception):
    pass


class Key:
    def __init__(self, text: str) -> None:
        self.text = text
        self.whole = key = text.encode()
        self.is_secret = len(key) >= _SHORTEST_SECRET
        key = key.lower()
        starts = range(max(len(key) - _PIECE_LENGTH, 0) + 1)
        pieces = [re.escape(key[start : start + _PIECE_LENGTH]) for start in starts]
        # Providers mask a key down to its ends, as in `sk-ab***wxyz`.
        heads = (re.escape(key[:length]) for length in range(_MASKED_LENGTH, _PIECE_LENGTH))
        pieces += (head + rb"(?=\*|\.\.|\xe2\x80\xa6|\\u2026)" for head in heads)
        pieces.append(re.escape(key[-_MASKED_LENGTH:]) + rb"(?!\w)")
        self._pieces = re.compile(b"(?=(%b))" % b"|".join(pieces))

    def pieces_in(self, plain: bytes) -> set[bytes]:
        return set(self._pieces.findall(plain)) if self.whole else set()

    def is_in(self, data: bytes) -> bool:
        return self.is_secret and self.whole in data


class Screen:
    """For the answer to one call."""

    def __init__(self, key: Key, call: Call) -> None:
        self._key = key
        self._call = call
        self.tail = b"\n"
        """The last of what was let through."""

    def quotes_key(self, error: bytes) -> bool:
        """A piece that the caller sent does not count, or its echo would confirm a guess."""
        pieces = self._key.pieces_in(_plain(error))
        return self._key.is_in(error) or any(piece not in self._sent for piece in pieces)

    async def passed(self, chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
        """Raises KeyQuoted. A model's own words are searched only for the whole key."""
        has_failed = False
        async for segment in _segments(chunks):
            seen = self.tail + segment
            has_failed = has_failed or (b'"error"' in seen and bool(_ERROR_OPENING.search(seen)))
            if self._key.is_in(seen) or (has_failed and self.quotes_key(segment)):
                raise KeyQuoted
            self.tail = seen[-_LOOK_BACK:]
            yield segment

    @cached_property
    def _sent(self) -> bytes:
        call = self._call
        head = "\n".join((call.path, call.query, *call.passed_headers().values()))
        return _plain(head.encode() + b"\n" + call.body)


def _plain(text: bytes) -> bytes:
    """Without the escapes of JSON and of URLs, and in lower case."""
    text = _JSON_ESCAPE.sub(lambda found: found[2] or bytes([int(found[1], 16)]), text.lower())
    return unquote_to_bytes(text).lower()


async def _segments(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Cut where no key can go on. What waits is part of a line, which no client could use yet."""
    held = b""
    async for chunk in chunks:
        held += chunk
        end = max(map(held.rfind, b"\n}]")) + 1 if len(held) < _LONGEST_HOLD else len(held)
        if end:
            segment, held = held[:end], held[end:]
            yield segment
    if held:
        yield held
