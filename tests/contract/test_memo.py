from collections import Counter

import pytest

from apivow.contract.memo import Memo, Table, memoized

RUNS = Counter()


@memoized
def follow(table, name):
    RUNS[name] += 1
    while isinstance(name, str):
        name = table.get(name)
    return name


def run(earlier, entries, name="a"):
    RUNS.clear()
    with (memo := Memo(earlier.used)).active():
        return follow(Table(entries, lambda value: value), name), memo


@pytest.mark.parametrize(
    ("before", "after", "is_reused"),
    [
        ({"a": "b", "b": 1, "c": 2}, {"a": "b", "b": 1, "c": 3, "d": 4}, True),
        ({"a": "b", "b": 1}, {"a": "b", "b": 2}, False),
        ({"a": "b", "b": 1}, {"a": "b"}, False),
        ({"a": "b"}, {"a": "b", "b": 1}, False),
        ({"a": 1}, {"a": 1.0}, False),
        ({"a": 1}, {"a": True}, False),
        ({"a": 10**30}, {"a": 10**30 + 1}, False),
        ({"a": {"x": 1, "y": 2}}, {"a": {"y": 2, "x": 1}}, False),
    ],
)
def test_a_result_is_reused_only_while_what_it_read_is_the_same(before, after, is_reused):
    fresh, _ = run(Memo(), after)
    _, earlier = run(Memo(), before)

    assert repr(run(earlier, after)[0]) == repr(fresh)
    assert RUNS["a"] == (not is_reused)


def test_two_tables_each_keep_their_own_result():
    tables, earlier = [Table({"a": n}, int) for n in (1, 2)], {}
    RUNS.clear()
    for _ in range(2):
        with (memo := Memo(earlier)).active():
            assert [follow(table, "a") for table in tables] == [1, 2]
        earlier = memo.used

    assert RUNS["a"] == 2


def test_a_caller_cannot_change_what_the_next_one_gets():
    table = Table({"a": [1]}, list)
    with Memo().active():
        follow(table, "a").append(2)

        assert follow(table, "a") == [1]


@pytest.mark.parametrize("read", [list, len])
def test_a_step_cannot_depend_on_which_names_a_table_has(read):
    with pytest.raises(TypeError, match="only by name"):
        memoized(read)(Table({"a": 1}, int))


def test_a_step_cannot_be_a_closure():
    unseen = 1

    with pytest.raises(TypeError, match="in no key"):
        memoized(lambda: unseen)()
