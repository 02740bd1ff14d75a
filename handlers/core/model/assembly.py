"""A completion, from its chunks."""

import codecs
from collections.abc import Callable
from typing import Any

import msgspec

from handlers.core.ids import new_id
from handlers.core.model.chunks import CallPart, Chunk, Delta
from handlers.core.model.completions import Call, Completion
from handlers.core.model.failures import BadReply, Rejection
from handlers.core.model.thinking import ThinkFilter
from handlers.storage.documents import Usage

FILTERED = "The model's provider withheld this reply under its content policy."

_LONGEST_REPLY = 200_000
_LONGEST_WITH_REASONING = 1_000_000
_BROKEN_OFF = (None, "error", "aborted", "insufficient_system_resource")
_STREAMED_KEYS = {"reasoning.text": "text", "reasoning.summary": "summary"}
_LABELS = ("type", "index", "format", "id")


class Assembly:
    def __init__(self, on_text: Callable[[str], object], think_filter: ThinkFilter) -> None:
        self.has_parser = False
        """Whether the server has kept reasoning apart from the text."""
        self._on_text = on_text
        self._pieces: list[str] = []
        self._calls: list[Call] = []
        self._by_index: dict[int | None, Call] = {}
        self._thoughts: list[str] = []
        self._details: list[dict[str, Any]] = []
        self._usage: Usage | None = None
        self._finish_reason: str | None = None
        self._is_refusal = False
        self._reply_size = self._whole_size = 0
        self._think_filter = think_filter
        # A server that escapes its JSON can split a character's two halves between chunks.
        self._decoder = codecs.getincrementaldecoder("utf-16-le")("replace")

    def add(self, data: object) -> None:
        chunk = msgspec.convert(data, Chunk, strict=False)
        if chunk.error:
            raise Rejection(None, msgspec.json.encode(chunk.error).decode())
        if chunk.usage:
            self._usage = chunk.usage.of(chunk.model)
        for choice in chunk.choices or ():
            self._finish_reason = choice.finish_reason or self._finish_reason
            if choice.delta:
                self._add_delta(choice.delta)

    def completion(self) -> Completion:
        if self._finish_reason in _BROKEN_OFF:
            raise BadReply("did not finish its answer")
        if self._finish_reason == "content_filter":
            return self.filtered()
        is_cut = self._finish_reason == "length"
        if not is_cut:
            self._say(self._think_filter.rest())
        text = self._think_filter.reply("".join(self._pieces))
        if self._is_refusal:
            return Completion(text, [], self._usage, is_refusal=True)
        if is_cut and (self._calls or not text):
            place = "in the middle of a tool call" if self._calls else "before it had answered"
            raise BadReply(f"reached its token limit {place}")
        for call in self._calls:
            call.id, call.args = call.id or new_id("call"), _whole(call.args or "{}")
        return Completion(text, self._calls, self._usage, self._reasoning(), is_cut=is_cut)

    def filtered(self) -> Completion:
        """A filter gives no words of its own, and may stop a reply part-way."""
        if not self._is_refusal:
            self._say(f"\n\n{FILTERED}" if self._pieces else FILTERED)
        text = self._think_filter.reply("".join(self._pieces))
        return Completion(text, [], self._usage, is_refusal=True)

    def _add_delta(self, delta: Delta) -> None:
        if delta.reasoning_content or delta.reasoning or delta.reasoning_details:
            self.has_parser = True
        if self.has_parser or delta.refusal:
            self._say(self._think_filter.release())
        if text := (delta.content or "") + (delta.refusal or ""):
            self._is_refusal |= bool(delta.refusal)
            self._count(len(text))
            self._say(self._think_filter.feed(self._decoder.decode(_units(text))))
        if delta.reasoning_content is not None:
            self._count(len(delta.reasoning_content))
            self._thoughts.append(delta.reasoning_content)
        for detail in delta.reasoning_details or ():
            self._add_detail(detail)
        for part in delta.tool_calls or ():
            self._add_call_part(part)

    def _say(self, text: str) -> None:
        if text:
            self._pieces.append(self._count_in_reply(text))
            self._on_text(text)

    def _add_call_part(self, part: CallPart) -> None:
        """Some servers give all calls one index, or none. A name under a new id starts another."""
        call = self._by_index.get(part.index)
        is_named = part.function and part.function.name
        if call is None or (is_named and part.id and call.id and part.id != call.id):
            call = self._by_index[part.index] = Call()
            self._calls.append(call)
        self._count(len(str(part.extra_content)))
        call.id = part.id or call.id
        call.extra_content = part.extra_content or call.extra_content
        if part.function:
            call.name = part.function.name or call.name
            call.args += self._count_in_reply(part.function.arguments or "")

    def _add_detail(self, detail: dict[str, Any]) -> None:
        """OpenRouter streams a block of text in pieces, and wants it back whole."""
        self._count(sum(len(str(value)) for key, value in detail.items() if key not in _LABELS))
        last = self._details[-1] if self._details else {}
        key = _STREAMED_KEYS.get(str(detail.get("type")))
        if key and all(last.get(label) == detail.get(label) for label in ("type", "index")):
            joined = f"{last.get(key) or ''}{detail.get(key) or ''}"
            last |= {name: value for name, value in detail.items() if value} | {key: joined}
        else:
            self._details.append(detail)

    def _reasoning(self) -> dict[str, Any]:
        content = {"reasoning_content": _whole("".join(self._thoughts))} if self._thoughts else {}
        return content | ({"reasoning_details": self._details} if self._details else {})

    def _count(self, characters: int) -> None:
        self._whole_size += characters
        if self._whole_size > _LONGEST_WITH_REASONING:
            raise BadReply(f"wrote over {_LONGEST_WITH_REASONING:,} characters with its reasoning")

    def _count_in_reply(self, text: str) -> str:
        self._reply_size += len(text)
        if self._reply_size > _LONGEST_REPLY:
            raise BadReply(f"gave a reply of over {_LONGEST_REPLY:,} characters")
        return text


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _whole(text: str) -> str:
    """With the halves of each split character joined."""
    return _units(text).decode("utf-16-le", "replace")
