"""The words by which a fact is found."""

import re
import unicodedata
from functools import lru_cache

import snowballstemmer  # type: ignore[import-untyped]

# Scripts that put no spaces between words: Thai, kana and Han.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|((?:(?![{_UNSPACED}])[^\W_]|[\u0900-\u0dff])+)")
_LONGEST_WORD = 40


def terms(text: str) -> list[str]:
    """Each once, in order: without case, Latin accents or English endings."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    found: list[str] = []
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFC", plain)):
        if word:
            found.append(_stem(word[:_LONGEST_WORD]))
        found += [*unspaced, *(unspaced[at : at + 2] for at in range(len(unspaced) - 1))]
    return list(dict.fromkeys(found))


@lru_cache(10_000)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))
