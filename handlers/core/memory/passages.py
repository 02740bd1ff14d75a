"""Splits a text in any script into passages, in time proportional to its length."""

import regex

LONGEST = 800
_SHORTEST = 200

# Best first. A script with no spaces or full stops falls through to the last.
_ENDS = (
    r"(?<= \n \r? \n )",
    # A full stop that is ASCII ends a sentence only before a space, and not in 3.14 or a URL.
    r"""(?<= \p{Sentence_Terminal} [\p{Pe}\p{Pf}"']? \s
           | [\p{Sentence_Terminal}--\p{ASCII}] [\p{Pe}\p{Pf}]? ) (?! [\p{Pe}\p{Pf}] )""",
    r"(?<= \n )",
    # Tibetan parts its syllables with a tsheg, and Ethiopic its words with two dots.
    r"(?<= [\s\u200b\u0f0b\u1361\p{Terminal_Punctuation}] )",
    r"(?<! \u200d ) (?! [\p{M}\p{Emoji_Modifier}\u200d] )",
)
_PASSAGE = regex.compile(
    "|".join(
        [
            rf".{{1,{LONGEST}}}+ \Z",
            *(rf".{{{_SHORTEST},{LONGEST}}} {end}" for end in _ENDS),
            rf".{{{LONGEST}}}",
        ]
    ),
    regex.DOTALL | regex.VERBOSE | regex.VERSION1,
)


def split(text: str) -> list[str]:
    """Joined, they are the text again. Other threads run meanwhile."""
    return _PASSAGE.findall(text, concurrent=True)
