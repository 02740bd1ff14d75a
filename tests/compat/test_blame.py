"""A finding names the place that was edited, and one edit is one finding."""

from tests.compat.comparing import compare
from tests.support.schemas import record, ref

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
NAMED = {
    "Old": record(a=STRING, b=STRING, inner=ref("Small")),
    "New": record(b=INTEGER, c=STRING, inner=ref("Large")),
    "Small": record(size=INTEGER | {"maximum": 1}),
    "Large": record(size=INTEGER | {"maximum": 2}),
    **{name: record("kind", kind={"const": name}) for name in "ABC"},
}


def messages(old, new, direction="response", old_named=NAMED, new_named=NAMED):
    findings = compare(old, new, direction, old_named, new_named)
    return [f"{finding.verdict} {finding.message}" for finding in findings]


def test_all_that_follows_from_one_schema_taking_anothers_place_is_one_finding():
    (message,) = messages(record(at=ref("Old")), record(at=ref("New")))
    assert message.startswith("breaking `value.at` now uses `New` in place of `Old`: ")
    for detail in ("`a` was removed", "`b` changed type", "`inner.size` changed `maximum`"):
        assert detail in message


def test_each_place_that_swaps_two_schemas_is_named():
    old, new = (record(one=ref(name), other=ref(name)) for name in ("Small", "Large"))
    subjects = [message.split()[1] for message in messages(old, new)]
    assert subjects == ["`value.one`", "`value.other`"]


def test_a_schema_that_gives_way_to_any_value_or_a_nullable_one_is_not_blamed():
    for new in ({}, {"anyOf": [ref("New"), {"type": "null"}]}):
        (message,) = messages(record(at=ref("Old")), record(at=new))
        assert message.startswith("breaking `value.at` ")


def test_a_lost_base_is_blamed_on_the_schema_that_dropped_it():
    old, new = (
        NAMED | {"Sub": {"allOf": [*bases, record(own=STRING)]}} for bases in ([ref("Small")], [])
    )
    assert messages(ref("Sub"), ref("Sub"), "response", old, new) == [
        "breaking `Sub` no longer uses `Small`: `size` was removed."
    ]


def test_a_schema_that_did_change_is_blamed_below_one_that_was_swapped():
    def named(size):
        holders = {name: record(shared=ref("Shared")) for name in ("One", "Other")}
        return holders | {"Shared": record(size=size)}

    assert messages(ref("One"), ref("Other"), "response", named(STRING), named(INTEGER)) == [
        "breaking `Shared.size` changed type from string to integer."
    ]


def test_variants_that_come_together_are_one_finding():
    old, new = ({"oneOf": [*map(ref, names)]} for names in ("A", "ABC"))
    assert messages(old, new) == ["breaking `value` now allows `B`, `C`."]


def test_a_field_made_optional_and_nullable_is_one_finding():
    new = record(a={"anyOf": [STRING, {"type": "null"}]})
    assert messages(record("a", a=STRING), new) == [
        "breaking `value.a` is no longer required, and now allows null."
    ]


def test_a_lost_type_is_told_from_some_of_its_values():
    old, none, some = (
        {"anyOf": [INTEGER, *others]} for others in ([STRING], [], [{"const": "a"}, {"const": "b"}])
    )
    assert messages(old, none, "request") == ["breaking `value` no longer allows any string."]
    assert messages(old, some, "request") == ["breaking `value` no longer allows some strings."]


def test_a_new_variant_breaks_only_by_fields_that_clients_already_send():
    variants = [record("a", a=STRING, b=STRING), record("z", z=STRING)]
    own, shared = ({"oneOf": [*variants, record(name, **{name: STRING})]} for name in "cb")
    assert messages({"oneOf": variants}, own, "request") == [
        "additive `value` now allows the variant that requires `c`."
    ]
    assert messages({"oneOf": variants}, shared, "request")[0].startswith("breaking")


def test_a_replaced_variant_of_an_open_union_breaks():
    old, new = ({"oneOf": [*map(ref, names)], "x-extensible-union": True} for names in ("AB", "AC"))
    assert messages(old, new)[0] == "breaking `value` replaced `B` with `C`."


def test_a_union_of_an_enum_and_any_string_is_an_open_enum():
    old, new = ({"anyOf": [{"enum": [*values]}, STRING]} for values in ("ab", "ac"))
    assert messages(old, new) == ['breaking `value` replaced "b" with "c".']


def test_a_known_value_that_only_comes_or_goes_in_a_response_is_reported():
    short, long = (STRING | {"x-extensible-enum": [*values]} for values in ("a", "ab"))
    assert messages(short, long) == ['additive `value` gained "b".']
    assert messages(long, short) == ['additive `value` no longer lists "b".']
