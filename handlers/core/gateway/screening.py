"""Keeps the operator's key and account out of what an upstream answers."""

import re
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from functools import cached_property
from urllib.parse import unquote

from handlers.core.gateway.messages import Call

_PIECE_LENGTH = 8
_MASKED_LENGTH = 4
_MASK = r"\*|\.\.|…|\xe2\x80\xa6"
_SHORTEST_SECRET = 16
"""A shorter key is a placeholder, such as `ollama`, which a model may well say."""
_LONGEST_HOLD = 64 * 1024
_LOOK_BACK = 1024
# Only at the top of an event, where no model writes.
_ERROR_OPENING = re.compile(rb'\n(?:data: ?|[\[,])?\{[^{]*?"error"\s*:\s*[{"]')
_ACCOUNT = re.compile(
    rb"""
    (?P<label>
        (?<![a-z])(?:(?:organi[sz]ation|org|project|account|team|workspace|tenant|subscription)s?
            (?:[ _-]?(?:id|number))? | user[ _-]?id)
        (?:\\?["']\s*:\s*\\?["'] | [ :=/(`]+(?:\\"|')? | \ ?')
    )
    (?=[\w-]*\d) [\w-]{6,}                       # Whatever has a digit, after such a label
    | \b(?:org|proj|user)[-_][A-Za-z0-9]{20,}    # OpenAI's and its like, anywhere
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ACCOUNT_HEADER = re.compile(r"(organi[sz]ation|org|project|account|team|workspace|tenant)(-id)?$")
_ACCOUNT_NAME = re.compile(r"(?!(?:\d+|null|true|false)$)[\w-]{4,}", re.ASCII)
"""Nothing that JSON writes without quotes, whose replacement would break the error."""


class KeyQuoted(Exception):
    pass


class Key:
    def __init__(self, text: str) -> None:
        self.whole = text.encode()
        self._is_secret = len(text) >= _SHORTEST_SECRET
        key = _plain(self.whole)
        starts = range(max(len(key) - _PIECE_LENGTH, 0) + 1)
        self._pieces = {key[start : start + _PIECE_LENGTH] for start in starts}
        # Providers mask a key down to its ends, as in `sk-ab***wxyz`.
        heads = "|".join(re.escape(key[:end]) for end in range(_MASKED_LENGTH, _PIECE_LENGTH))
        self._ends = re.compile(rf"(?:{heads})(?={_MASK})|{re.escape(key[-_MASKED_LENGTH:])}(?!\w)")

    def pieces_in(self, data: bytes) -> set[str]:
        if not self.whole:
            return set()
        text = _plain(data)
        return {*self._ends.findall(text), *(piece for piece in self._pieces if piece in text)}

    def is_in(self, data: bytes) -> bool:
        return self._is_secret and self.whole in data


class Screen:
    """For the answer to one call."""

    def __init__(self, key: Key, call: Call) -> None:
        self._key = key
        self._call = call
        self._tail = b"\n"
        """The last of what was let through."""

    def quotes_key(self, error: bytes) -> bool:
        """A piece that the caller sent does not count, or its echo would confirm a guess."""
        pieces = self._key.pieces_in(error)
        return self._key.is_in(error) or any(piece not in self._sent for piece in pieces)

    async def passed(
        self, chunks: AsyncIterable[bytes], headers: Mapping[str, str]
    ) -> AsyncIterator[bytes]:
        """Raises KeyQuoted. A model's own words are searched only for the whole key."""
        has_failed = False
        async for segment in _segments(chunks):
            seen = self._tail + segment
            has_failed = has_failed or (b'"error"' in seen and bool(_ERROR_OPENING.search(seen)))
            if self._key.is_in(seen) or (has_failed and self.quotes_key(segment)):
                raise KeyQuoted
            self._tail = seen[-_LOOK_BACK:]
            yield without_account(segment, headers) if has_failed else segment

    @cached_property
    def _sent(self) -> str:
        call = self._call
        head = "\n".join((call.path, unquote(call.query), *call.passed_headers().values()))
        return _plain(head.encode() + b"\n" + call.body)


def without_account(error: bytes, headers: Mapping[str, str]) -> bytes:
    """An upstream's headers may name the account, in a form that nothing else would give away."""
    for name, value in headers.items():
        if _ACCOUNT_HEADER.search(name) and _ACCOUNT_NAME.fullmatch(value):
            error = re.sub(rb'(?<![\w-])%b(?![\w-]|":)' % value.encode(), b"withheld", error)
    return _ACCOUNT.sub(rb"\g<label>withheld", error)


def _plain(data: bytes) -> str:
    """In lower case, and without JSON's escapes for what a key can hold."""
    return data.replace(rb"\/", b"/").decode("raw_unicode_escape", "replace").lower()


async def _segments(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Cut where no key can go on. What waits is part of a line, which no client could use yet."""
    held = b""
    async for chunk in chunks:
        held += chunk
        end = max(map(held.rfind, b"\n}]")) + 1
        if len(held) - end > _LONGEST_HOLD:
            end = len(held)
        if end:
            segment, held = held[:end], held[end:]
            yield segment
    if held:
        yield held
