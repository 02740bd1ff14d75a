"""JSON pointers, as the fragments of URLs."""

from urllib.parse import unquote


def escaped_token(token: str) -> str:
    return token.replace("~", "~0").replace("/", "~1")


def pointer(*tokens: str) -> str:
    """As a person would write it, with `{` and the like left as they are."""
    return "#/" + "/".join(map(escaped_token, tokens)).replace("%", "%25")


def pointer_tokens(fragment: str) -> tuple[str, ...]:
    tokens = unquote(fragment).split("/")[1:]
    return tuple(token.replace("~1", "/").replace("~0", "~") for token in tokens)
