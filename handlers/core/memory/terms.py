"""The words by which a fact or a passage is found."""

import re
import unicodedata
from operator import add

from Stemmer import Stemmer  # type: ignore[import-not-found]

# Scripts that put no spaces between words: Thai, kana and Han.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]++|[\u0900-\u0dff])+)")
_LONGEST_WORD = 40
_ENGLISH = Stemmer("english", maxCacheSize=0)


def terms(text: str) -> list[str]:
    """Each once, in order: without case, Latin accents or English endings."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    found: list[str] = []
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFC", plain)):
        if word:
            found.append(_ENGLISH.stemWord(word[:_LONGEST_WORD]))
        else:
            found += [*unspaced, *map(add, unspaced, unspaced[1:])]
    return list(dict.fromkeys(found))
