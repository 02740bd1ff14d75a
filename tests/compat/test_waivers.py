"""A waiver excuses the one change that it was written for."""

import shutil

import pytest

from tests.support.commands import git
from tests.support.gate import BROKEN, ORDER, SPEC, apivow, commit, report_of
from tests.support.projects import Project

pytestmark = pytest.mark.slow

LOOSE = {"rule": "request-narrowed", "subject": "order.quantity", "reason": "None sold"}
LOWER = {"spec/v1/order.yaml": ORDER.replace("1000", "100")}


def waivers(*entries):
    return {"spec/versions.yaml": {"waivers": entries}}


@pytest.mark.parametrize("name", ["quantity", '"a: \\"b\\" #\\n\\e\\u2028\\u00a0\\U0001F600"'])
def test_the_printed_waiver_excuses_its_change_and_no_other(shop, name):
    def order(maximum):
        return {"spec/v1/order.yaml": ORDER.replace("quantity", name).replace("1000", maximum)}

    commit(shop, order("1000"))
    printed = apivow(shop.write(order("499")).root, "check").stdout
    line = printed.partition("    waiver: ")[2].partition("\n")[0].replace("TODO", "None sold")
    commit(shop, order("1000") | {"spec/versions.yaml": f"waivers:\n  {line}\n"})
    assert apivow(shop.write(order("499")).root, "check").exit_code == 0
    assert apivow(shop.write(order("498")).root, "check").exit_code == 1


def test_a_waiver_without_a_change_is_spent_by_its_first(shop):
    commit(shop, waivers(LOOSE))
    status, report = report_of(shop.write(BROKEN).root, "check")
    assert (status, report["findings"][0]["waiver"]["reason"]) == (0, "None sold")
    commit(shop, {})
    commit(shop, waivers({**LOOSE, "subject": "another"}, LOOSE))
    for command in ("check", "diff HEAD:./spec spec"):
        result = apivow(shop.write(LOWER).root, *command.split())
        assert (result.exit_code, "already excused" in result.stdout) == (1, True)
    commit(shop, BROKEN | waivers(LOOSE | {"reason": "Still none sold"}))
    assert apivow(shop.write(LOWER).root, "check").exit_code == 0


def test_a_waiver_without_a_change_needs_the_history_that_shows_it_unused(shop, tmp_path_factory):
    commit(shop, waivers(LOOSE))
    commit(shop, BROKEN)
    clone = tmp_path_factory.mktemp("clone")
    git(clone, "clone", "--depth=1", shop.root.parent.as_uri(), ".")
    result = apivow(Project(clone / shop.root.name).write(LOWER).root, "check", "--against=HEAD")
    assert (result.exit_code, "a shallow clone" in result.stdout) == (1, True)


def test_between_plain_folders_a_waiver_must_quote_its_change(shop, tmp_path_factory):
    old = Project(tmp_path_factory.mktemp("old"))
    shutil.copytree(shop.root / "spec", old.root / "spec")

    def diff(waiver, edit):
        old.write(waivers(waiver))
        return apivow(shop.write(edit).root, "diff", old.root, ".")

    refused = diff(LOOSE, BROKEN)
    assert (refused.exit_code, "a plain folder" in refused.stdout) == (1, True)
    exact = LOOSE | {"change": "changed `maximum` from 1000 to 499"}
    assert [diff(exact, edit).exit_code for edit in (BROKEN, LOWER)] == [0, 1]


@pytest.mark.parametrize(
    ("before", "after", "other"),
    [
        ("null", "{since: 2029-01-01}", "{since: 2028-01-01}"),
        (
            "{since: 2029-01-01}",
            "{since: 2029-01-01, sunset: 2030-03-01}",
            "{since: 2029-01-01, sunset: 2030-02-01}",
        ),
    ],
)
def test_the_waiver_of_a_date_excuses_that_date_on_any_day(shop, before, after, other):
    def deprecated(notice):
        key = "" if notice == "null" else f"x-deprecation: {notice}\n      "
        return {"spec/v1/openapi.yaml": SPEC.replace("operationId", f"{key}operationId")}

    commit(shop, deprecated(before))
    _, report = report_of(shop.write(deprecated(after)).root, "check", "--today=2030-01-01")
    waiver = report["findings"][0]["waiver"] | {"reason": "Partners were told"}
    commit(shop, deprecated(before) | waivers(waiver))
    for notice, status in ((after, 0), (other, 1)):
        result = apivow(shop.write(deprecated(notice)).root, "check", "--today=2030-01-09")
        assert result.exit_code == status


def test_a_waiver_without_a_change_does_not_excuse_two_at_once(shop):
    commit(shop, waivers(LOOSE))
    shop.write({"spec/v1/order.yaml": BROKEN["spec/v1/order.yaml"] + "required: [quantity]\n"})
    result = apivow(shop.root, "check")
    assert (result.exit_code, result.stdout.count("    waiver: ")) == (1, 2)
    assert "matches 2 changes" in result.stdout


def test_an_expired_waiver_excuses_nothing_and_the_change_cannot_extend_it(shop):
    commit(shop, waivers(LOOSE | {"expires": "2030-01-01"}))
    assert apivow(shop.write(BROKEN).root, "check", "--today=2030-01-01").exit_code == 0
    for edit in ({}, waivers(LOOSE | {"expires": "2031-01-01"})):
        result = apivow(shop.write(edit).root, "check", "--today=2030-01-02")
        assert (result.exit_code, "expired after 2030-01-01" in result.stdout) == (1, True)
    assert (
        apivow(shop.write(waivers(LOOSE | {"expires": "2030-02-30"})).root, "check").exit_code == 2
    )


def test_a_waiver_that_is_pasted_without_a_reason_excuses_nothing(shop):
    commit(shop, waivers(LOOSE | {"reason": "TODO"}))
    result = apivow(shop.write(BROKEN).root, "check")
    assert (result.exit_code, "while its reason is `TODO`" in result.stdout) == (1, True)
