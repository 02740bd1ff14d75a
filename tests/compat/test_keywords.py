"""No change to a keyword passes in silence, wherever in a schema it stands."""

import json
from importlib.resources import files

import pytest

from apivow.contract.keywords import ANNOTATIONS, COMPARED, PROSE
from tests.compat.comparing import compare
from tests.support.schemas import record, ref

STRING = {"type": "string"}
PLACES = {
    "root": lambda inner: inner,
    "property": lambda inner: record(a=inner),
    "item": lambda inner: {"type": "array", "items": inner},
    "map": lambda inner: {"type": "object", "additionalProperties": inner},
    "base": lambda inner: {"allOf": [inner, {"minLength": 1}]},
    "nullable": lambda inner: {"anyOf": [inner, {"type": "null"}]},
    "one of many": lambda inner: {"anyOf": [STRING | {"maxLength": 1}, inner]},
    "not": lambda inner: {"not": record(a=inner)},
    "then": lambda inner: {"if": {"required": ["b"]}, "then": record(a=inner)},
    "dependent": lambda inner: {"dependentSchemas": {"b": record(a=inner)}},
    "contains": lambda inner: {"contains": inner},
    "names": lambda inner: {"propertyNames": inner},
    "unevaluated": lambda inner: {"unevaluatedProperties": inner},
    "content": lambda inner: STRING | {"contentSchema": inner},
}
EDITS = [
    ("frobnicate", 1, True, "undecided"),
    ("x-other-tool", "a", "b", "additive"),
    ("format", "decimal", "unix-time", "breaking"),
    ("contentEncoding", "base64", "base16", "breaking"),
    ("contentMediaType", "text/csv", "text/html", "breaking"),
    ("contentSchema", {"type": "object"}, {"type": "array"}, "breaking"),
    ("x-error-role", "code", "message", "breaking"),
    ("xml", {"name": "a"}, {"name": "b"}, "additive"),
    ("x-extensible-enum", ["a"], ["b"], "breaking"),
]


def verdicts(*arguments):
    return [finding.verdict for finding in compare(*arguments)]


@pytest.mark.parametrize(
    ("keyword", "old", "new", "verdict"), EDITS, ids=[edit[0] for edit in EDITS]
)
@pytest.mark.parametrize("direction", ["request", "response"])
def test_an_edit_is_one_finding_in_any_place(keyword, old, new, verdict, direction):
    before, after = ({"Named": STRING | {keyword: value}} for value in (old, new))
    found = {
        name: verdicts(place(ref("Named")), place(ref("Named")), direction, before, after)
        for name, place in PLACES.items()
    }
    assert found == {name: [verdict] for name in PLACES}


def test_an_unknown_keyword_is_seen_where_it_is_all_that_a_schema_says():
    found = {name: verdicts(at({}), at({"frobnicate": 1})) for name, at in PLACES.items()}
    assert found == {name: ["undecided"] for name in PLACES}


def test_a_subtype_does_not_hide_its_bases_keyword():
    old, new = ({"allOf": [{"frobnicate": value}, {"frobnicate": 0}]} for value in (1, 2))
    assert verdicts(old, new) == ["undecided"]


def test_prose_is_no_finding():
    assert compare(STRING, STRING | dict.fromkeys(PROSE - {"$schema", "$vocabulary"}, "a")) == []


def test_the_keywords_of_json_schema_are_listed():
    vocabularies = files("jsonschema_specifications") / "schemas/draft202012/vocabularies"
    published = {
        key
        for file in vocabularies.iterdir()
        for key in json.loads(file.read_bytes())["properties"]
    }
    assert published - COMPARED - PROSE == set()
    assert ANNOTATIONS.isdisjoint(PROSE)


