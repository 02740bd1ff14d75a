"""What text and numbers stand for: `format`, `contentEncoding` and `contentMediaType`."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.compat.schemas.pairs import Pair
from apivow.compat.schemas.view import INTEGER_RANGES
from apivow.compat.schemas.wording import setting, setting_change
from apivow.contract.schemas import is_file
from apivow.contract.views import Direction
from apivow.solver.clauses import is_asserted
from apivow.solver.conjunctions import Conjunction, kinds_of

_RANGES = INTEGER_RANGES | {"float": (-(2**128), 2**128), "double": (-(2**1024), 2**1024)}
_ENCODINGS = {"byte": "base64", "base64": "base64", "base64url": "base64url", "binary": "binary"}
"""The formats that are older spellings of `contentEncoding`."""


def format_changes(pair: Pair, direction: Direction) -> Iterator[Finding]:
    """Most formats are enforced by nobody, so no value can show that one replaced another."""
    sent, taken = pair.sides(lost=direction == "request")
    breaking = {
        "contentEncoding": _encoding_breaks(sent, taken),
        "contentMediaType": _media_type_breaks(sent, taken),
        "format": _format_breaks(sent, taken) or (direction == "request" and _rounds(sent, taken)),
    }
    if changed := [key for key in breaking if setting(key, sent) != setting(key, taken)]:
        rule = rules.FORMAT_CHANGED if any(breaking.values()) else rules.ANNOTATION_CHANGED
        change = ", and ".join(setting_change(key, pair.old, pair.new) for key in changed)
        subject, position = pair.place_of(changed[0])
        yield Finding(rule, subject, change, position)


def _format_breaks(sent: Conjunction, taken: Conjunction) -> bool:
    """One that is only added or dropped says more or less of the same values."""
    given, expected = _format(sent), _format(taken)
    if not (given and expected) or given == expected:
        return False
    kinds = kinds_of(sent + taken)
    if given in _RANGES and expected in _RANGES:
        (low, high), (least, most) = _RANGES[given], _RANGES[expected]
        are_bounds = "integer" in kinds and {given, expected} <= INTEGER_RANGES.keys()
        return not (are_bounds or least <= low <= high <= most)
    are_asserted = all(is_asserted(setting("format", side)) for side in (sent, taken))
    return not (are_asserted and "string" in kinds)


def _rounds(sent: Conjunction, taken: Conjunction) -> bool:
    """A server keeps every digit of a `decimal`, and reads any other number as a float."""
    is_dropped = _format(sent) == "decimal" and _format(taken) != "decimal"
    return is_dropped and "number" in kinds_of(sent + taken)


def _format(conjunction: Conjunction) -> str | None:
    """`password` only asks a form to hide the text."""
    name = re.sub(r"[-_ ]", "", setting("format", conjunction) or "").lower()
    return None if name in _ENCODINGS or name == "password" else name


def _encoding_breaks(sent: Conjunction, taken: Conjunction) -> bool:
    given, expected = _encoding(sent), _encoding(taken)
    is_declared = setting("contentEncoding", sent) not in (None, "binary")
    return given != expected and (expected is not None or is_declared)


def _encoding(conjunction: Conjunction) -> str | None:
    if declared := setting("contentEncoding", conjunction):
        return str(declared).lower()
    is_raw = any(is_file(part.node) for part in conjunction)
    return _ENCODINGS.get(setting("format", conjunction), "binary" if is_raw else None)


def _media_type_breaks(sent: Conjunction, taken: Conjunction) -> bool:
    return not fnmatchcase(_media_type(sent), _media_type(taken))


def _media_type(conjunction: Conjunction) -> str:
    name = str(setting("contentMediaType", conjunction) or "*/*").lower().replace(" ", "")
    return name.removesuffix(";charset=utf-8").replace("application/octet-stream", "*/*")
