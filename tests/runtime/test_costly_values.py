"""Bodies that are small for the work that they ask. Each would take minutes if it multiplied."""

import json

import pytest

from apivow.runtime.values import uniqueness
from tests.support.schemas import echo, echo_path, record, ref

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
LEVELS = 30
COMPONENTS = {
    "Left0": TEXT,
    "Right0": {"type": "null"},
    "Link0": record(name=TEXT),
    "Sets": {"type": ["array", "number", "boolean"], "uniqueItems": True, "items": ref("Sets")},
    "Tree": {
        "anyOf": [
            record(child=ref("Tree") | {"unevaluatedProperties": False}, **{key: TEXT})
            for key in "ab"
        ]
    },
}
for level in range(1, LEVELS + 1):
    below = [ref(f"Left{level - 1}"), ref(f"Right{level - 1}")]
    COMPONENTS[f"Left{level}"] = {"oneOf": [*below, {"const": level}]}
    COMPONENTS[f"Right{level}"] = {"oneOf": [*below, {"const": -level}]}
    link = {"next": ref(f"Link{level - 1}")}
    COMPONENTS[f"Link{level}"] = {
        "oneOf": [record(**link, **{key: TEXT}) | {"allOf": [{"required": [key]}]} for key in "ab"]
    }
DEPENDENTS = {f"k{n}": record(**{f"v{n}": record(x=TEXT)}) for n in range(13)}
SCHEMAS = {
    "numbers": {"type": "array", "items": NUMBER},
    "chain": record("id", id=TEXT, level=ref(f"Left{LEVELS}")),
    "links": ref(f"Link{LEVELS}"),
    "sets": ref("Sets"),
    "tree": ref("Tree"),
    "cases": {"type": "array", "items": record(name=TEXT) | {"dependentSchemas": DEPENDENTS}},
}
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def post(module_project):
    paths = {f"/{name}": echo_path(schema) for name, schema in SCHEMAS.items()}
    document = {"paths": paths, "components": {"schemas": COMPONENTS}}
    client = module_project.spec(document).generate().client(echo)

    def post(name, value):
        body = value if isinstance(value, str) else json.dumps(value)
        return client.post(f"/{name}", body=body, content_type="application/json")

    return post


def nested(depth, leaf, wrap):
    for _ in range(depth):
        leaf = wrap(leaf)
    return leaf


@pytest.mark.parametrize("text", ["1e308", "1.5E+300", "1e18"])
def test_huge_numbers_are_limited(post, text):
    assert post("numbers", f"[{','.join([text] * 1001)}]").json == [float(text)] * 1001
    assert "limit of 50,000 huge" in post("numbers", f"[{','.join([text] * 50_001)}]").text


def test_tiny_numbers_are_not(post):
    assert post("numbers", [1e-300, 2.0] * 50_001).json == [1e-300, 2.0] * 50_001


def test_a_chain_of_shared_unions_is_judged_once(post):
    assert post("chain", {"id": "a", "level": LEVELS}).json == {"id": "a", "level": LEVELS}
    assert "level" in post("chain", {"id": "a", "level": "fits both"}).text
    assert "it is required" in post("chain", {"level": LEVELS}).text


def test_a_chain_of_properties_is_judged_once(post):
    good, bad = (nested(LEVELS, {"name": x}, lambda n: {"next": n, "a": "a"}) for x in ("n", 1))

    assert post("links", good).json == good
    assert post("links", bad).status_code == 400


def test_a_loop_through_unevaluated_properties_is_judged_once(post):
    good, bad = (nested(40, {key: "x"}, lambda n: {"child": n, "b": "b"}) for key in "az")

    assert post("tree", good).json == good
    assert post("tree", bad).status_code == 400


@pytest.mark.parametrize(
    ("one", "other", "status"),
    [("[[1]]", "[[1.0]]", 400), ("[1e-1,2.0]", "[0.1,2]", 400), ("[[1]]", "[[true]]", 200)],
)
def test_nested_lists_are_not_written_at_each_level(post, monkeypatch, one, other, status):
    sizes, write = [], uniqueness._write_sorted
    monkeypatch.setattr(uniqueness, "_FREE_BYTES", 0)
    monkeypatch.setattr(
        uniqueness, "_write_sorted", lambda value: sizes.append(len(text := write(value))) or text
    )
    inner = json.dumps(nested(50, list(range(2000)), lambda value: [value, 0]))

    assert post("sets", f"[{inner},[{one},{other}]]").status_code == status
    assert sum(sizes) < 30 * len(inner)


def test_combinations_of_conditions_are_limited(post):
    def items(count):
        return [{f"k{n}": 1 for n in range(13) if bits >> n & 1} for bits in range(count)]

    assert post("cases", items(100) * 50).json == items(100) * 50
    assert "limit of 4,096 combinations" in post("cases", items(4097)).text
