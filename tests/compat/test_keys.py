"""Every key that a spec may hold is compared by the gate, or listed as prose."""

import json
from dataclasses import fields
from importlib.resources import files

import pytest
from jsonschema_specifications import REGISTRY

from apivow.common.pointers import pointer_tokens
from apivow.common.settings import Settings
from apivow.compat.diff.by_key import KeyDiff
from apivow.compat.diff.keys import EXTENSION, KEYS, PROSE, UNKNOWN, key_of
from apivow.contract import keywords
from apivow.contract.nodes import Node, Position
from apivow.load.conformance import format_schemas
from apivow.load.structure import SCHEMA_KEYS

OPENAPI = json.loads((files("apivow.load") / "openapi-3.2.json").read_bytes())
# Patterns for extensions, and for the sections of `components`, which it also lists by name.
_NO_MAPS = ("^x", "^(")
FORMATS = {"document": OPENAPI, **format_schemas()}
del FORMATS["overlay"]  # The gate compares the document that it gives.
# The Schema Object's own fields in OpenAPI 3.0 and 3.1, which the meta-schema leaves to a dialect.
OPENAPI_KEYWORDS = {"discriminator", "xml", "externalDocs", "example", "nullable"}


def parts(schema, root):
    """The schemas that describe the same object. A Reference Object is a kind of its own."""
    if isinstance(schema, dict) and schema is not OPENAPI["$defs"]["reference"]:
        yield schema
        inner = [
            schema.get("then"),
            schema.get("else"),
            *schema.get("dependentSchemas", {}).values(),
        ]
        inner += [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
        if "$ref" in schema:
            target = root
            for token in pointer_tokens(schema["$ref"]):
                target = target[token]
            inner.append(target)
        for part in inner:
            yield from parts(part, root)


def unlisted(kind, schema, root, path, seen):
    """Walks a meta-schema beside the gate's table."""
    if kind == "schema" or (kind, id(schema)) in seen:
        return
    seen.add((kind, id(schema)))
    for part in parts(schema, root):
        members = [part.get("items"), part.get("additionalProperties")]
        members += [
            own
            for name, own in part.get("patternProperties", {}).items()
            if name[:2] not in _NO_MAPS
        ]
        named = part.get("properties", {})
        if kind in KEYS:
            for name, own in [*named.items(), *(("*", own) for own in members if own)]:
                if (key := key_of(kind, name)) is UNKNOWN or key is EXTENSION:
                    yield f"{path}.{name}"
                elif key is not PROSE:
                    yield from unlisted(key.holds, own, root, f"{path}.{name}", seen)
        else:
            yield from (f"{path}.{name}" for name in named)
            for own in members:
                yield from unlisted(kind and kind[1:-1], own, root, f"{path}.*", seen)


@pytest.mark.parametrize("kind", FORMATS)
def test_every_key_of_a_format_is_listed(kind):
    assert list(unlisted(kind, FORMATS[kind], FORMATS[kind], kind, set())) == []


@pytest.mark.parametrize(
    ("form", "kind", "name"),
    [
        ("document", "flow", "tokenUrl"),
        ("operation", "stream", "endless"),
        ("versions", "major", "cors"),
    ],
)
def test_the_walk_finds_a_key_that_is_not_listed(monkeypatch, form, kind, name):
    monkeypatch.delitem(KEYS[kind], name)
    found = list(unlisted(form, FORMATS[form], FORMATS[form], form, set()))

    assert {path.rpartition(".")[2] for path in found} == {name}


def test_every_key_of_a_reference_and_every_setting_is_listed():
    assert OPENAPI["$defs"]["reference"]["properties"].keys() <= KEYS["reference"].keys()
    assert {field.name for field in fields(Settings)} <= KEYS["settings"].keys()


def test_every_keyword_of_json_schema_is_listed():
    vocabularies = [REGISTRY.contents(uri) for uri in REGISTRY if "/2020-12/" in uri]
    names = {name for vocabulary in vocabularies for name in vocabulary["properties"]}

    assert len(vocabularies) > 7
    assert (
        names | OPENAPI_KEYWORDS | SCHEMA_KEYS.keys()
    ) - keywords.COMPARED - keywords.PROSE == set()


@pytest.mark.parametrize("kind", [kind for kind in KEYS if "*" not in KEYS[kind]])
def test_a_key_of_tomorrow_is_undecided(kind):
    nothing = Node({}, Position("spec"))
    found = KeyDiff(nothing, nothing).compare(kind, {"new": 1}, {"new": 2}, "", nothing.position)

    assert [finding.verdict for finding in found] == ["undecided"]