@pytest.mark.parametrize(
    ("old", "new", "request_verdicts", "response_verdicts"),
    [
        ("uint8", "uint32", ["additive"], ["breaking"]),
        ("int32", "uint32", ["breaking"], ["breaking"]),
        ("float", "double", ["additive"], ["breaking"]),
        ("unix-time", "unix_time", ["additive"], ["additive"]),
        ("int64", "unix-time", ["breaking"], ["breaking"]),
    ],
)
def test_formats_of_numbers(old, new, request_verdicts, response_verdicts):
    before, after = ({"type": "number", "format": name} for name in (old, new))
    assert verdicts(before, after, "request") == request_verdicts
    assert verdicts(before, after, "response") == response_verdicts


def test_a_file_may_be_respelled():
    old, new = (
        STRING | {"format": "binary"},
        STRING | {"contentMediaType": "application/octet-stream"},
    )
    assert verdicts(record(a=old), record(a=new)) == ["additive"]


def test_base64_may_be_respelled():
    old, new = STRING | {"format": "byte"}, STRING | {"contentEncoding": "base64"}
    assert verdicts(old, new, "response") == verdicts(new, old, "request") == ["additive"]


def test_null_may_move_into_a_branch_of_its_own():
    notes = {"format": "decimal", "x-other-tool": 1, "x-extensible-enum": ["1"]}
    new = {"anyOf": [STRING | notes, {"type": "null"}]}
    assert compare({"type": ["string", "null"], **notes}, new) == []


def test_a_keyword_is_seen_in_an_enum_that_was_split():
    new = {"oneOf": [{"const": "a"}, {"const": "b", "frobnicate": 1}]}
    assert verdicts({"enum": ["a", "b"]}, new) == ["undecided"]


def test_a_discriminator_that_no_value_shows_is_undecided():
    old, new = (record(a=STRING, b=STRING) | {"discriminator": {"propertyName": n}} for n in "ab")
    assert verdicts(old, new) == ["undecided"]


@pytest.mark.parametrize("direction", ["request", "response"])
@pytest.mark.parametrize("place", ["root", "property", "item", "nullable"])
def test_a_change_of_type_hides_no_unknown_keyword(place, direction):
    old, new = (PLACES[place](own) for own in (STRING, {"type": "integer", "roundTo": 2}))
    undecided = [found.change for found in compare(old, new, direction) if found.is_undecided]
    assert undecided == ["gained `roundTo: 2`"]


def test_a_break_hides_no_undecided_keyword_beside_it():
    old = STRING | {"pattern": r"^(a)\1?$"}
    new = STRING | {"pattern": r"^(a)\1{0,2}$", "maxLength": 0}
    assert [found.verdict for found in compare(old, new)] == ["breaking", "undecided"]


@pytest.mark.parametrize("direction", ["request", "response"])
def test_a_changed_tag_is_named(direction):
    named = {name: record(kind=STRING, **{name: STRING}) for name in "AB"}
    old, new = (
        {
            "oneOf": [ref("A"), ref("B")],
            "discriminator": {"propertyName": "kind", "mapping": {tag: ref("A")["$ref"]}},
        }
        for tag in "ax"
    )
    [finding] = compare(old, new, direction, named, named)
    assert finding.witness
    assert finding.change == 'changed the tag `kind` of `A` from "a" to "x"'


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        *(("uri", wide) for wide in ("uri-reference", "iri", "iri-reference")),
        *((narrow, "iri-reference") for narrow in ("uri-reference", "iri")),
    ],
)
def test_a_format_may_lie_within_another(narrow, wide):
    narrow, wide = (STRING | {"format": name} for name in (narrow, wide))
    assert [found.verdict for found in compare(wide, narrow, "response")] == ["additive"]
    assert [found.verdict for found in compare(narrow, wide, "response")] == ["breaking"]


def test_a_request_may_not_stop_keeping_the_digits_of_a_decimal():
    plain, exact = {"type": "number"}, {"type": "number", "format": "decimal"}

    def verdicts(old, new, direction):
        return [found.verdict for found in compare(record(a=old), record(a=new), direction)]

    assert verdicts(exact, plain, "request") == ["breaking"]
    assert verdicts(plain, exact, "request") == verdicts(plain, exact, "response") == ["additive"]
    assert verdicts(exact | STRING, STRING, "request") == ["additive"]
