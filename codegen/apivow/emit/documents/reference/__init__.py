"""The reference page: one file, whose script draws each section from the data beside it."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

from apivow.emit.documents.reference.contents import Contents
from apivow.emit.templating import render
from apivow.ir.publication import Publication
from apivow.ir.sdk.examples import SdkExamples

_SCRIPTS = (
    "elements.js",
    "json.js",
    "addresses.js",
    "schemas.js",
    "styles.js",
    "requests.js",
    "answers.js",
    "credentials.js",
    "controls.js",
    "console.js",
    "operations.js",
    "topics.js",
    "search.js",
    "navigation.js",
)


def reference_page(publication: Publication, sdk_examples: SdkExamples) -> str:
    script, style = _asset(*_SCRIPTS), _asset("page.css")
    return render(
        "documents/reference/page.html.jinja",
        major=publication.major,
        data=_lines(Contents(publication, sdk_examples).data()).replace("<", "\\u003c"),
        script=script,
        script_hash=_hash(script),
        style=style,
        style_hash=_hash(style),
    )


def _asset(*names: str) -> str:
    return "\n".join((files(__name__) / name).read_text("utf-8") for name in names)


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"


def _lines(value: Any, depth: int = 2) -> str:
    """JSON with a line for each operation and schema, so that a diff shows what changed."""
    if depth and isinstance(value, dict):
        entries = (f"{json.dumps(key)}:{_lines(item, depth - 1)}" for key, item in value.items())
        return "{\n" + ",\n".join(entries) + "}"
    if depth and isinstance(value, list):
        return "[\n" + ",\n".join(_lines(item, 0) for item in value) + "]"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
