from decimal import Decimal

import pytest

from apivow.runtime.values.json_text import read_message_json


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1.5", 1.5),
        ("2.0", 2.0),
        ("1.50", Decimal("1.50")),
        ("0.10000000000000000001", Decimal("0.10000000000000000001")),
        ("1e22", Decimal("1e22")),
        ("9007199254740992.0", Decimal("9007199254740992.0")),
    ],
)
def test_a_number_is_a_float_only_if_that_loses_nothing(text, number):
    value = read_message_json(b'{"a b": [0.5, %b ]}' % text.encode(), 10, 100)
    assert repr(value) == repr({"a b": [0.5, number]})
