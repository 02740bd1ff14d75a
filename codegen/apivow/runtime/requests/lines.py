"""A request body of JSON Lines."""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from apivow.common.media_types import RECORD_SEPARATOR, MediaType
from apivow.runtime.declarations import Content
from apivow.runtime.errors import Invalid, PayloadTooLarge
from apivow.runtime.lengths import check_length
from apivow.runtime.pacing import TimeSlice
from apivow.runtime.values.codecs import Codec
from apivow.runtime.values.items import Items
from apivow.runtime.values.models import CHUNK_BYTES, UploadedFile

_SECONDS_A_TURN = 0.01
"""How long items are read before other requests are let in."""
_ITEMS_A_BATCH = 64
# Blank lines go with their separator, so that they cost no step each.
_GAPS = {end: re.compile(rb"%b[ \t\r\n%b]*" % (end, end)) for end in (b"\n", RECORD_SEPARATOR)}


async def read_items(
    file: UploadedFile, content: Content, codec: Codec, limit: int, max_items: int
) -> Items[Any]:
    """All are checked first, so that a handler never acts on part of a bad body.

    Only a small body's are kept. Others are read again, since models outweigh their text.
    """
    lines = _Lines(file, content, codec, limit)
    is_small, kept, count = file.size <= CHUNK_BYTES, [], 0
    async for batch in lines.batches(codec.reader_of_items()):
        check_length(content, count := count + len(batch), is_whole=False)
        if count > max_items:
            raise PayloadTooLarge(
                f"Its gzip data holds more than the limit of {max_items:,} items."
            )
        if is_small:
            kept += batch
    check_length(content, count)
    items = Items[Any](kept if is_small else lines)
    items.file = file
    return items


class _Lines:
    def __init__(self, file: UploadedFile, content: Content, codec: Codec, limit: int) -> None:
        self._file, self._codec, self._limit = file, codec, limit
        is_sequence = MediaType.parse(content.media_type).is_json_seq
        self._separator = RECORD_SEPARATOR if is_sequence else b"\n"

    def __iter__(self) -> Iterator[Any]:
        unfinished = bytearray()
        with self._file.open() as file:
            for chunk in chain(iter(partial(file.read, CHUNK_BYTES), b""), [self._separator]):
                for texts in self._batches_of_texts(unfinished, chunk):
                    yield from self._codec.read_each(texts)

    async def __aiter__(self) -> AsyncIterator[Any]:
        # What a handler does with each item counts towards the turn too.
        time_slice = TimeSlice(_SECONDS_A_TURN)
        async for batch in self.batches(self._codec.read_each):
            for item in batch:
                yield item
                if time_slice.is_over():
                    await time_slice.pause()

    async def batches(self, read: Callable[[list[bytes]], list[Any]]) -> AsyncIterator[list[Any]]:
        unfinished, index, time_slice = bytearray(), 0, TimeSlice(_SECONDS_A_TURN)
        left = self._file.size
        async for chunk in self._file.chunks():
            left -= len(chunk)
            end = b"" if left else self._separator
            for texts in self._batches_of_texts(unfinished, chunk + end):
                try:
                    batch = read(texts)
                except Invalid as error:
                    offset, *path = error.path
                    place = index + int(offset), *path
                    raise Invalid(error.reason, *place, keyword=error.keyword) from None
                yield batch
                index += len(batch)
                if time_slice.is_over():
                    await time_slice.pause()

    def _batches_of_texts(self, unfinished: bytearray, chunk: bytes) -> list[list[bytes]]:
        """Those that the chunk ends. The start of the next is left in `unfinished`."""
        texts = _GAPS[self._separator].split(chunk)
        unfinished += texts[0]
        if max(len(unfinished), *map(len, texts)) > self._limit:
            raise PayloadTooLarge(f"An item is larger than the limit of {self._limit:,} bytes.")
        if len(texts) == 1:
            return []
        texts[0], unfinished[:] = bytes(unfinished), texts.pop()
        texts = list(filter(bytes.strip, texts))
        return [texts[n : n + _ITEMS_A_BATCH] for n in range(0, len(texts), _ITEMS_A_BATCH)]
