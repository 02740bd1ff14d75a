"""The lines of JSON are found apart from its values, so text must not pass for structure."""

import json

import pytest

from apivow.contract.diagnostics import Report
from apivow.load.parsing import Unreadable, parse_json

TEXT = r"""{
  "a\\": "{[: \" NaN 1e999",
  "b": [{"c": "\\ud800 \ud83d\ude00"},
        {
          "d": "]}\\\\"}],
  "e": 1
}"""


def test_marks_inside_strings_move_no_line():
    value = parse_json(TEXT, "file", Report())

    assert value == json.loads(TEXT)
    assert value.lines == {"a\\": 2, "b": 3, "e": 6}
    assert [(each.position.line, each.lines) for each in value["b"]] == [
        (3, {"c": 3}),
        (4, {"d": 5}),
    ]


@pytest.mark.parametrize(
    "bad",
    ["NaN", "-Infinity", "1e999", "9" * 400, r'"\\\ud800"', r'"\udc00"'],
    ids=lambda t: t[:9],
)
def test_what_json_cannot_hold_is_refused_at_its_line(bad):
    with pytest.raises(Unreadable) as refusal:
        parse_json(TEXT.replace('"e": 1', f'"e": {bad}'), "file", Report())

    assert refusal.value.line == 6
