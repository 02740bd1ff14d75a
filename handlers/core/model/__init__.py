"""The language model, on any OpenAI-compatible endpoint.

It is reached with a plain HTTP client. OpenAI's own adds headers from `OPENAI_*` variables, whoever
the provider is, and takes several times the CPU.
"""

import asyncio
import json
import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import httpx2
import msgspec

from generated import errors
from handlers.config import Config
from handlers.core.http_clients import CONNECTIONS, LazyClient
from handlers.core.model import failures, servers
from handlers.core.model.assembly import Assembly
from handlers.core.model.completions import Call, Completion, Message
from handlers.core.model.failures import TooLong
from handlers.core.model.thinking import ChatTemplate

__all__ = ["Call", "Completion", "Message", "Model", "TooLong"]

log = logging.getLogger(__name__)

_TIMEOUTS_PER_REPLY = 5


class Model:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._client = LazyClient(self._new_client)
        self._template = ChatTemplate(config.model or "", config.model_starts_thinking)
        base = httpx2.URL(str(config.model_url or ""))
        self._url = base.copy_with(path=f"{base.path.rstrip('/')}/chat/completions")
        self._models_url = base.copy_with(path=f"{base.path.rstrip('/')}/models")

    def unset(self) -> str:
        return self._config.unset("model_url", "model")

    def require(self) -> None:
        if unset := self.unset():
            raise errors.Unavailable(f"No model is configured: set {unset}.")

    async def complete(
        self,
        messages: Sequence[Message],
        tools: Sequence[Any] = (),
        on_text: Callable[[str], object] = lambda _: None,
    ) -> Completion:
        """Raises Unavailable, or InvalidRequest if the model does not take an image."""
        self.require()
        think_filter = self._template.new_filter()
        assembly = Assembly(on_text, think_filter)
        client = self._client.get()
        is_unknown = self._template.is_unknown
        suspect = partial(self._template.suspect, think_filter)

        def add(chunk: object) -> None:
            if is_unknown and servers.has_signed(chunk):
                suspect()
            assembly.add(chunk)

        try:
            async with (
                servers.listing(client, self._models_url, suspect) if is_unknown else nullcontext(),
                asyncio.timeout(self._config.model_timeout * _TIMEOUTS_PER_REPLY),
            ):
                await self._stream(client, messages, tools, add)
            completion = assembly.completion()
        except (failures.Rejection, httpx2.HTTPError, TimeoutError, ValueError) as error:
            if isinstance(error, failures.Rejection) and error.is_filtered:
                return assembly.filtered()
            # The provider's own words can hold its key or the user's text, so none are kept.
            failure = failures.explained(error, messages)
            log.warning("%s (%s)", failure.message, type(error).__name__)
            raise failure from None
        is_partial = completion.calls or completion.is_cut or completion.is_refusal
        self._template.learn(
            think_filter, is_whole_answer=not is_partial, has_parser=assembly.has_parser
        )
        return completion

    async def close(self) -> None:
        await self._client.close()

    async def _stream(
        self,
        client: httpx2.AsyncClient,
        messages: Sequence[Message],
        tools: Sequence[Any],
        on_chunk: Callable[[object], None],
    ) -> None:
        request = {
            "model": self._config.model,
            "messages": messages,
            "stream": True,
            "stream_options": {"include_usage": True},
        } | ({"tools": tools} if tools else {})
        body = msgspec.json.encode(request)
        async with client.stream("POST", self._url, content=body) as response:
            if not response.is_success:
                raise await failures.Rejection.read(response)
            # Read to its end, so that the connection is used again.
            async for event in httpx2.EventSource(response):
                if event.data and not event.data.startswith("[DONE]"):
                    # msgspec would refuse a chunk that ends in half a character.
                    on_chunk(json.loads(event.data))

    def _new_client(self) -> httpx2.AsyncClient:
        key = self._config.model_key
        headers = {
            "Authorization": f"Bearer {key.get_secret_value() if key else 'none'}",
            "Content-Type": "application/json",
        }
        return httpx2.AsyncClient(
            headers=headers,
            timeout=self._config.model_timeout,
            limits=CONNECTIONS,
            follow_redirects=True,
        )
