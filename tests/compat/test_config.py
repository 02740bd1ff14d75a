"""apivow.yaml and the flags that choose what fails."""

import pytest

from tests.support.gate import BROKEN, apivow, commit, report_of
from tests.support.projects import Project
from tests.support.schemas import json_content, record, ref

LENIENT = {"apivow.yaml": "severity: {request-narrowed: ignore}"}


@pytest.fixture
def files(tmp_path):
    def document(paths):
        return {"openapi": "3.1.0", "info": {"title": "Shop", "version": "1"}, "paths": paths}

    old = document({"/admin/a/b": {"get": {}}, "/kept": {"get": {"operationId": "a"}}})
    new = document({"/kept": {"get": {"operationId": "b"}}, "/new": {"get": {}}})
    return Project(tmp_path).write({"old.json": old, "new.json": new})


@pytest.mark.parametrize(
    ("flags", "status", "summary"),
    [
        ("", 1, "1 breaking, 2 additive."),
        ("--severity wire=warning", 0, "1 breaking (warning), 2 additive."),
        ("--severity wire=warning --fail-on warning", 1, "1 breaking, 2 additive."),
        ("--ignore wire --ignore sdk", 0, "3 ignored."),
        (
            "--ignore wire --severity operation-removed=error",
            1,
            "1 breaking, 1 additive, 1 ignored.",
        ),
        ("--ignore-path /admin/*", 0, "2 additive, 1 ignored."),
        ("--ignore-path /admin", 1, "1 breaking, 2 additive."),
        ("--ignore wire --severity sdk=error", 1, "1 breaking, 2 ignored."),
        ("--ignore-path /admin/* --fail-on info", 1, "2 additive (error), 1 ignored."),
        ("--severity undecided=warning", 1, "1 breaking, 2 additive."),
    ],
)
def test_the_status_and_the_words_follow_the_flags(files, flags, status, summary):
    result = apivow(files.root, "diff", "old.json", "new.json", *flags.split())
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (status, summary)


def test_a_flag_outranks_the_file(files):
    files.write({"apivow.yaml": "severity: {wire: info}", "strict.yaml": "fail_on: warning"})
    flags = ([], ["--severity=wire=error"], ["--config=strict.yaml"])
    statuses = [apivow(files.root, "diff", "old.json", "new.json", *f).exit_code for f in flags]
    assert statuses == [0, 1, 1]


@pytest.mark.parametrize(
    ("config", "flag", "advice"),
    [
        ("severity: {operation-remove: info}", "", "Did you mean `operation-removed`?"),
        ("severity: {wire: off}", "", "Use one of"),
        ("ignore_path: [/a]", "", "Did you mean `ignore_paths`?"),
        ("ignore_paths: [admin]", "", "Make it match"),
        ("severity: {registry-entry-removed: warning}", "", "always an error"),
        ("", "--ignore=field-number-changed", "always an error"),
        ("", "--ignore=wires", "Did you mean `wire`?"),
        ("", "--severity=wire", "one of the severities"),
        ("", "--ignore-path=admin", "starts with `/`"),
        ("", "--config=absent.yaml", "does not exist"),
    ],
)
def test_a_setting_that_is_not_understood_is_an_error(files, config, flag, advice):
    files.write({"apivow.yaml": config})
    result = apivow(files.root, "diff", "old.json", "new.json", *flag.split())
    assert (result.exit_code, advice in result.stderr) == (2, True), result.output


@pytest.mark.parametrize(
    "command",
    ["check", "diff HEAD:shop .", "diff HEAD:./spec/v1/openapi.yaml spec/v1/openapi.yaml"],
)
def test_a_change_cannot_approve_itself(shop, command):
    status, report = report_of(shop.write(LENIENT | BROKEN).root, *command.split())
    told = report["findings"][-1]
    assert (status, told["subject"], told["file"]) == (
        1,
        "severity.request-narrowed",
        "apivow.yaml",
    )
    commit(shop, {"spec/v1/order.yaml": BROKEN["spec/v1/order.yaml"].replace("499", "500")})
    status, report = report_of(shop.write(BROKEN).root, *command.split())
    assert (status, report["findings"], report["ignored"]) == (0, [], 1)


def test_ignoring_reaches_neither_a_shared_schema_nor_a_rule_that_cannot_be_waived(tmp_path):
    paths = {path: {"post": {"requestBody": json_content(ref("Thing"))}} for path in ("/a", "/b")}
    for name, schema, codes in (("old", record(), "{lost: {}}"), ("new", record("id"), "{}")):
        document = {"paths": paths, "components": {"schemas": {"Thing": schema}}}
        Project(tmp_path / name).spec(document, errors=f"stream: {codes}")
    for flag, left in (("--ignore-path=/a", 2), ("--ignore-path=/*", 1), ("--ignore=wire", 1)):
        status, report = report_of(tmp_path, "diff", "old", "new", flag)
        assert (status, len(report["findings"])) == (1, left)


@pytest.mark.parametrize("command", ["check", "lint", "diff . ."])
def test_a_mistake_in_the_config_is_not_blamed_on_the_spec(shop, command):
    result = apivow(shop.write({"apivow.yaml": "severty: {}"}).root, *command.split())
    assert result.exit_code == 2
    assert result.stderr.endswith(f"{command.split()[0]}` could not run, because of 1 error.\n")
