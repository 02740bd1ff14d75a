"""Whether a parameter or a form field is still written as it was."""

from collections.abc import Iterator

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.contract.model import Encoding, Parameter
from apivow.contract.nodes import Position

STRUCTURES = frozenset({"array", "object"})


def style_changes(
    old: Parameter | Encoding,
    new: Parameter | Encoding,
    kinds: frozenset[str],
    subject: str,
    at: Position,
) -> Iterator[Finding]:
    if any(_spelling(old, kind) != _spelling(new, kind) for kind in kinds - {"null"}):
        change = f"changed from {_described(old)} to {_described(new)}"
        yield Finding(rules.STYLE_CHANGED, subject, change, at)


def _spelling(holder: Parameter | Encoding, kind: str) -> object:
    """Equal where a value of this JSON type is written the same."""
    style = holder.style
    if style == "json":
        return style
    if kind not in STRUCTURES:
        return style if style in ("label", "matrix") else "bare"
    if kind == "array" and holder.explode and style.endswith("Delimited"):
        style = "form"
    return style, holder.explode and (style, kind) != ("simple", "array")


def _described(holder: Parameter | Encoding) -> str:
    if holder.style == "json":
        return "JSON"
    return f"`style: {holder.style}, explode: {str(holder.explode).lower()}`"
