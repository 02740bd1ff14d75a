"""Recognises the servers that apply an open-weight model's chat template themselves.

Only they can leave the thoughts of a block that the prompt opened in a reply's text.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import httpx2
import msgspec

# The last is LM Studio's.
_OWNERS = (
    "vllm",
    "sglang",
    "llamacpp",
    "koboldcpp",
    "tabbyAPI",
    "tensorrt_llm",
    "organization_owner",
)
# Ollama's, TGI's and llama.cpp's. The first two list a model under an owner that varies.
_FINGERPRINT = re.compile(r"fp_ollama|\d+\.\d+\.\d+\S*-(native|sha-\w+)|b\d+-[0-9a-f]+")
_HEAD_START_SECONDS = 0.25


class _Card(msgspec.Struct):
    owned_by: object = None


class _Listing(msgspec.Struct):
    data: list[_Card]


@asynccontextmanager
async def listing(
    client: httpx2.AsyncClient, models_url: httpx2.URL, on_recognised: Callable[[], None]
) -> AsyncIterator[None]:
    """Asks beside the block's own work. These servers list their models sooner than they reply."""

    async def ask() -> None:
        with suppress(httpx2.HTTPError, ValueError, RecursionError):
            response = await client.get(models_url)
            cards = msgspec.json.decode(response.content, type=_Listing).data
            if any(card.owned_by in _OWNERS for card in cards):
                on_recognised()

    asking = asyncio.create_task(ask())
    try:
        await asyncio.wait([asking], timeout=_HEAD_START_SECONDS)
        yield
    finally:
        asking.cancel()


def has_signed(chunk: object) -> bool:
    fingerprint = chunk.get("system_fingerprint") if isinstance(chunk, dict) else None
    return bool(_FINGERPRINT.fullmatch(str(fingerprint)))
