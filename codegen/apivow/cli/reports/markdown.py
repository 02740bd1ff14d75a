"""A spec's text in Markdown, where it must stay text."""

import re

from apivow.cli.output import printable


def code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def prose(text: str) -> str:
    """Keeps code spans, and lets nothing else become a link, a tag or a mention."""
    pieces = re.split(r'(`[^`]+`|"(?:[^"\\]|\\.)*")', text)
    spans = (code(piece[1:-1] if piece[0] == "`" else piece) for piece in pieces[1::2])
    return "".join(escaped(plain) + next(spans, "") for plain in pieces[::2])


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~|]", r"\\\g<0>", printable(text)).replace("@", "@&#8203;")
