"""Descriptions as HTML that can do nothing but format text and link to the web."""

import re
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt

from apivow.contract.memo import memoized

# Most descriptions are one plain sentence, and need no parser.
_PLAIN = re.compile(r"[A-Za-z][^\n\r\0*_`\[\\<&~]*")
_HARMLESS_TAG = re.compile(
    r"&lt;(/?(?:a|b|br|code|em|i|li|ol|p|pre|strong|ul) ?/?"
    r"|a href=&quot;(?:https?://|/)(?:[^\s&]|&amp;)*&quot;)&gt;"
)


@lru_cache(maxsize=2**16)
def prose(text: str) -> str:
    if not text or _PLAIN.fullmatch(text):
        return escape(text, quote=False)
    return _rendered(text)


@memoized
def _rendered(text: str) -> str:
    return str(_MARKDOWN.render(text)).strip()


def _raw_html(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    """All is escaped first; only a tag of a known, exact form is then let back."""
    escaped = escape(tokens[index].content)
    html = _HARMLESS_TAG.sub(lambda tag: "<" + tag[1].replace("&quot;", '"') + ">", escaped)
    return re.sub(r"&amp;(#?\w+;)", r"&\1", html)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return bool(re.match(r"https?://|mailto:|[^:]*$|[/#?]", url, re.IGNORECASE))


_MARKDOWN = _Markdown().enable(["table", "strikethrough"]).disable("image")
_MARKDOWN.add_render_rule("html_inline", _raw_html)
_MARKDOWN.add_render_rule("html_block", _raw_html)
