"""JSON is read strictly, and within limits."""

import json
import re

import pytest

from apivow.runtime import Invalid, Settings, read_json
from apivow.runtime.values.json_text import check_parsed, parse_json
from tests.runtime.handlers import poster
from tests.support.schemas import array, echo, echo_path

BODIES = {"any": {}, "unique": array({}, uniqueItems=True)}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {f"/{name}": echo_path(schema) for name, schema in BODIES.items()}
    return module_project.spec({"paths": paths}).generate()


@pytest.fixture(scope="module")
def post(generated):
    return poster(generated)


@pytest.mark.parametrize(
    "text", [rb'{"a":1,"a":1}', rb'[{"b":{"a":1,"\u0061":2}}]', rb'{"a":1,"a":"\u003a"}']
)
def test_the_same_key_twice_is_refused(post, text):
    response = post("any", text)[1]

    assert (response.status_code, "same key twice" in response.text) == (400, True)


@pytest.mark.parametrize("number", [b"1e400", b"9" * 5000])
def test_a_number_out_of_range_is_refused_in_plain_words(post, number):
    response = post("any", b'{"a":{"b":%b}}' % number)[1]

    assert response.json["detail"] == "Invalid body: a number is out of range."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rb'{"a":"\ud800"}', r"`\ud800` (byte 6) is only half of a surrogate pair"),
        (rb'["\ud83d\ude00\uDC00"]', r"`\uDC00` (byte 14) is only half of a surrogate pair"),
        (rb'["\ud83d\ude00 \\ud800', "truncated"),
    ],
)
def test_half_a_surrogate_pair_is_named(text, cause):
    with pytest.raises(Invalid, match=re.escape(cause)):
        read_json(text, 10)


@pytest.mark.parametrize(
    ("number", "is_exact"),
    [
        ("2.0", True),
        ("-120.00", True),
        ("2.0000000000000000001", False),
        ("9007199254740993.0", False),
        ("1e30", False),
        ("1E-400", False),
        ("-0.00", False),
    ],
)
@pytest.mark.parametrize("around", ["%s", '{"id": "550e8400", "n": [0.5, %s ]}'])
def test_a_whole_float_is_read_again_only_if_it_may_have_been_rounded(around, number, is_exact):
    data = (around % number).encode()
    assert check_parsed(parse_json(data, 10, 100), data, 10, 100) == is_exact


def test_colons_in_text_are_not_keys():
    text = rb'{"a:" : "\u003A:", "b": ["\\u003a", {"a": "\\\u003a"}]}'

    assert read_json(text, 5) == json.loads(text)


@pytest.mark.parametrize(
    ("text", "is_unique"),
    [
        (b"[1, 1.0]", False),
        (b"[0, -0.0]", False),
        (b"[100000000000000000000000, 1e23]", False),
        (b'[{"a": 1, "b": [2.5]}, {"b": [2.50], "a": 1.0}]', False),
        (b'["a", "a"]', False),
        (b'[1, true, "1", [1], 0, false, null, 0.5, "1/2"]', True),
        (b"[4611686018427387904, 4611686018427387905]", True),
    ],
)
def test_items_are_unique_by_their_value(post, text, is_unique):
    assert post("unique", text)[1].status_code == (200 if is_unique else 400)


def test_the_number_of_values_is_limited(generated):
    client = generated.client(echo, settings=Settings(max_body_values=40))

    assert client.post("/any", json=[1] * 40).status_code == 200
    assert client.post("/any", json=['{,"[' * 50]).status_code == 200
    assert "limit of 40 values" in client.post("/any", json=[1] * 41).text
    assert "limit of 10 objects" in client.post("/any", json=[{}] * 10).text
    with pytest.raises(Invalid, match="limit"):
        read_json(b"[" + b"{}," * 300_000 + b"{}]", 64)
