"""Recognises the servers that apply an open-weight model's chat template themselves.

Only they can leave the thoughts of a block that the prompt opened in a reply's text.
"""

import asyncio
import re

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
_LISTING_SECONDS = 5


class _Card(msgspec.Struct):
    owned_by: object = None


class _Listing(msgspec.Struct):
    data: list[_Card]


async def is_listed(client: httpx2.AsyncClient, models_url: httpx2.URL) -> bool:
    """A server with no list is not one of them. One that is too slow to say may be."""
    try:
        async with asyncio.timeout(_LISTING_SECONDS):
            response = await client.get(models_url)
        listing = msgspec.json.decode(response.content, type=_Listing)
    except (TimeoutError, httpx2.TimeoutException):
        return True
    except (httpx2.HTTPError, ValueError):
        return False
    return any(card.owned_by in _OWNERS for card in listing.data)


def has_signed(chunk: object) -> bool:
    fingerprint = chunk.get("system_fingerprint") if isinstance(chunk, dict) else None
    return bool(_FINGERPRINT.fullmatch(str(fingerprint)))
