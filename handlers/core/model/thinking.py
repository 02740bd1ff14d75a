"""Keeps a `<think>` block out of the reply, where a server leaves it in the model's text."""

import logging
import re

log = logging.getLogger(__name__)

# After a backtick, the tag is being written about.
_OPENING = re.compile(r"(?<!`)<think>")
_CLOSING = "</think>"
_ANY_CLOSING = re.compile(rf"(?<!`){_CLOSING}\s*")
# At the end of a line, or straight after a sentence.
_STRAY_CLOSING = re.compile(rf"(?:(?<!`){_CLOSING}[ \t]*\n|(?<=[.!?。\n]){_CLOSING})\s*")
_REASONING_MODEL = re.compile(r"(?i)think|reason|\br1\b|qwq|qwen3\.\d|glm|minimax|nemotron")
_REPLIES_TO_FORGET = 1_000
"""Not for good, since a user can have any model write the closing tag."""


class ThinkFilter:
    """Takes the text in pieces, which may be cut anywhere."""

    def __init__(self, *, may_start_inside: bool = False) -> None:
        self.was_suspected = may_start_inside
        self.started_inside = False
        self._undecided: list[str] | None = [] if may_start_inside else None
        """All the text so far, while it may yet turn out to be thoughts."""
        self._has_begun = False
        self._tail = ""
        self._held = ""
        self._last = ""
        """The character that was let through last."""
        self._thought: list[str] | None = None
        self._has_thought = False
        self._has_spoken = False

    def suspect(self) -> None:
        """The text may start inside a block. Once it has begun, this comes too late."""
        if not self._has_begun:
            self.was_suspected, self._undecided = True, []

    def feed(self, piece: str) -> str:
        """Returns what is now known to be outside a block."""
        self._has_begun = True
        if self._undecided is None:
            return self._outside_blocks(piece)
        self._undecided.append(piece)
        recent = self._tail + piece
        self._tail = recent[-len(_CLOSING) :]
        # A tag that ends in this piece, with the character before it in sight.
        start = max(len(recent) - len(piece) - len(_CLOSING) + 1, 0)
        if not (closing := _ANY_CLOSING.search(recent, start)):
            return ""
        text = "".join(self._undecided)
        self._undecided, self._has_thought = None, True
        self.started_inside = not text.lstrip().startswith("<think>")
        return self._outside_blocks(recent[closing.end() :])

    def release(self) -> str:
        """Returns the text so far, now that it is known not to have started inside a block."""
        self._has_begun = True
        text, self._undecided = "".join(self._undecided or ()), None
        return self._outside_blocks(text)

    def rest(self) -> str:
        """At the reply's end. A tag inside it that was never closed is only text."""
        shown = self.release()
        if self._thought is None:
            return shown + self._held
        return "".join([shown, "<think>", *self._thought, self._held]) if self._has_spoken else ""

    def reply(self, shown: str) -> str:
        """Less the thoughts of a block that the prompt opened, if that was not suspected."""
        closing = _STRAY_CLOSING.search(shown)
        if not closing or self._has_thought or "<think>" in shown[: closing.start()]:
            return shown
        self.started_inside = True
        return shown[closing.end() :]

    def _outside_blocks(self, piece: str) -> str:
        text, shown = self._held + piece, ""
        while True:
            if self._thought is not None:
                thought, closing, text = text.partition(_CLOSING)
                if not closing:
                    self._thought.append(self._hold_back(thought, _CLOSING))
                    return shown
                self._thought, self._has_thought = None, True
            if not (opening := _OPENING.search(self._last + text, len(self._last))):
                return shown + self._show(self._hold_back(text, "<think>"))
            before, text = (
                opening.string[len(self._last) : opening.start()],
                opening.string[opening.end() :],
            )
            shown += self._show(before) if self._has_spoken or before.strip() else ""
            self._thought = []

    def _show(self, text: str) -> str:
        if not self._has_spoken:
            text = text.lstrip() if self._has_thought else text
            self._has_spoken = bool(text.strip())
        self._last = text[-1:] or self._last
        return text

    def _hold_back(self, text: str, tag: str) -> str:
        """Returns the text less an ending that may be the start of the tag."""
        start = text.rfind("<", -len(tag))
        if start < 0 or not tag.startswith(text[start:]):
            start = len(text)
        self._held = text[start:]
        return text[:start]


class ChatTemplate:
    """Whether the model's chat template opens the block in the prompt, which no API tells.

    Thoughts then look like a reply until they end. So a worker suspects it of a model with a
    reasoning model's name, on a server that applies templates, and after a reply that showed it.
    """

    def __init__(self, model: str, opens_block: bool | None) -> None:
        self._stated = opens_block
        self._needs_parser = bool(_REASONING_MODEL.search(model))
        """No plain reply clears a reasoning model, since some think only now and then."""
        self._doubts = 0
        self.is_unknown = opens_block is None and not self._needs_parser
        """Whether neither a setting, the name nor a reply has given anything to go by."""

    def new_filter(self) -> ThinkFilter:
        is_suspected = self._needs_parser or self._doubts > 0
        return ThinkFilter(may_start_inside=is_suspected if self._stated is None else self._stated)

    def suspect(self, think_filter: ThinkFilter) -> None:
        self._doubts = max(self._doubts, 1)
        think_filter.suspect()

    def learn(self, think_filter: ThinkFilter, *, is_whole_answer: bool, has_parser: bool) -> None:
        self.is_unknown = False
        self._needs_parser &= not has_parser
        if think_filter.started_inside:
            if self._stated is None and not think_filter.was_suspected:
                log.warning(
                    "A reply began with thoughts that had no opening tag. Turn on the model "
                    "server's reasoning parser, or set COMPANION_MODEL_STARTS_THINKING=true."
                )
            self._doubts = _REPLIES_TO_FORGET
        elif is_whole_answer:
            self._doubts = max(self._doubts - 1, 0)
