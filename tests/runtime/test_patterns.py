"""Patterns that backtrack."""

import pytest

from tests.runtime.handlers import poster
from tests.support.schemas import array, echo_path

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
BODIES = {
    "ahead": TEXT | {"pattern": r"(?=.*[A-Z])(?=.*\d)"},
    "nested": array(TEXT | {"pattern": r"^(?!x)(a|aa)+$"}),
    "negated": TEXT | {"not": {"pattern": r"^(?!x)(a|aa)+$"}},
    "keyed": {"type": "object", "patternProperties": {r"^(?!x)(a|aa)+$": WHOLE}},
}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {f"/{name}": echo_path(schema) for name, schema in BODIES.items()}
    return module_project.spec({"paths": paths}).generate()


@pytest.fixture(scope="module")
def post(generated):
    return poster(generated)


@pytest.mark.parametrize(
    ("name", "good", "slow"),
    [
        ("ahead", "a" * 100_000 + "A1", "a" * 500_000),
        ("nested", ["aaa"] * 5000, ["a" * 80 + "!"]),
        ("negated", "b", "a" * 80 + "!"),
        ("keyed", {"aa": 1}, {"a" * 80 + "!": 1}),
    ],
    ids=lambda value: value[:7] if isinstance(value, str) else "",
)
def test_time_on_a_pattern_is_limited(post, name, good, slow):
    assert post(name, good)[1].status_code == 200
    assert "longer than the limit" in post(name, slow)[1].text


def test_a_pattern_that_backtracks_keeps_its_meaning(post):
    assert [post("ahead", text)[1].status_code for text in ("A1", "a1", "A٣")] == [200, 400, 400]
