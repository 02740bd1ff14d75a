"""Comparisons that take more than a glance, and the size of what they cost."""

import itertools
import json

import pytest

from apivow.solver import logic
from apivow.solver.logic import Text
from apivow.solver.patterns import find_match
from tests.compat.comparing import compare
from tests.support.schemas import record, ref

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def text(**keywords):
    return STRING | keywords


def breaks(*arguments):
    return [each for each in compare(*arguments) if each.fails]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (text(pattern="^[a-z]+$"), text(pattern="^[a-z0-9]*$")),
        (text(pattern=r"^\d{3}$"), text(minLength=3, maxLength=3)),
        (text(pattern="^(a|b)$"), {"enum": ["a", "b"]}),
        (text(pattern="^(?!x)[a-z0-9]+$"), text(pattern="^[0-9a-wyz][0-9a-z]*$")),
        (text(pattern=r"(?<!x)\b[a-c0-9]"), text(pattern=r"(?<!x)\b(?:[0-9abc])")),
        (text(pattern=r"^\p{Lu}+$"), text(pattern=r"^[\p{L}0-9]+$")),
        (text(format="uuid"), text(pattern="^[0-9a-fA-F-]{36}$")),
        (text(format="date"), text(maxLength=10)),
        (text(), text(format="colour")),
        (record(), record(a=INTEGER)),
        ({"type": "number", "multipleOf": 0.3}, {"multipleOf": 0.1}),
        (INTEGER | {"minimum": 1, "maximum": 3}, {"enum": [1, 2, 3.0]}),
        ({"type": "boolean"}, {"enum": [True, False]}),
        (INTEGER, {"anyOf": [{"maximum": 0}, {"minimum": 1}]}),
        (
            record("a", a={"type": ["string", "integer"]}),
            {"oneOf": [record("a", a=STRING), record("a", a=INTEGER)]},
        ),
        (
            record(a=STRING) | {"additionalProperties": False},
            {"allOf": [record(a=STRING)], "unevaluatedProperties": False},
        ),
        (
            {"if": {"required": ["a"]}, "then": {"required": ["b"]}},
            {"dependentRequired": {"a": ["b"]}},
        ),
    ],
)
def test_these_lose_no_value(old, new):
    assert breaks(old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "witness"),
    [
        (text(pattern=r"^ord_\d{4}$"), text(pattern=r"^ord_[1-9]\d{3}$"), "ord_0000"),
        (text(format="email"), text(format="email", maxLength=14), "aaa@example.com"),
        (text(format="date-time"), text(format="date"), "2030-01-01T00:00:00Z"),
        (text(pattern=r"^(?=.*\d)(?=.*[A-Z]).{8,}$"), text(minLength=9), "Aa1!aaaa"),
        (text(pattern="^(?!xy)[a-z]+$"), text(pattern="^(?!xy|zz)[a-z]+$"), "zz"),
        (text(pattern=r"^\p{L}$"), text(pattern=r"^[\p{Lu}\p{Ll}]$"), "ª"),
        ({"const": 1}, {"const": True}, 1),
        (INTEGER | {"format": "int64"}, INTEGER | {"format": "int32"}, -(2**31) - 1),
        ({"type": "number", "multipleOf": 0.01}, {"multipleOf": 0.1}, 0.01),
        ({"oneOf": [INTEGER, STRING]}, {"oneOf": [INTEGER, STRING, {"type": "number"}]}, 0),
        ({"type": "array", "uniqueItems": True, "items": INTEGER}, {"maxItems": 2}, [0, 1, -1]),
        ({"type": "object", "additionalProperties": True}, record(a=INTEGER), {"a": "a"}),
        ({"type": "object"}, record(a=INTEGER), {"a": "a"}),
        ({"type": "object"}, record(a=False), {"a": "a"}),
        (record("a"), record("a", a=INTEGER), {"a": "a"}),
    ],
)
def test_these_lose_this_value(old, new, witness):
    assert json.dumps([each.witness.value for each in breaks(old, new)]) == json.dumps([witness])


def test_what_can_be_neither_proved_nor_shown_is_undecided():
    (finding,) = breaks(text(pattern=r"^(a+)b\1$"), text(pattern=r"^(a+)b\1$|c"))
    assert (finding.verdict, finding.witness) == ("undecided", None)


def test_a_break_that_another_variant_makes_up_for_is_none():
    short, any_length = record("a", a=text(maxLength=3)), record("a", "b", a=STRING)
    assert breaks({"anyOf": [any_length, short]}, {"anyOf": [short, record("a", a=STRING)]}) == []


def test_content_that_holds_itself_is_compared_once():
    def nested(leaf):
        return {"Nested": record(leaf=leaf, inner=text(contentSchema=ref("Nested")))}

    (finding,) = breaks(ref("Nested"), ref("Nested"), "request", nested(STRING), nested(INTEGER))
    assert finding.subject == "Nested.leaf"


def test_a_renamed_recursive_schema_is_no_change():
    def tree(name):
        return {name: record("id", id=INTEGER, children={"type": "array", "items": ref(name)})}

    assert compare(ref("Tree"), ref("Node"), "request", tree("Tree"), tree("Node")) == []


@pytest.mark.slow
def test_a_break_far_into_a_web_of_cycles_is_one_finding_with_a_small_witness():
    def web(leaf):
        links = [
            {f"to{step}": (index * 7 + step) % 300 for step in range(5)} for index in range(300)
        ]
        named = {
            f"S{index}": record(**{k: {"anyOf": [STRING, ref(f"S{to}")]} for k, to in each.items()})
            for index, each in enumerate(links)
        }
        named["S299"]["properties"]["leaf"] = leaf
        return named

    (finding,) = breaks(ref("S0"), ref("S0"), "request", web(STRING), web(text(maxLength=1)))
    assert finding.subject == "S299.leaf"
    assert len(json.dumps(finding.witness.value)) < 80


@pytest.mark.slow
def test_a_long_chain_of_required_schemas_does_not_overflow_the_stack():
    def chain(leaf):
        return {f"S{n}": record("next", next=ref(f"S{n + 1}")) for n in range(400)} | {"S400": leaf}

    assert breaks(ref("S0"), ref("S0"), "request", chain(STRING), chain(INTEGER))


PATTERNS = [
    *("^a*$", "a|^b$", "^(ab|a)+$", r"^\w\W$", r"^\s$", r"^[^\s\d]$", r"^[\S]{2,3}$", "^.$", "$^"),
    *(r"\d$", "^a?b{0,2}$", r"^[a-b\-]+?$", r"\bb", "^(?<x>a)b", "(?i)A", "[[:alpha:]]", "^(a|)$"),
    *("^(?!a)", "^((?!ab).)*$", r"^(?=.*\d)(?=.*a).{2,}$", "a(?=b|$)", "(?!^)a", "^(?!a(?!b))"),
    *(r"^(?!b)\w+$", r"^\p{L}+$", r"^[^\p{Ll}\d]", r"^\PL$", r"^(?!a\b).", "(?<!a)b", r"^\w+$"),
]
TEXTS = [
    "".join(each) for n in range(4) for each in itertools.product("ab1- \n\ré\u2028", repeat=n)
]


@pytest.mark.slow
def test_no_text_contradicts_a_proof_on_patterns():
    matches = {each: set(filter(Text("pattern", each).accepts, TEXTS)) for each in PATTERNS}
    proved = [
        (one, other)
        for one, other in itertools.permutations(PATTERNS, 2)
        if find_match((one,), (other,), 0, float("inf")) is logic.IMPOSSIBLE
    ]
    assert len(proved) > 5
    assert [(one, other) for one, other in proved if matches[one] - matches[other]] == []


@pytest.mark.parametrize(
    ("kind", "keyword", "described"),
    [
        ("string", "maxLength", "a string of 2,147,483,648 characters"),
        ("array", "maxItems", "an array of 2,147,483,648 items"),
    ],
)
def test_a_witness_too_long_to_write_is_described(kind, keyword, described):
    old, new = (record(a={"type": kind, keyword: limit}) for limit in (2**31 - 1, 2**32))
    (finding,) = compare(old, new, "response")
    assert (finding.verdict, finding.subject, finding.witness) == ("breaking", "value.a", None)
    assert described in finding.message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (text(format="time", maxLength=8), text(maxLength=3)),
        (text(format="duration"), text(pattern="^P")),
    ],
)
def test_formats_take_what_the_server_takes(old, new):
    assert [finding.verdict for finding in breaks(old, new)] == ["breaking"]
